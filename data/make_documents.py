"""Write synthetic_documents.csv: 768 documents that give the model card's patient counts."""

from pathlib import Path

import numpy as np
import pandas as pd

DOCUMENTS = 768
# Patients by (has the condition, flagged at 0.5).
PATIENTS = {(True, True): 354, (False, True): 38, (False, False): 80, (True, False): 12}


def main() -> None:
    rng = np.random.default_rng(0)
    cells = [cell for cell, count in PATIENTS.items() for _ in range(count)]
    shares = rng.dirichlet(np.ones(len(cells)))
    documents = 1 + rng.multinomial(DOCUMENTS - len(cells), shares)

    rows = []
    for number, i in enumerate(rng.permutation(len(cells)), 1):
        positive, flagged = cells[i]
        # Correct predictions lie far from 0.5, and incorrect ones near it.
        margin = 0.001 + 0.497 * (rng.beta(3, 1) if positive == flagged else rng.beta(1.2, 2))
        highest = 0.5 + margin if flagged else 0.5 - margin
        scores = highest * np.append(1, rng.beta(5, 1, documents[i] - 1))
        sex, age = rng.choice(["Female", "Male"]), rng.integers(18, 90)
        rows += [
            (f"P{number:03}", "Yes" if positive else "No", round(score, 4), sex, age)
            for score in rng.permutation(scores)
        ]
    table = pd.DataFrame(rows, columns=["Patient", "IBD", "Score", "Sex", "Age"])
    table.insert(0, "Document", [f"D{number:03}" for number in range(1, DOCUMENTS + 1)])
    target = Path(__file__).with_name("synthetic_documents.csv")
    table.to_csv(target, index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
