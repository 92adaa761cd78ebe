"""Text and fields for WordprocessingML. User input only ever becomes the text of a run."""

import re
from typing import Any

from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph

# XML forbids most of these, and the bidirectional overrides would reorder the text after them.
_CONTROL_CHARACTERS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def clean_text(text: str) -> str:
    """Replace each control character except tab and newline with a space."""
    return _CONTROL_CHARACTERS.sub(" ", text.replace("\r\n", "\n"))


def add_element(parent: Any, name: str, /, **attributes: object) -> Any:
    """Append the element `w:name` to `parent`, and return it."""
    element = OxmlElement(f"w:{name}", {qn(f"w:{k}"): str(v) for k, v in attributes.items()})
    parent.append(element)
    return element


def add_text(paragraph: Paragraph, text: str, *, is_bold: bool = False) -> None:
    paragraph.add_run(clean_text(text)).bold = is_bold or None


def add_field(
    paragraph: Paragraph, instruction: str, result: str, *, is_bold: bool = False
) -> None:
    """Append a field that shows `result` until Word updates it."""
    run = paragraph.add_run(result)
    run.bold = is_bold or None
    add_element(paragraph._p, "fldSimple", instr=instruction).append(run._r)
