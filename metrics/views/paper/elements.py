"""The blocks that a paper has beyond those of `views.blocks`."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..blocks import Bullets, Heading, Labelled, Table
from ..elements.plot import Plot


@dataclass(frozen=True)
class CaptionedTable:
    """A numbered table. A row with one cell is a subheading that spans every column."""

    # Unique in the paper. `CitingParagraph` and the checklists refer to it.
    key: str
    caption: str
    table: Table
    note: str = ""


@dataclass(frozen=True)
class Figure:
    key: str
    plot: Plot
    # For alt text, where the plot's caption does not give its content.
    description: str = ""


@dataclass(frozen=True)
class CitingParagraph:
    """A paragraph whose last sentence cites the tables and figures in `keys` that exist."""

    text: str
    keys: Sequence[str]


type PaperBlock = (
    str | Heading | Labelled | Bullets | Table | CaptionedTable | Figure | CitingParagraph
)
