"""The manual's examples run, and its links resolve."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md")), ROOT / "data" / "README.md"]


def find_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def find_commands(page):
    """Return every command but the server's, which does not terminate."""
    lines = "".join(find_code_blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [line for line in lines if re.match("thresholdlab (evaluate|report|plan) ", line)]


def split_command(line):
    """Split `line` as a shell does. An unquoted operator such as > becomes a separate word."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    return list(lexer)


def test_python_examples_run(tmp_path):
    """One process runs them under the installed name, each page in its own namespace."""
    programs = {page.name: "\n".join(find_code_blocks(page, "python")) for page in PAGES}
    programs = {name: program for name, program in programs.items() if program}
    assert programs
    script = ["import os"]
    for name, program in programs.items():
        shutil.copytree(ROOT / "data", tmp_path / name / "data")
        script.append(f"os.chdir({str(tmp_path / name)!r})")
        script.append(f"exec(compile({program!r}, {name!r}, 'exec'), {{'__name__': '__main__'}})")
    (tmp_path / "thresholdlab").symlink_to(ROOT)
    # `true` replaces the web browser.
    environment = os.environ | {"BROWSER": "true", "PYTHONPATH": str(tmp_path)}

    process = subprocess.run(
        [sys.executable, "-c", "\n".join(script)],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )

    assert process.returncode == 0, process.stderr


@pytest.mark.parametrize("page", [p for p in PAGES if find_commands(p)], ids=lambda p: p.name)
def test_command_examples_run(page, run_cli, tmp_path):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    for command in find_commands(page):
        result = run_cli(*split_command(command)[1:])
        assert result.status == 0, f"{command}\n{result.err}"


def find_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    for path, anchor in re.findall(r"]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in find_anchors(target), anchor


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [p.name for p in (ROOT / "docs").glob("*.md") if f"(docs/{p.name})" not in readme] == []
