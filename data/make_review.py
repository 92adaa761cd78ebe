"""Write nhanes_review.csv, a simulated chart review of nhanes_diabetes.csv."""

from pathlib import Path

import numpy as np
import pandas as pd

THRESHOLD, UNFLAGGED_SHARE = 0.2, 0.1


def main() -> None:
    adults = pd.read_csv(Path(__file__).with_name("nhanes_diabetes.csv"))
    is_flagged = adults["Logistic model"] >= THRESHOLD
    unflagged = adults.index[~is_flagged]
    sample_size = round(UNFLAGGED_SHARE * len(unflagged))
    sample = np.random.default_rng(0).choice(unflagged, sample_size, replace=False)
    demo = {
        "Diabetes on review": adults["Diabetes"].where(is_flagged | adults.index.isin(sample)),
        "Logistic model": adults["Logistic model"],
        "Review stratum": is_flagged.map({True: "Flagged", False: "Unflagged"}),
        "Sex": adults["Sex"],
        "Diabetes in the survey": adults["Diabetes"],
    }
    target = Path(__file__).with_name("nhanes_review.csv")
    pd.DataFrame(demo).to_csv(target, index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
