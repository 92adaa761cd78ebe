"""Writes the blocks of a paper with python-docx."""

import io
from collections.abc import Sequence
from datetime import date

from docx.document import Document
from docx.image.image import Image
from docx.shared import Pt
from docx.text.paragraph import Paragraph

from ...dataset.analysis import Analysis
from ...settings import ReportOptions
from ...views.blocks import Bullets, Heading, Labelled, Table
from ...views.paper import phrases
from ...views.paper.document import build_paper, number_exhibits
from ...views.paper.elements import CaptionedTable, CitingParagraph, Figure, PaperBlock
from ...views.registry import get_export_data
from ...views.report import privacy
from ..report import select_views
from .markup import add_element, add_field, add_text, clean_text
from .tables import add_table, split_columns
from .template import create_document

_MIN_DOTS_PER_INCH = 300
# In points, which leaves room for a caption on either paper size.
_MAX_FIGURE_HEIGHT = 560


def render_word(analysis: Analysis) -> bytes:
    """Return a .docx file, with the options in `analysis.settings.report`."""
    data, today = get_export_data(analysis), date.today()
    options, blocks = data.settings.report, build_paper(data, select_views(data))
    title = options.title.strip() or ReportOptions.title
    document = create_document(title, options.paper)
    writer = _Writer(document, blocks)
    facts = (data.model, data.data_name, phrases.describe_participants(data))
    writer.add_paragraph(title, "Title")
    subtitle = " · ".join(filter(None, (*facts, f"{today.day} {today:%B %Y}")))
    writer.add_paragraph(subtitle, "Subtitle")
    warnings = [] if data.is_protected else [Labelled("Warning.", privacy.UNPROTECTED)]
    notes = filter(str.strip, options.notes.split("\n"))
    for block in (*warnings, *notes, *blocks):
        writer.add_block(block)
    output = io.BytesIO()
    document.save(output)
    return output.getvalue()


class _Writer:
    def __init__(self, document: Document, blocks: Sequence[PaperBlock]) -> None:
        self._document, self._labels = document, number_exhibits(blocks)
        # The figures render while the text and tables are written.
        figures = (block for block in blocks if isinstance(block, Figure))
        self._images = {f.key: f.plot.submit_image("png", has_title=False) for f in figures}
        self._bookmark_ids = {key: index for index, key in enumerate(self._labels, 1)}
        self._page_width = document._block_width / Pt(1)

    def add_block(self, block: PaperBlock) -> None:
        match block:
            case Heading(text, level):
                self.add_paragraph(text, f"Heading {level}")
            case Bullets(items):
                for item in items:
                    self.add_paragraph(item, "List Bullet")
            case CitingParagraph():
                self._add_citing_paragraph(block)
            case Table():
                self._add_table(CaptionedTable("", "; ".join(block.header), block))
            case CaptionedTable():
                self._add_table(block)
            case Figure():
                self._add_figure(block)
            case _:
                self.add_paragraph(block)

    def add_paragraph(self, text: str | Labelled, style: str | None = None) -> Paragraph:
        paragraph = self._document.add_paragraph(style=style)
        if isinstance(text, Labelled):
            add_text(paragraph, f"{text.label} ", is_bold=True)
            paragraph.paragraph_format.keep_with_next = (not text.text and not style) or None
            text = text.text
        add_text(paragraph, text)
        return paragraph

    def _add_citing_paragraph(self, block: CitingParagraph) -> None:
        keys = [key for key in block.keys if key in self._labels]
        text = block.text.removesuffix(".") if keys else block.text
        if keys:
            # A final parenthesis, such as an interval, takes the citation in.
            text = f"{text[:-1]}; " if text.endswith(")") else f"{text} ("
        paragraph = self.add_paragraph(text)
        for index, key in enumerate(keys):
            add_text(paragraph, ", " * bool(index))
            instruction = rf"REF _Ref{self._bookmark_ids[key]} \h \* MERGEFORMAT"
            add_field(paragraph, instruction, self._labels[key])
        if keys:
            add_text(paragraph, ").")

    def _add_caption(self, key: str, title: str, text: str = "") -> Paragraph:
        """Add a caption whose number is a field, inside the bookmark that citations refer to."""
        paragraph, bookmark_id = self.add_paragraph("", "Caption"), self._bookmark_ids[key]
        kind, number = self._labels[key].split()
        add_element(paragraph._p, "bookmarkStart", id=bookmark_id, name=f"_Ref{bookmark_id}")
        add_text(paragraph, f"{kind} ", is_bold=True)
        add_field(paragraph, rf"SEQ {kind} \* ARABIC", number, is_bold=True)
        add_element(paragraph._p, "bookmarkEnd", id=bookmark_id)
        add_text(paragraph, f". {title}. ", is_bold=True)
        add_text(paragraph, text)
        return paragraph

    def _add_table(self, block: CaptionedTable) -> None:
        parts = list(split_columns(block.table, self._page_width))
        for index, rows in enumerate(parts):
            if block.key:
                continued = Labelled(f"{self._labels[block.key]}, continued.")
                caption = (
                    self.add_paragraph(continued, "Caption")
                    if index
                    else self._add_caption(block.key, block.caption)
                )
                caption.paragraph_format.keep_with_next = True
            note = block.note if index == len(parts) - 1 else ""
            add_table(self._document, rows, self._page_width, block.caption, has_note=bool(note))
        # Word joins tables that no paragraph separates, and has no spacing after a table.
        paragraph = self.add_paragraph(block.note, "Table Note")
        if not block.note:
            paragraph.paragraph_format.space_after = Pt(0)

    def _add_figure(self, block: Figure) -> None:
        plot = block.plot
        content = self._images[block.key].result()
        image = Image.from_blob(content)
        scale = min(
            72 / _MIN_DOTS_PER_INCH,
            self._page_width / image.px_width,
            _MAX_FIGURE_HEIGHT / image.px_height,
        )
        run = self._document.add_paragraph(style="Figure").add_run()
        picture = run.add_picture(io.BytesIO(content), width=Pt(image.px_width * scale))
        summary = block.description or plot.caption
        picture._inline.docPr.set("title", clean_text(plot.title))
        alt_text = " ".join([f"{plot.title}.", *plot.subtitle, summary])
        picture._inline.docPr.set("descr", clean_text(alt_text))
        self._add_caption(block.key, plot.title, plot.caption).paragraph_format.space_after = Pt(12)
