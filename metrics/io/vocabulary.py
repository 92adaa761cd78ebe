"""Hints that column names give about their roles."""

import re
from functools import lru_cache
from itertools import pairwise

from ..dataset.normalization import normalize_name, split_words


def _split_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# `get_label_rank` of a name that says "true", and of one that is just "outcome" or "label".
TRUTH_RANK, OUTCOME_RANK = 0, 2
_TRUTH = _split_words(
    "ytrue truth groundtruth gold actual actuals true ytest obs observed solution"
)
_OUTCOME = _split_words("label labels outcome target y")
_WEAK_LABEL = _split_words("event condition")
_DIAGNOSIS = _split_words("class diagnosis disease") | _WEAK_LABEL
_FILLER = _split_words("y ground is id ids value values class label labels outcome target test val")
_SCORE = _split_words(
    "score scores prob probs proba probability probabilities risk logit logits confidence "
    "likelihood yscore yprob phat conf probas yproba posterior"
)
_PREDICTION = _split_words(
    "pred preds predict predicted prediction predictions ypred yhat hat rule submission"
)
_MODEL = _split_words(
    "model classifier algorithm output flagged xgb xgboost lgbm lightgbm catboost gbm boosting "
    "rf forest logistic logreg svm cnn bert distilbert llm ensemble "
    "neural nnet mlp knn glm glmnet lasso bayes"
)
_MODEL_NAME = _split_words("model models classifier algorithm algo learner estimator config wflow")
_FOLD = _split_words("fold folds kfold resample resamples repeat repetition rep iteration iter cv")
_ROW_KEY = _split_words("row rowid rowids rowindex rowidx rownumber index idx")
_PERSONAL = _split_words(
    "surname forename firstname lastname fullname username initials email address phone dob"
)
_NEGATION = _split_words("no not non without")
_NEGATIVE_CLASS = _split_words(
    "well healthy normal benign control ham legit legitimate stay retained"
)
_POSITIVE_CLASS = _split_words(
    "sick ill disease diseased abnormal malignant cancer case spam fraud churn"
)
_PATIENT = _split_words("patient pat pt subject subj person participant member individual client")
_PATIENT_ALONE = _split_words(
    "mrn pid eid seqn usubjid subjid patid ptid patientid subjectid personid nhsnumber nhsno "
    "hospitalnumber studyid id"
)
_IDENTIFIER = _split_words("id ids uid uuid guid key mrn identifier number num no nr nbr")
_ROW_NAME = _split_words(
    "index idx row rowid rownames unnamed case record document doc encounter visit sample image "
    "file filename accession rowindex rowids inst"
)
_COUNT = _split_words("count counts freq frequency rowcount nrows numrows countstar")
_CODED_GROUP = _split_words(
    "sex gender race ethnicity ethnic site hospital centre center clinic ward region country "
    "language insurance payer group subgroup cohort religion scanner department education male "
    "female"
)
_MEASURED_GROUP = _split_words("age income deprivation imd")
_SPLIT = _split_words("split set fold partition subset dataset")
# Words that mark a column as metadata, as in "outcome_date" or "model_version".
_METADATA = _split_words(
    "date time timestamp datetime version name threshold cutoff rank factor factors note notes "
    "comment comments text source type reason"
)
_NOT_A_SCORE = _split_words(
    "age year years month day days n count counts total weight weights height zip postcode code "
    "dob phone seed epoch fold split"
)


_STAY = _split_words(
    "stay stays encounter enc visit admission episode spell csn hadm icustay stayid encounterid "
    "visitid patientunitstayid"
)
_TIME = _split_words(
    "timestamp ts t dt dttm hour hours hr hrs minute minutes day days onset iculos timestep"
)
_EVENT = _split_words(
    "event events onset outcome sepsis deterioration arrest death died transfer aki shock"
)
_ADMINISTRATIVE = _split_words(
    "admit admitted admission admittime intime discharge discharged dischtime outtime start end "
    "extract extracted created updated"
)
_UNRELATED_TIME = _split_words("birth birthdate dob born age to until duration length los per")


@lru_cache(maxsize=8192)
def get_words(name: str) -> tuple[str, ...]:
    """Split a name such as "patientID" or "Patient ID" into lower-case words."""
    return split_words(name)


def _has_word(name: str, terms: frozenset[str]) -> bool:
    return not terms.isdisjoint(get_words(name))


def _is_word(name: str, terms: frozenset[str]) -> bool:
    return "".join(get_words(name)) in terms


