"""Packs live markup and its values for the browser."""

import base64
import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..views.elements.markup import Tag, Writer


@cache
def read_script() -> str:
    """Return the script that defines `thresholdLab`, which mounts what `pack_panel` returns."""
    return (Path(__file__).parent / "assets" / "live.js").read_text(encoding="utf-8")


def pack_panel(content: Tag, stops: Array, at: int = 0) -> str:
    """Return JSON of the markup at stop index `at`, and of every value at every stop.

    Each distinct text is sent once, and `codes` holds indices into that list.
    """
    slots: list[Array] = []
    html = Writer(at, slots).write_node(content)
    values = np.stack(slots, axis=1).ravel() if slots else np.array([], dtype=object)
    if len(values) != len(slots) * len(stops):
        raise ValueError(f"Each live array must have {len(stops)} values, one for each stop.")
    codes, texts = pd.factorize(values)
    width = 2 if len(texts) < 2**16 else 4
    packed = {
        "html": html,
        "stops": stops.tolist(),
        "words": list(map(str, texts)),
        "width": width,
        "codes": base64.b64encode(codes.astype(f"<u{width}").tobytes()).decode(),
    }
    # With "<" escaped, no text can close the script element that holds this in a report.
    return json.dumps(packed, separators=(",", ":"), ensure_ascii=False).replace("<", r"\u003c")
