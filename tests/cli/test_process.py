"""Behaviour that needs a separate process: imports, locales, pipes, ports and resource limits."""

import gc
import json
import os
import socket
import subprocess
import sys

import pytest

from metrics.render import console
from tests.support.samples import DATA

COMMAND = [sys.executable, "-m", "metrics.cli"]
ROOT = DATA.parent


def list_loaded_modules(code):
    script = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    process = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, check=True
    )
    return set(process.stderr.decode().split())


def test_importing_the_package_loads_no_library():
    heavy = {"numpy", "pandas", "pyarrow", "scipy", "altair", "streamlit"}
    assert list_loaded_modules("import metrics") & heavy == set()


def test_the_process_that_starts_the_server_loads_no_numpy():
    assert "numpy" not in list_loaded_modules("import metrics.cli.main, metrics.cli.server")


def test_the_command_defers_numpy_testing_until_it_is_used():
    code = (
        "from metrics.cli.main import main\n"
        "sys.argv[1:] = ['evaluate', '--demo', 'nhanes']\n"
        "assert main() == 0\n"
        "assert 'scipy.special' in sys.modules\n"
        "assert not {'pytest', 'numpy.f2py.rules'} & sys.modules.keys()\n"
        "from numpy.testing import assert_allclose"
    )
    assert "numpy.testing.overrides" in list_loaded_modules(code)


def test_a_call_with_arguments_leaves_the_collector_unchanged(run_cli):
    thresholds = gc.get_threshold()
    assert run_cli("evaluate", "--demo", "card").status == 0
    assert gc.get_threshold() == thresholds


def test_evaluate_loads_nothing_that_draws():
    code = (
        "from metrics.cli.main import main\n"
        "for kind in 'table', 'markdown', 'csv', 'json':\n"
        "    assert main(['evaluate', '--demo', 'documents', '--format', kind]) == 0"
    )
    assert not list_loaded_modules(code) & {"altair", "vl_convert", "streamlit", "pydantic"}


@pytest.mark.parametrize("kind", ["table", "json", "csv"])
def test_an_ascii_locale(write_file, kind):
    file = write_file("y,score,sex\n1,0.9,Männer\n0,0.2,女\n1,0.4,女\n0,0.6,Männer\n0,0.1,Männer\n")
    ascii_locale = {
        "LC_ALL": "C",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONUTF8": "0",
        "PYTHONIOENCODING": "",
    }
    command = [*COMMAND, "evaluate", file, "--reference", "Männer", "--format", kind]
    process = subprocess.run(command, cwd=ROOT, env=os.environ | ascii_locale, capture_output=True)
    assert process.returncode == 0, process.stderr
    if kind == "json":
        assert "女" in json.loads(process.stdout)["models"]["score"]["fairness"]["sex"]["groups"]
    elif kind == "csv":
        assert "女" in process.stdout.decode("utf-8")
    else:
        assert r"\u5973" in process.stdout.decode("ascii")


def test_a_closed_pipe_is_quiet_and_keeps_the_status():
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, "evaluate", "--demo", "card", "--require", "recall>=1"]
    process = subprocess.run(command, cwd=ROOT, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert (process.returncode, len(process.stderr.splitlines())) == (1, 1)
    assert process.stderr.startswith("NOT MET")


def test_a_port_in_use(run_cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run_cli("--port", taken.getsockname()[1], "--no-browser")
    assert (result.status, "not free" in result.err) == (2, True)


def test_column_options_need_a_file(run_cli):
    result = run_cli("--label", "y")
    assert (result.status, "--demo" in result.err) == (2, True)


def test_progress_appears_only_on_a_terminal_and_shows_names_literally(capsys, monkeypatch):
    with console.show_progress() as progress:
        assert progress is None

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with console.show_progress() as progress:
        progress(0.3, "Reading [/bold]\x1b[2J.csv")

    output, errors = capsys.readouterr()
    assert output == ""
    assert "Reading [/bold]" in errors
    assert "\x1b[2J" not in errors


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces ulimit -v.")
@pytest.mark.parametrize(("limit_gib", "expected_status"), [(8, 2), (80, 0)])
def test_html_report_under_a_virtual_memory_limit(tmp_path, limit_gib, expected_status):
    output_path = tmp_path / "report.html"
    command = ["sh", "-c", f'ulimit -c 0; ulimit -v {limit_gib << 20}; exec "$@"', "sh"]
    command += [*COMMAND, "report", "--demo=card", "-o", output_path]
    process = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert process.returncode == expected_status, process.stderr
    assert output_path.exists() == (expected_status == 0)
    assert ("ulimit -v" in process.stderr) == (expected_status == 2)


def test_help_loads_no_table_library():
    code = "import sys, metrics.cli.main; print({'pandas', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"
