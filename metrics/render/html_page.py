"""The assets, templates and security policy of self-contained HTML files."""

import base64
import hashlib
from functools import cache
from pathlib import Path

lazy import jinja2

from ..views.elements.markup import Writer

_ASSETS = Path(__file__).parent / "assets"


def read_asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


@cache
def load_template(name: str) -> jinja2.Template:
    source = "".join(map(str.strip, read_asset(name).splitlines()))
    # The markup writer escapes every value, by the same rules as in the live panels.
    return jinja2.Template(source, finalize=Writer(0, slots=None).write_node)


def build_policy(script: str) -> str:
    """Return a Content Security Policy that allows no request, and no script except `script`."""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
