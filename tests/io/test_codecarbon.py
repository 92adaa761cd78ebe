"""Figures written by CodeCarbon 3.3.3 around sleeps of known length, with a PUE of 1.5."""

import pytest

from metrics.api.codecarbon import find_latest_runs, read_emissions

HEADER = "run_id,duration,energy_consumed,ram_power,ram_energy,pue,tracking_mode,codecarbon_version"


@pytest.mark.parametrize(
    ("row", "expected_seconds"),
    [
        pytest.param(
            "r,1.0042,4.647e-05,30,3.3386e-05,1.5,machine,3.3.3", 4, id="tasks of 2+1+1 s"
        ),
        pytest.param("r,2.5312,2.447e-05,30,2.0841e-05,1.5,machine,3.3.3", 2.5312, id="no tasks"),
        # Synthetic rows from here on.
        pytest.param("r,3600,1,10,0.015,1.5,machine,2.8.3", 3600, id="PUE on energy only"),
        pytest.param("r,3600,1,0.1,0.015,1,process,2.8.3", 3600, id="varying RAM power"),
        pytest.param("r,3600,1,0,0,1,machine,3.3.3", 3600, id="no RAM power"),
    ],
)
def test_duration_covers_the_same_time_as_the_energy(row, expected_seconds):
    (run,) = read_emissions(f"{HEADER}\n{row}\n".encode())
    assert run.usage.minutes * 60 == pytest.approx(expected_seconds, rel=0.005)


def test_repeats_of_a_task_are_added_up_within_a_run():
    content = (
        b"task_name,run_id,duration,energy_consumed\nbert,old,600,9\nload,r,120,4\nbert,r,60,1\n"
        b"bert_b54d8c8b-4535-432f-b9f7-5e809bbc3a96,r,120,2\n"
    )
    usage = find_latest_runs(read_emissions(content), ["bert"])["bert"].usage
    assert (usage.minutes, usage.kwh) == (3, 3)
