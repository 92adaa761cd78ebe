"""Times every function, command and page, and prints Markdown tables. Needs Linux and Chromium."""

import argparse
import os
import platform
from importlib.metadata import distributions, version

from . import analyses, commands, functions, loading, memory, pages, peers, results, waits
from .inputs import DEFAULT_ROW_COUNT, SHAPES, SIZES, Case

PARTS = {
    "waits": waits.benchmark_waits,
    "functions": functions.benchmark_sweeps_and_areas,
    "search": functions.benchmark_searches,
    "peers": peers.benchmark_peers,
    "loading": loading.benchmark_loading,
    "results": results.benchmark_results,
    "analyses": analyses.benchmark_analyses,
    "commands": commands.benchmark_commands,
    "pages": pages.benchmark_pages,
    "memory": memory.benchmark_memory,
}
_LIBRARIES = ("numpy", "pandas", "streamlit", "scikit-learn", "fairlearn", "rapidstats")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument(
        "--rows",
        nargs="+",
        type=int,
        help="for every shape (default: four sizes of the plain one, and 1M rows of the others)",
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cases = [
        Case(name, rows, options.seed)
        for name in options.shapes
        for rows in options.rows or (SIZES if name == "plain" else [DEFAULT_ROW_COUNT])
    ]
    libraries = ", ".join(
        f"{name} {version(name)}" for name in _LIBRARIES if any(distributions(name=name))
    )
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {libraries}.")
    for part in options.only:
        PARTS[part](cases)


if __name__ == "__main__":
    main()
