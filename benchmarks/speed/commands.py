"""The command line, from a cold start: time, peak memory and the report's size."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from .inputs import TEMP_DIRECTORY, Case
from .tables import (
    format_duration,
    format_ratio,
    print_heading,
    print_row,
    read_peak_gigabytes,
    time_once,
)

ROOT = Path(__file__).resolve().parents[2]
REPORT = Path(TEMP_DIRECTORY.name) / "report.html"
COMMANDS = {
    "`evaluate`": ["evaluate"],
    "as JSON": ["evaluate", "--format=json"],
    "`report`": ["report", f"--output={REPORT}"],
}
_WITH_PEAK = """
import pathlib, sys
from metrics.cli.main import main
status = main()
print(pathlib.Path("/proc/self/status").read_text())
sys.exit(status)
"""


def _time_command(arguments: list[str]) -> tuple[float, float]:
    """Return the wall time in seconds and the peak memory in gigabytes."""
    outputs = []
    command = [sys.executable, "-c", _WITH_PEAK, *arguments]
    seconds = time_once(
        lambda: outputs.append(subprocess.check_output(command, cwd=ROOT, stderr=subprocess.PIPE))
    )
    return seconds, read_peak_gigabytes(outputs[0].decode())


def benchmark_commands(cases: Sequence[Case]) -> None:
    print_heading(
        "Command line on Parquet: time and peak memory", "Input", *COMMANDS, "Report's size"
    )
    measurements = {}
    for case in cases:
        data = [str(case.get_file("parquet")), *case.flags]
        measurements[case] = [_time_command([*arguments, *data]) for arguments in COMMANDS.values()]
        cells = (
            f"{format_duration(seconds)}, {peak:.2f} GB" for seconds, peak in measurements[case]
        )
        print_row(case, *cells, f"{REPORT.stat().st_size / 1e6:.2f} MB")
    for case, large in measurements.items():
        if small := measurements.get(case.tenth):
            pairs = zip(large, small, strict=True)
            growth = (f"{format_ratio(a[0] / b[0])}, {format_ratio(a[1] / b[1])}" for a, b in pairs)
            print_row(f"{case} over a tenth of it", *growth, "")
