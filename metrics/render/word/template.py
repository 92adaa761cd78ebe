"""An empty document with the paper's page layout, styles and properties."""

from datetime import UTC, datetime

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from .markup import add_element, add_field, clean_text

TABLE_FONT_SIZE = 9
CELL_PADDING = Pt(4)
_PAGE_SIZES = {"auto": (210, 297), "a4": (210, 297), "letter": (215.9, 279.4)}
_MAX_PROPERTY_LENGTH = 255
# By name: the font size, whether it is bold, and the space before and after, in points.
_STYLES = {
    "Normal": (10.5, False, 0, 7),
    "Title": (20, True, 0, 6),
    "Subtitle": (10.5, False, 0, 10),
    "Heading 1": (14, True, 16, 6),
    "Heading 2": (12, True, 12, 4),
    "Heading 3": (10.5, True, 10, 3),
    "List Bullet": (10.5, False, 0, 4),
    "Caption": (9.5, False, 8, 5),
    "Figure": (10.5, False, 6, 0),
    "Table Text": (TABLE_FONT_SIZE, False, 2, 2),
    "Table Heading": (TABLE_FONT_SIZE, True, 2, 2),
    "Table Note": (8.5, False, 4, 12),
    "Footer": (9, False, 0, 0),
}


def create_document(title: str, paper: str) -> Document:
    document = docx.Document()
    section = document.sections[0]
    section.page_width, section.page_height = map(Mm, _PAGE_SIZES[paper])
    section.left_margin = section.right_margin = Mm(22)
    section.top_margin = section.bottom_margin = Mm(22)
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    add_field(footer, "PAGE", "1")
    _define_paragraph_styles(document)
    _define_table_style(document)
    _reset_properties(document, title)
    return document


def _define_paragraph_styles(document: Document) -> None:
    styles = document.styles
    for name, (size, is_bold, before, after) in _STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        style = styles[name]
        # The library's template has theme fonts, colours and rules, which would take precedence.
        for element in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:contextualSpacing"):
            element.getparent().remove(element)
        font, layout = style.font, style.paragraph_format
        font.name, font.size, font.bold = "Arial", Pt(size), is_bold
        font.color.rgb = RGBColor(0, 0, 0)
        layout.space_before, layout.space_after = Pt(before), Pt(after)
        layout.line_spacing = 1.15 if name in ("Normal", "List Bullet") else 1.0
        layout.widow_control = True
    styles["Caption"].paragraph_format.keep_together = True
    styles["Figure"].paragraph_format.keep_with_next = True
    styles["Figure"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    for language in styles.element.xpath("w:docDefaults//w:lang"):
        language.set(qn("w:val"), "en-GB")


def _define_table_style(document: Document) -> None:
    """Add "Paper Table", with rules above and below the table and under its header."""
    style = document.styles.add_style("Paper Table", WD_STYLE_TYPE.TABLE).element
    properties = add_element(style, "tblPr")
    borders = add_element(properties, "tblBorders")
    for side, size, colour in (
        ("top", 8, "000000"),
        ("bottom", 8, "000000"),
        ("insideH", 2, "D0D0D0"),
    ):
        add_element(borders, side, val="single", sz=size, color=colour)
    margins = add_element(properties, "tblCellMar")
    for side in ("left", "right"):
        add_element(margins, side, w=CELL_PADDING.twips, type="dxa")
    header = add_element(add_element(style, "tblStylePr", type="firstRow"), "tcPr")
    add_element(add_element(header, "tcBorders"), "bottom", val="single", sz=6, color="000000")


def _reset_properties(document: Document, title: str) -> None:
    """Remove the author, dates, thumbnail and statistics of the library's template."""
    properties = document.core_properties
    properties.title = clean_text(title)[:_MAX_PROPERTY_LENGTH]
    properties.author = properties.last_modified_by = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    properties.language = "en-GB"
    for relationships in (document.part.package.rels, document.part.rels):
        for key, relationship in list(relationships.items()):
            kinds = ("thumbnail", "extended-properties", "customXml", "stylesWithEffects")
            if relationship.reltype.endswith(kinds):
                del relationships[key]
    # Without this, Word opens the document in the compatibility mode of Word 2010.
    for setting in document.settings.element.xpath(
        "//w:compatSetting[@w:name='compatibilityMode']"
    ):
        setting.set(qn("w:val"), "15")
