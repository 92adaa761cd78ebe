"""Infer the columns that name each row's site and cross-validation fold."""

import re
from dataclasses import replace

from ...selection import NO_COLUMN, Selection
from .. import vocabulary
from ..table import Table
from .profile import get_profiles
from .structure import list_free_columns

_SITE_WORDS = frozenset(
    vocabulary.get_words(
        "site sites siteid sitename hospital hospitals hospitalid hosp centre centres center "
        "centers clinic facility institution"
    )
)
# Any other word changes the subject, as in "tumour_site", "hospital_days" or "hospital_number".
_QUALIFIERS = frozenset(
    vocabulary.get_words(
        "id name code study trial recruiting recruitment enrolling enrolment enrollment admitting "
        "treating clinical medical health care validation data source"
    )
)
_BODY_SITES = frozenset(
    vocabulary.get_words(
        "head neck face scalp torso trunk chest back abdomen pelvis extremity limb arm leg hand "
        "foot skin lung breast colon rectum liver kidney brain prostate stomach bone blood urine "
        "wound left right oral mouth tongue larynx pharynx oropharynx hypopharynx nasopharynx "
        "oesophagus esophagus pancreas ovary uterus cervix bladder thyroid bowel caecum cecum "
        "sigmoid spine hip knee shoulder wrist ankle respiratory pulmonary urinary abdominal "
        "gastrointestinal bloodstream tissue radial femoral jugular subclavian brachial"
    )
)
# An ICD topography code such as C50.9, or a specialty such as "Cardiology".
_OTHER_VALUE = re.compile(r"(?i)C\d\d\.\d|\w+(ology|iatry|iatrics|pa?edics)")
# The mean number of rows per value. A "hospital_id" with fewer may be a patient's number.
_MIN_SITE_SIZE, _MIN_CODED_SITE_SIZE = 4, 20


def infer_site(table: Table, selection: Selection) -> str:
    """Return the first free column whose name and values both suggest hospitals."""
    # A review is often stratified by site.
    for name in list_free_columns(table, replace(selection, review_strata=None)):
        words = set(vocabulary.get_words(name))
        if not (words & _SITE_WORDS and words <= _SITE_WORDS | _QUALIFIERS):
            continue
        profile = get_profiles(table)[name]
        if profile.is_fractional or not (levels := table.get_column(name).categories):
            continue
        min_size = _MIN_CODED_SITE_SIZE if vocabulary.is_identifier(name) else _MIN_SITE_SIZE
        # With a count column, a row is not one case.
        max_count = len(table) / (2 if selection.count else min_size)
        other_count = sum(map(_is_other_subject, levels.names))
        is_other = profile.is_yes_no or 2 * other_count >= len(levels.names)
        if 2 <= len(levels.names) <= max_count and not is_other:
            return name
    return NO_COLUMN


def _is_other_subject(value: str) -> bool:
    """Return whether `value` names a part of the body or a specialty, and so no hospital."""
    words = vocabulary.get_words(value)
    return not _BODY_SITES.isdisjoint(words) or bool(_OTHER_VALUE.fullmatch(value))


def infer_fold(table: Table, selection: Selection) -> str:
    """Return the column that names folds. Of several, such as repeat and fold, the finest."""
    profiles = [get_profiles(table)[name] for name in list_free_columns(table, selection)]
    sizes = {
        profile.name: len(levels.names)
        for profile in profiles
        if profile.is_fold and (levels := table.get_column(profile.name).categories)
    }
    # Leave-one-out folds have no metrics of their own.
    names = [name for name, size in sizes.items() if 2 <= size <= len(table) / _MIN_SITE_SIZE]
    return max(names, key=sizes.__getitem__, default=NO_COLUMN)
