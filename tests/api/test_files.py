"""File writes are atomic, and never overwrite an input."""

import os
import stat
import sys

import pytest

import metrics
from metrics.api import files

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Uses POSIX limits, modes and links.")


def test_a_failed_write_keeps_the_saved_analysis(frame, tmp_path):
    import resource

    path, result = tmp_path / "analysis.json", metrics.analyse(frame)
    result.save(path)
    expected, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)

    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(metrics.InputError, match="Cannot write"):
            result.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert path.read_bytes() == expected
    assert list(tmp_path.iterdir()) == [path]


def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("old")
    target.chmod(0o640)
    os.utime(target, (0, 0))
    link.symlink_to(target)

    files.write_file(link, "new")

    assert link.is_symlink()
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode)) == ("new", 0o640)
    assert target.stat().st_mtime > 0


def test_a_new_file_has_the_default_mode(tmp_path):
    (tmp_path / "plain").write_text("")
    files.write_file(tmp_path / "new", "")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_pipe_is_written_in_place(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    descriptor = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    files.write_file(pipe, "text")
    assert os.read(descriptor, 10) == b"text"
    os.close(descriptor)


def test_standard_output_can_be_named(capfd):
    files.write_file("/dev/stdout", "text")
    assert capfd.readouterr().out == "text"


@pytest.mark.parametrize("option", ["--output", "--save-analysis"])
def test_redirected_standard_input_is_not_overwritten(run_cli, scores_path, monkeypatch, option):
    expected = scores_path.read_bytes()
    with scores_path.open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        outcome = run_cli("evaluate", "-", option, scores_path)

    assert (outcome.status, scores_path.read_bytes()) == (2, expected)
    assert "overwrite the input" in outcome.err
