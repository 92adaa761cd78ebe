"""Build the readings of an ambiguous table."""

from collections.abc import Iterable

from ...errors import AmbiguousInputError, build_reading, format_flag
from ..text import quote_text
from .roles import ROLES


def build_role_question(
    question: str, field: str, names: Iterable[str], decline: str = ""
) -> AmbiguousInputError:
    """Ask which of `names` fills the role `field`. `decline` describes the reading with none."""
    role = ROLES[field]
    flag = format_flag(role.option)
    readings = [
        build_reading(
            f"{role.title}: {quote_text(name)}",
            [flag, name],
            **{field: (name,) if role.is_multiple else name},
        )
        for name in names
    ]
    if decline:
        flag = format_flag(f"no_{field}")
        readings.append(build_reading(decline, [flag], **{field: role.declined_value}))
    return AmbiguousInputError(question, readings)