def get_label_rank(name: str) -> int | None:
    """Return how surely `name` means the outcome: 0 is surest, and None is not at all."""
    # In "death_1y", "y" is a unit of time.
    parts = set(get_words(re.sub(r"(?i)(?<=\d)y(?![a-z])", "", name)))
    if _has_word(name, _PREDICTION | _MODEL | _CODED_GROUP | _METADATA):
        return None
    if parts & _TRUTH and (parts <= _TRUTH | _FILLER or get_words(name)[0] in _TRUTH - {"obs"}):
        return None if is_patient(name) or get_words(name) == ("obs", "id") else TRUTH_RANK
    if parts & {"label", "labels"} and parts <= {"label", "labels", "id", "ids"}:
        return OUTCOME_RANK
    if _has_word(name, _SCORE) or is_identifier(name):
        return None
    if parts == {"y", "test"} or (parts & _TRUTH and parts & _OUTCOME):
        return TRUTH_RANK
    for rank, known in ((OUTCOME_RANK, _OUTCOME), (OUTCOME_RANK + 2, _DIAGNOSIS | _TRUTH)):
        if parts & known:
            return rank + (not parts <= known)
    return None


def is_weak_label(name: str) -> bool:
    """Return whether the name is as common for a covariate as for an outcome."""
    return _has_word(name, _WEAK_LABEL)


def may_be_prediction(name: str) -> bool:
    """Return whether tools use the name for the predicted class as well as for the true one."""
    is_ambiguous = _has_word(name, _split_words("label labels class response"))
    return is_ambiguous and get_label_rank(name) != TRUTH_RANK and not is_group(name)


def may_be_thresholded(name: str) -> bool:
    """Return whether the name suits a column that was made by applying a threshold to a score."""
    return mentions_model(name) or _has_word(
        name, _split_words("threshold thr cutoff flag alert decision")
    )


def has_other_role(name: str) -> bool:
    tests = (is_model, is_model_name, is_group, is_split, is_identifier, is_count, is_unnamed)
    return any(test(name) for test in tests) or _is_word(
        name, _split_words("error correct iscorrect")
    )


def shares_stem(first: str, second: str) -> bool:
    """Return whether the names share the start of a subject word, as "churned" and "p_churn" do."""
    generic = _SCORE | _PREDICTION | _MODEL | _OUTCOME | _FILLER
    stems = [
        {w[:5] for w in get_words(n) if len(w) > 2 and w not in generic} for n in (first, second)
    ]
    return not stems[0].isdisjoint(stems[1])


def get_polarity(name: str, label: str) -> int:
    """Return a positive number if `name` suggests a yes in `label`, and a negative one for no."""
    if _has_word(name, _NEGATION):
        return -1
    if shares_stem(name, label):
        return 2
    return _has_word(name, _POSITIVE_CLASS) - _has_word(name, _NEGATIVE_CLASS)


def is_score(name: str) -> bool:
    return _has_word(name, _SCORE) or (
        get_words(name)[:1] == ("p",) and "value" not in get_words(name)
    )


def is_plain_score(name: str, label: str) -> bool:
    """Return whether `name` mentions a model or the outcome `label`, and no other subject."""
    subjects = {word for word in get_words(name) if len(word) > 1 and not word.isdigit()}
    subjects -= _SCORE | _PREDICTION | _FILLER | _split_words("positive pos raw new old calibrated")
    is_probability = any(word.startswith("prob") for word in get_words(name))
    return not subjects or is_probability or _has_word(name, _MODEL) or shares_stem(name, label)


def is_algorithm(name: str) -> bool:
    return _has_word(name, _MODEL) and not _has_word(name, _SCORE | _PREDICTION)


def is_logit(name: str) -> bool:
    is_log_score = any(a == "log" and b in _SCORE for a, b in pairwise(get_words(name)))
    return is_log_score or _has_word(name, _split_words("logit logits logprob logprobs"))


def is_confidence(name: str) -> bool:
    return _has_word(name, _split_words("confidence conf")) or get_words(name) == (
        "prediction",
        "score",
    )


def is_model_name(name: str) -> bool:
    """Return whether the column may say which model each row belongs to."""
    is_named = _has_word(name, _MODEL_NAME | _split_words("method variant checkpoint experiment"))
    return is_named and not _has_word(name, _SCORE | _PREDICTION | _CODED_GROUP)


def is_only_model(name: str) -> bool:
    return _has_word(name, _MODEL_NAME) and set(get_words(name)) <= _MODEL_NAME | {
        "name",
        "id",
        "type",
    }


def is_fold(name: str) -> bool:
    return _has_word(name, _FOLD) and set(get_words(name)) <= _FOLD | _IDENTIFIER | {"k", "index"}


def is_row_key(name: str) -> bool:
    return _is_word(name, _ROW_KEY)


def is_document(name: str) -> bool:
    return _has_word(name, _split_words("text sentence path url prompt question"))


def is_weak_patient(name: str) -> bool:
    """Return whether the name is also used for rows, folds or whole studies."""
    return _is_word(name, _split_words("id studyid"))


def is_frequency(name: str) -> bool:
    return _is_word(name, _split_words("freq frequency"))


def is_row_count(name: str) -> bool:
    """Return whether the name can only mean a number of rows."""
    return is_count(name) and not _is_word(name, _split_words("count counts freq frequency"))


