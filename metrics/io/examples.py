"""Tables that need no file from the user: the demos, a typed 2×2 table and the template."""

from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from ..errors import InputError
from ..settings import Fairness, Practice, Selection, Settings, Threshold
from .counts import read_counts
from .limits import LIMITS
from .readers.dispatch import read_table
from .table import Table

_COUNTS_TABLE_NAME = "Your 2×2 table"
_DATA_DIRECTORY = Path(__file__).resolve().parents[2] / "data"


@dataclass(frozen=True, kw_only=True)
class Demo:
    title: str
    description: str
    file: str
    settings: Settings

    def load_table(self) -> Table:
        return read_table(_DATA_DIRECTORY / self.file, name=self.title)


DEMOS = {
    "nhanes": Demo(
        title="Diabetes in US adults (NHANES)",
        description=(
            "Two models and a yes/no rule predict diagnosed diabetes in adults from the US "
            "National Health and Nutrition Examination Survey, 2017–2018. The models' scores are "
            "out-of-fold. This is an unweighted demonstration, not a clinical tool."
        ),
        file="nhanes_diabetes.csv",
        settings=Settings(
            selection=Selection(
                label="Diabetes",
                positive="Yes",
                scores=("Logistic model", "Boosted model", "Age and BMI rule"),
                groups=("Ethnicity", "Sex", "Age", "Income"),
                bands={"Age": (40.0, 60.0)},
            ),
            thresholds={
                name: Threshold(value=0.2, origin="start")
                for name in ("Logistic model", "Boosted model")
            },
            fairness=Fairness(attribute="Ethnicity"),
            practice=Practice(condition="diabetes", units="adults"),
        ),
    ),
    "review": Demo(
        title="A chart review sample (NHANES)",
        description=(
            "The NHANES adults, as if every flagged chart and a tenth of the rest had been "
            "reviewed. The full answer is known, so the naive and corrected figures can be checked."
        ),
        file="nhanes_review.csv",
        settings=Settings(
            selection=Selection(
                label="Diabetes on review",
                positive="Yes",
                scores=("Logistic model",),
                groups=("Sex",),
                review_strata="Review stratum",
            ),
            thresholds={"Logistic model": Threshold(value=0.2, origin="start")},
            practice=Practice(condition="diabetes", units="adults"),
        ),
    ),
    "card": Demo(
        title="A published model card's 2×2 table",
        description=(
            "The four counts behind the model card of Stammers et al., whose DistilBERT model "
            "finds inflammatory bowel disease cohorts: 484 units at one operating point."
        ),
        file="model_card_counts.csv",
        settings=Settings(
            selection=Selection(label="Outcome", scores=("Prediction",), count="Count"),
            practice=Practice(condition="inflammatory bowel disease", units="patients"),
        ),
    ),
    "ward": Demo(
        title="Hourly deterioration scores (synthetic)",
        description=(
            "A year of hourly scores from two models, for 4,800 synthetic hospital stays. From "
            "September, the current model responds less to deterioration. Every value is made up."
        ),
        file="synthetic_ward.csv.gz",
        settings=Settings(
            selection=Selection(
                scores=("Current model", "Retrained model"),
                groups=("Sex", "Age"),
                id="Stay",
                time="Time",
                event_time="Event time",
                horizon=24.0,
                snooze=6.0,
                bands={"Age": (50.0, 70.0)},
            ),
            thresholds={
                name: Threshold(value=0.3, origin="start")
                for name in ("Current model", "Retrained model")
            },
            practice=Practice(condition="deterioration", units="stays"),
        ),
    ),
    "documents": Demo(
        title="Documents and patients (synthetic)",
        description=(
            "768 synthetic documents from 484 synthetic patients. Rolled up by patient at 0.5, "
            "they give the model card's four counts. Every score and attribute is made up."
        ),
        file="synthetic_documents.csv",
        settings=Settings(
            selection=Selection(
                label="IBD",
                positive="Yes",
                scores=("Score",),
                groups=("Sex", "Age"),
                id="Patient",
                unit="patient",
                bands={"Age": (40.0, 60.0)},
            ),
            thresholds={"Score": Threshold(value=0.5, origin="start")},
            practice=Practice(condition="inflammatory bowel disease", units="patients"),
        ),
    ),
}


def build_counts_table(tp: int, fp: int, tn: int, fn: int) -> Table:
    """Return a 2×2 table as four counted rows, whose columns `prepare` infers."""
    cells = {"TP": tp, "FP": fp, "TN": tn, "FN": fn}
    for name, count in cells.items():
        if not (isinstance(count, Real) and 0 <= count <= LIMITS.total_count and count % 1 == 0):
            raise InputError(
                f"{name} must be a whole number from 0 to {LIMITS.total_count:,}, not {count}."
            )
    if not any(cells.values()):
        raise InputError("All four counts are zero. Enter at least one case.")
    text = (
        "Outcome,Prediction,Count\n"
        f"Yes,Yes,{int(tp)}\nNo,Yes,{int(fp)}\nNo,No,{int(tn)}\nYes,No,{int(fn)}\n"
    )
    return read_table(text.encode(), name=_COUNTS_TABLE_NAME)


def read_counts_table(table: Table) -> dict[str, int] | None:
    """Return the arguments of `build_counts_table` if it built `table`, and otherwise None."""
    if table.name != _COUNTS_TABLE_NAME:
        return None
    return dict(zip(("tp", "fp", "tn", "fn"), read_counts(table, "Count").tolist(), strict=True))


def build_template_csv() -> str:
    """Return a small synthetic file to fill in. It needs only an outcome and a score."""
    return (
        "patient_id,outcome,score,sex,age,site\n"
        "P001,1,0.91,Female,67,North\n"
        "P002,0,0.12,Male,45,North\n"
        "P002,0,0.31,Male,45,North\n"
        "P003,1,0.48,Male,72,South\n"
        "P004,0,0.55,Female,38,South\n"
        "P005,0,0.07,Female,59,South\n"
    )
