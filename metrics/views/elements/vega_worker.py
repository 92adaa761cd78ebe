"""The renderer's process, which `vega.py` runs as a script with its `sys.path` as arguments.

It reads pickled requests from standard input until that closes, and writes one reply to each.
"""

import os
import pickle
import sys
from typing import Any

lazy import vl_convert

_PNG_SCALE = 3


def render_image(kind: str, spec: dict[str, Any]) -> bytes:
    if kind == "png":
        return vl_convert.vegalite_to_png(spec, scale=_PNG_SCALE, allowed_base_urls=[])
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]).encode()


def serve_requests() -> None:
    requests, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    # JavaScript's console writes to standard output, where it would corrupt a reply.
    os.dup2(2, 1)
    while requests.peek():
        kind, spec = pickle.load(requests)
        reply: bytes | Exception
        try:
            reply = render_image(kind, spec)
        except Exception as error:
            reply = error
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    sys.path[:] = sys.argv[1:]
    serve_requests()
