"""The query in docs/input-files.md gives the counts of the table that it summarises."""

import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import metrics

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "input-files.md"
(QUERY,) = re.findall(r"```sql\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
SETUP = """
CREATE TABLE predictions (outcome INTEGER, score DOUBLE PRECISION, sex TEXT);
INSERT INTO predictions VALUES (1, 0.9000001, 'F'), (1, 0.9000002, 'F'), (1, 0.35, 'M'),
    (1, 0.349999, 'M'), (0, 0.35, 'F'), (0, 0.1, 'M'), (0, 0.1, 'M'), (0, NULL, 'F');
"""


def query_sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(SETUP)
        return pd.read_sql(QUERY, connection)


def query_duckdb():
    with duckdb.connect() as connection:
        return connection.execute(SETUP).execute(QUERY).df()


def query_postgresql():
    """Uses single-user mode, which opens no socket."""
    search_path = [*Path("/usr/lib/postgresql").glob("*/bin"), os.environ["PATH"]]
    if (initdb := shutil.which("initdb", path=os.pathsep.join(map(str, search_path)))) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed.")
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as directory:
        if user:
            shutil.chown(directory, user)
        options = {"user": user, "cwd": directory, "capture_output": True, "text": True}
        subprocess.run([initdb, "--no-sync", "--no-locale", "data"], check=True, **options)
        output_path = Path(directory, "result.csv")
        command = [Path(initdb).with_name("postgres"), "--single", "-j", "-D", "data", "postgres"]
        script = f"{SETUP}COPY ({QUERY}) TO '{output_path}' CSV HEADER;"
        process = subprocess.run(command, input=script, **options)
        assert output_path.exists(), process.stderr
        return pd.read_csv(output_path)


@pytest.mark.parametrize("run_query", [query_sqlite, query_duckdb, query_postgresql])
def test_documented_query_preserves_the_counts(run_query):
    summary = run_query()
    assert (len(summary), summary["row_count"].sum()) == (6, 8)
    result = metrics.analyse(
        summary, label="outcome", score="score", count="row_count", threshold=0.35
    )
    assert result.counts == {"tp": 3, "fp": 1, "tn": 2, "fn": 1}
