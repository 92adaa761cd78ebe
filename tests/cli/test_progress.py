"""Progress bars for the steps that follow loading."""

import sys

import pytest

from metrics.cli.main import main


@pytest.mark.parametrize("is_terminal", [True, False])
@pytest.mark.parametrize(
    ("arguments", "title"),
    [
        (["evaluate", "--demo=card"], "Analysing"),
        (["report", "--demo=card", "--output=card.md"], "Writing the model card"),
    ],
)
def test_each_step_shows_progress_only_on_a_terminal(
    capsys, monkeypatch, tmp_path, arguments, title, is_terminal
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)

    assert main(arguments) == 0

    output, errors = capsys.readouterr()
    assert (title in errors) == is_terminal
    assert output
    assert title not in output
