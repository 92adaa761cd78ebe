"""Reading runs from CodeCarbon's emissions.csv."""

import pytest

from metrics.analyses.cost import ResourceUsage
from metrics.api.codecarbon import find_latest_runs, read_emissions, sum_run_costs
from metrics.errors import InputError
from metrics.settings import RunCost

HEADER = "timestamp,project_name,run_id,duration,emissions,emissions_rate,energy_consumed\n"


def test_a_flushed_run_counts_once_and_seconds_become_minutes():
    rows = "t1,bert,r1,60,0.1,0,0.5\nt2,bert,r1,180,0.3,0,1.5\nt3,Rules,r2,6,,0,0.01\n"

    runs = read_emissions((HEADER + rows).encode("utf-8-sig"))

    assert [run.usage for run in runs] == [
        ResourceUsage(3, 1.5, 0.3),
        ResourceUsage(0.1, 0.01, None),
    ]
    assert sum_run_costs(runs) == RunCost(minutes=3.1, kwh=1.51)
    assert find_latest_runs(runs, ["rules", "other"]) == {"rules": runs[1]}


def test_tasks_of_one_run_stay_apart():
    content = f"task_name,{HEADER}load,t,p,r,60,0,0,1\npredict,t,p,r,120,0,0,2\n"

    assert [run.name for run in read_emissions(content.encode())] == ["load", "predict"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no duration or energy_consumed column"),
        ("label,score\n1,0.5\n", "not CodeCarbon's"),
        (HEADER, "no runs"),
        (HEADER + "t,p,r,soon,0,0,1\n", "Row 2 has 'soon' for duration"),
        (HEADER + "t,p,r,1,0,0,-1\n", "Row 2 has '-1' for energy_consumed"),
    ],
)
def test_other_files_are_refused_plainly(content, message):
    with pytest.raises(InputError, match=message):
        read_emissions(content.encode())
