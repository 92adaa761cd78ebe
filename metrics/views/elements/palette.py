"""Colours, safe for colour-blind readers, and the style sheet that carries them."""

from functools import cache
from pathlib import Path

ASSETS = Path(__file__).parent / "assets"

# Name: (on light, on dark). Charts are drawn in the first; CSS swaps in the second.
_PAIRS = {
    "paper": ("#ffffff", "#0f141b"),
    "card": ("#f7f8fa", "#171e28"),
    "ink": ("#1b2430", "#e9edf2"),
    "muted": ("#566170", "#a3aebc"),
    "grid": ("#e1e5ea", "#2c3644"),
    "guide": ("#7d8896", "#7f8b9a"),
    "accent": ("#5b47c7", "#a99cff"),
    # Orange is a positive case and blue a negative one. Strong is flagged and pale is cleared.
    "tp": ("#c25400", "#f59440"),
    "fn": ("#f6c9a3", "#74492a"),
    "fp": ("#0b69a8", "#5cb2ee"),
    "tn": ("#b9d8ee", "#2a4d69"),
    "within": ("#0a7355", "#4fd1a5"),
    "outside": ("#b81d57", "#ff85ad"),
    "series-2": ("#00876c", "#3fc7a6"),
    "series-3": ("#b57f00", "#edc04a"),
    "series-4": ("#c8509a", "#f08cc6"),
    "series-5": ("#2b93d1", "#7cc7f5"),
    "series-6": ("#7a5230", "#c79c74"),
    "series-7": ("#39424e", "#cfd6df"),
    "series-8": ("#6f8f12", "#b0d14f"),
    "series-9": ("#d1493b", "#ff8f82"),
    "series-10": ("#274b9f", "#7e9cf0"),
}
COLOURS = {name: light for name, (light, _) in _PAIRS.items()}
# For models, groups or metrics that share a chart.
_SERIES_NAMES = ("accent", *(name for name in _PAIRS if name.startswith("series")))
SERIES = tuple(COLOURS[name] for name in _SERIES_NAMES)


def get_series_name(index: int) -> str:
    """Return the colour name of the series at `index`."""
    return _SERIES_NAMES[index % len(_SERIES_NAMES)]


@cache
def build_style_sheet() -> str:
    """Return the colours as --tl-* variables, followed by every .css file in `ASSETS`."""
    plain = "".join(f"--tl-{name}:{light};" for name, light in COLOURS.items())
    both = "".join(f"--tl-{name}:light-dark({a},{b});" for name, (a, b) in _PAIRS.items())
    swaps = "".join(
        f'.tl svg [{paint}="{light}"]{{{paint}:var(--tl-{name})}}'
        for name, light in COLOURS.items()
        for paint in ("fill", "stroke")
    )
    files = "".join(path.read_text(encoding="utf-8") for path in sorted(ASSETS.glob("*.css")))
    return f".tl{{{plain}}}@supports (color:light-dark(#000,#fff)){{.tl{{{both}}}}}{swaps}{files}"
