"""The chart renderer's child process."""

import subprocess
import sys
from pathlib import Path
from threading import Event

import psutil
import pytest
import vl_convert

from metrics.views.elements import vega
from metrics.views.elements.parts import build_figure
from metrics.views.elements.plot import Plot, build_chart

TIMEOUT_SECONDS = 60


def build_text_spec(text):
    return {"data": {"values": [{}]}, "mark": {"type": "text", "text": text}}


def render_svg(spec):
    return vega.submit_chart("svg", spec).result(TIMEOUT_SECONDS).decode()


def test_image_equals_that_of_vl_convert():
    spec = build_text_spec("Größe ≥ 5")
    assert render_svg(spec) == vl_convert.vegalite_to_svg(spec)


def test_invalid_chart_raises_and_leaves_later_charts_their_own_replies():
    invalid = vega.submit_chart("svg", {"mark": "no such mark"})
    assert ">after an error<" in render_svg(build_text_spec("after an error"))
    with pytest.raises(ValueError, match="conversion failed"):
        invalid.result()


def test_renderer_restarts_after_its_process_ends():
    render_svg(build_text_spec("before"))
    children = [child for child in psutil.Process().children() if child.status() != "zombie"]
    workers = [child for child in children if "vega_worker.py" in " ".join(child.cmdline())]
    assert workers
    for worker in workers:
        worker.kill()
        worker.wait(TIMEOUT_SECONDS)
    assert ">restarted<" in render_svg(build_text_spec("restarted"))


def test_concurrent_charts_each_get_their_own_image():
    vega.start_renderer(2)
    texts = [f"chart {index}" for index in range(12)]
    futures = [vega.submit_chart("svg", build_text_spec(text)) for text in texts]
    for text, future in zip(texts, futures, strict=True):
        assert f">{text}<" in future.result(TIMEOUT_SECONDS).decode()


def test_figure_waits_for_its_chart_only_when_written(monkeypatch):
    is_started, is_released = Event(), Event()

    def request_image(*_):
        is_started.set()
        assert is_released.wait(TIMEOUT_SECONDS)
        return b'<svg width="500" height="300"><g transform="translate(10,20)"/></svg>'

    monkeypatch.setattr(vega._Worker, "request_image", request_image)
    figure = build_figure(Plot(chart=build_chart(x=[1]).mark_point(), title="Title"))
    assert is_started.wait(TIMEOUT_SECONDS)
    is_released.set()
    assert figure.build().to_html().count("left:2.000%") == 1


def test_renderer_ends_with_its_parent():
    code = (
        "import psutil; from metrics.views.elements import vega\n"
        "vega.start_renderer(); print(psutil.Process().children()[0].pid)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2])
    assert not psutil.pid_exists(int(output))
