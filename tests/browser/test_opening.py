"""The app, opened by the installed command and from Python, in a real browser."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import docx
import psutil
import pytest
from playwright.sync_api import expect

import metrics
from tests.support.browser import ROOT, App, find_free_port, run_process
from tests.support.samples import count_at_threshold, make_predictions

SOURCES = ("app.py", "py.typed", "pyproject.toml", "setup.py", "README.md", "LICENSE", ".gitignore")
DIRECTORIES = ("metrics", "pages", "data", ".streamlit")
SHIPPED = {".py", ".css", ".js", ".svg", ".csv", ".gz", ".toml", ".md", ".typed", ".html", ".jinja"}
# Another app's settings, in every place that Streamlit reads them from.
OPEN_TO_ALL = '[server]\naddress = "0.0.0.0"\n[browser]\ngatherUsageStats = true\n'
OPEN_BY_ENVIRONMENT = {
    "STREAMLIT_SERVER_ADDRESS": "0.0.0.0",
    "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "true",
}


def run_checked(*command, **options):
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.fixture
def frame(tmp_path):
    """Also saved as scores.csv."""
    table = make_predictions()
    table.to_csv(tmp_path / "scores.csv", index=False)
    return table


def copy_checkout(directory):
    """Copy the working tree, and add files that must not be packaged."""
    directory.mkdir(exist_ok=True)
    for name in SOURCES:
        shutil.copy(ROOT / name, directory)
    for name in DIRECTORIES:
        shutil.copytree(ROOT / name, directory / name, ignore=shutil.ignore_patterns("__pycache__"))
    strays = ("metrics/__pycache__/a.pyc", "data/patients.csv", ".streamlit/secrets.toml")
    for name in (*strays, "tests/test_a.py"):
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).touch()
    return directory


def build_wheel(checkout):
    run_checked(sys.executable, "-m", "build", "--no-isolation", checkout)
    return next(checkout.glob("dist/*.whl"))


def build_git_url(checkout):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "All"]):
        run_checked("git", *step, cwd=checkout)
    return f"git+{checkout.as_uri()}"


def install_package(home, *requirement):
    """Install into an environment that borrows this one's libraries. Return its two directories."""
    venv.create(home, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    scripts, packages = Path(paths["scripts"]), Path(paths["purelib"])

    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    install = ["install", "--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]
    install += ["--ignore-installed", "--no-cache-dir", *requirement]
    run_checked(scripts / "python", "-m", "pip", *install, cwd=home)
    return scripts, packages


@pytest.fixture(scope="module", params=[build_wheel, build_git_url])
def installed(request, tmp_path_factory):
    checkout = copy_checkout(tmp_path_factory.mktemp("checkout"))
    return install_package(tmp_path_factory.mktemp("environment"), request.param(checkout))


def test_a_second_install_omits_deleted_files(tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    (checkout / "metrics/obsolete.py").touch()
    _, packages = install_package(tmp_path / "first", checkout)
    assert (packages / "thresholdlab/metrics/obsolete.py").exists()
    (checkout / "metrics/obsolete.py").unlink()
    _, packages = install_package(tmp_path / "second", checkout)
    assert not (packages / "thresholdlab/metrics/obsolete.py").exists()


def test_an_editable_install_sees_edits(tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    scripts, packages = install_package(tmp_path / "environment", "--editable", checkout)
    # The borrowed libraries may include a regular install, which would take precedence.
    borrowed = tmp_path / "borrowed"
    borrowed.mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "thresholdlab" not in path.name:
            (borrowed / path.name).symlink_to(path)
    (packages / "borrowed.pth").write_text(str(borrowed))
    (checkout / "metrics/version.py").write_text('__version__ = "99.0"')
    assert run_checked(scripts / "thresholdlab", "--version", cwd=tmp_path) == "thresholdlab 99.0\n"


def test_the_server_reads_standard_input_and_imports_one_name(installed, frame, tmp_path):
    (tmp_path / "metrics.py").write_text("raise SystemExit('The user has a metrics.py too.')")
    # Lists the modules of whichever interpreter exits normally.
    (hooks := tmp_path / "hooks").mkdir()
    (hooks / "sitecustomize.py").write_text(
        "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    )
    environment = os.environ | {"PYTHONPATH": str(hooks)}
    port = find_free_port()
    command = [installed[0] / "thresholdlab", "-", f"--port={port}", "--no-browser"]
    with (tmp_path / "scores.csv").open() as stdin:
        options = {"stdin": stdin, "stdout": subprocess.PIPE, "env": environment, "text": True}
        with run_process(command, port, cwd=tmp_path, **options) as process:
            process.send_signal(signal.SIGINT)
            modules = process.communicate(timeout=60)[0].splitlines()[-1].split()
    assert {"metrics.io.readers", "pages.runtime.startup", "streamlit"} <= set(modules)
    assert not [name for name in modules if name.startswith("thresholdlab")]


def test_it_adds_one_name_and_nothing_stray(installed):
    _, packages = installed
    added = {path.name for path in packages.iterdir()} - {"borrowed.pth"}
    assert added == {"thresholdlab", f"thresholdlab-{metrics.__version__}.dist-info"}
    record = next(packages.glob("*.dist-info/RECORD")).read_text().splitlines()
    files = [Path(line.split(",")[0]) for line in record if line.startswith("thresholdlab/")]
    assert {file.parts[1] for file in files} == {"app.py", "py.typed", *DIRECTORIES}
    assert {file.suffix for file in files} <= SHIPPED
    assert not {file.name for file in files} & {"patients.csv", "secrets.toml"}


def test_evaluate_and_the_package_work_from_anywhere(installed, frame, tmp_path):
    scripts, packages = installed
    (tmp_path / "metrics.py").write_text("raise SystemExit('The user has a metrics.py too.')")
    output = run_checked(
        scripts / "thresholdlab", "evaluate", "scores.csv", "--format", "json", cwd=tmp_path
    )
    assert json.loads(output)["models"]["risk"]["counts"] == count_at_threshold(frame, 0.5)
    code = "from thresholdlab import metrics as m; print(m.analyse(demo='card').counts, m.__file__)"
    printed = run_checked(scripts / "python", "-c", code, cwd=tmp_path)
    assert "354" in printed
    assert str(packages) in printed


def test_every_report_is_written_from_another_directory(installed, browser, frame, tmp_path):
    (tmp_path / "metrics.py").write_text("raise SystemExit('The user has a metrics.py too.')")
    command = [installed[0] / "thresholdlab", "report", "scores.csv", "--threshold=0.3"]
    run_checked(*command, "--output=report.html", "--output=report.docx", cwd=tmp_path)
    run_checked(*command, "--present", "--output=present.html", cwd=tmp_path)

    document = docx.Document(tmp_path / "report.docx")
    assert document.tables
    assert document.inline_shapes
    for name in ("report.html", "present.html"):
        app = App(browser, tmp_path.as_uri())
        app.page.goto((tmp_path / name).as_uri())
        initial_text = app.slider.get_attribute("aria-valuetext")
        app.slider.press("End")
        expect(app.slider).not_to_have_attribute("aria-valuetext", initial_text)
        assert app.page.locator("svg").count()
        app.page.context.close()
        assert app.problems == []


def test_the_command_opens_the_file_in_private(installed, browser, frame, tmp_path):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "config.toml").write_text(OPEN_TO_ALL)
    environment = os.environ | OPEN_BY_ENVIRONMENT | {"HOME": str(tmp_path)}
    port = find_free_port()
    command = [installed[0] / "thresholdlab", "scores.csv", "--threshold", "0.3"]
    command += ["--port", str(port), "--no-browser"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with run_process(command, port, cwd=tmp_path, env=environment, text=True, **pipes) as process:
        app = App(browser, f"http://127.0.0.1:{port}").open()
        assert app.read_counts() == count_at_threshold(frame, 0.3)
        assert app.type_threshold(0.6).read_counts() == count_at_threshold(frame, 0.6)
        app.go_to_page("Fairness").page.context.close()
        connections = psutil.Process(process.pid).net_connections()
        process.send_signal(signal.SIGINT)
        printed = process.communicate(timeout=60)[0]
    assert {end.ip for c in connections for end in (c.laddr, c.raddr) if end} == {"127.0.0.1"}
    assert app.problems == []
    assert printed.strip() == f"Threshold Lab is open at {app.address}\nPress Ctrl+C to stop it."


def test_one_call_opens_a_dataframe(browser, frame):
    frame.index = frame.index[::-1]
    with metrics.analyse(frame, threshold=0.25).open(port=0, browser=False) as opened:
        app = App(browser, opened.url).open()
        assert app.read_counts() == count_at_threshold(frame, 0.25)
        assert "is not the data" not in app.page.content()
        app.page.context.close()
        assert opened.url in opened._repr_html_()
    assert opened.process.poll() is not None
    assert app.problems == []


def test_a_shared_app_works_under_its_allowed_name(browser, frame, tmp_path):
    """Plain HTTP to any name but localhost is no secure context, so browsers allow less."""
    port = find_free_port()
    command = [sys.executable, "-m", "metrics.cli", "--allow-host=lab.test", f"--port={port}"]
    with run_process([*command, "--no-browser"], port, cwd=ROOT):
        app = App(browser, f"http://lab.test:{port}").open().upload(tmp_path / "scores.csv")
        app.go_to_page("Explore").type_threshold(0.3).page.reload()
        app.slider.wait_for()
        assert app.page.evaluate("isSecureContext") is False
        assert app.wait_until_idle().read_counts() == count_at_threshold(frame, 0.3)
        app.page.context.close()
    assert app.problems == []