def is_personal(name: str) -> bool:
    return _has_word(name, _PERSONAL)


def is_never_group(name: str) -> bool:
    """Return whether the name suggests an identifier, a person or a model's output.

    "site_id" may name a few sites, but "clinic_number" is a patient's number at the clinic.
    """
    has_two_words = len(get_words(name)) == 2
    is_site = has_two_words and get_words(name)[0] in _CODED_GROUP and get_words(name)[1] == "id"
    identifies = is_personal(name) or (is_identifier(name) and not is_site)
    return identifies or _has_word(name, _METADATA) or is_model(name)


def mentions_model(name: str) -> bool:
    """Return whether the name has a word for a model or its output, whatever else it says."""
    return is_score(name) or _has_word(name, _PREDICTION | _MODEL)


def is_model(name: str) -> bool:
    """Return whether the name suggests any output of a model: a score or a yes/no prediction."""
    if get_label_rank(name) == TRUTH_RANK and not _has_word(name, _SCORE - {"risk"}):
        return False
    is_metadata = _has_word(name, _METADATA)
    is_other = is_metadata or is_identifier(name) or _has_word(name, _SPLIT - {"fold"})
    return mentions_model(name) and not is_other


def is_prediction(name: str) -> bool:
    return _has_word(name, _PREDICTION)


def is_patient(name: str) -> bool:
    rest = (
        set(get_words(name)) - _IDENTIFIER - {"code", "hash", "pseudo", "anon", "unique", "study"}
    )
    # "hospital_patient_id", "site_subject_id".
    if any(a in _PATIENT and b in _IDENTIFIER for a, b in pairwise(get_words(name)[-2:])):
        return True
    is_patient_word = _is_word(name, _PATIENT_ALONE)
    return is_patient_word or "mrn" in get_words(name) or (bool(rest) and rest <= _PATIENT)


def is_identifier(name: str) -> bool:
    parts = get_words(name)
    has_suffix = bool(parts) and parts[-1] in _IDENTIFIER and not is_score(name)
    return has_suffix or parts[:1] == ("id",) or is_patient(name) or _is_word(name, _ROW_NAME)


def is_stay(name: str) -> bool:
    rest = set(get_words(name)) - _IDENTIFIER - {"icu", "hospital", "pat", "patient", "unit"}
    return bool(rest) and rest <= _STAY


def is_time(name: str) -> bool:
    """Return whether `name` suggests a point in time, such as "hour" or "charttime"."""
    return _has_word(name, _TIME) or any(
        word.endswith(("time", "date")) for word in get_words(name)
    )


def is_event_time(name: str) -> bool:
    """Return whether `name`, on a time column, suggests the time of the outcome."""
    return _has_word(name, _EVENT) or _is_word(name, _split_words("eventtime deathtime onsettime"))


def is_outcome_time(name: str) -> bool:
    """Return whether `name` dates the outcome. A log dates every row by "event_time"."""
    return _has_word(name, (_EVENT | _OUTCOME | _DIAGNOSIS) - {"event"})


def is_administrative_time(name: str) -> bool:
    return _has_word(name, _ADMINISTRATIVE) and not is_event_time(name)


def is_unrelated_time(name: str) -> bool:
    """Return whether `name` suggests a date of birth or a duration, as "hours_to_onset" does."""
    return _has_word(name, _UNRELATED_TIME)


def is_unnamed(name: str) -> bool:
    return re.fullmatch(r"Column \d+|Unnamed: \d+|__index_level_\d+__", name) is not None


def is_stratum(name: str) -> bool:
    return _has_word(name, _split_words("stratum strata"))


def is_count(name: str) -> bool:
    return _is_word(name, _COUNT)


def is_group(name: str) -> bool:
    return _has_word(name, _CODED_GROUP | _MEASURED_GROUP)


def is_code(name: str) -> bool:
    """Return whether numbers under this name are names, which it makes no sense to band."""
    coded = _has_word(name, _CODED_GROUP | {"code", "zip", "postcode"}) or is_identifier(name)
    return coded and not _has_word(name, _MEASURED_GROUP)


def is_age(name: str) -> bool:
    return "age" in get_words(name) and not _has_word(
        name, _split_words("days weeks months gestational")
    )


def is_split(name: str) -> bool:
    return _has_word(name, _SPLIT)


def is_never_score(name: str) -> bool:
    is_unrelated = _has_word(name, _NOT_A_SCORE | _METADATA) or is_group(name) or is_count(name)
    return is_unrelated or is_identifier(name) or is_unnamed(name)


def is_known(name: str) -> bool:
    """Return whether `name` is short and suggests a column role."""
    known = is_model(name) or is_group(name) or is_patient(name) or get_label_rank(name) is not None
    return (
        known
        and len(get_words(name)) <= 3
        and normalize_name(name) not in ("true", "y", "male", "female")
    )
