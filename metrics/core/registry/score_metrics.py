"""The metrics that need the scores themselves, and not only the four counts."""

import math

from ..metric import Metric

SCORE_METRICS: dict[str, Metric] = {
    "average_precision": Metric(
        label="PR AUC",
        also_called="average precision, AUPRC",
        formula="Σ (gain in recall × precision), over every distinct score",
        meaning="Precision averaged over all levels of recall. Guessing scores the prevalence.",
        style="number",
    ),
    "auroc": Metric(
        label="AUROC",
        also_called="AUC, area under the ROC curve, C statistic, C index",
        formula="P(a positive scores above a negative) + ½·P(they tie)",
        meaning="How often a random positive outranks a random negative. Guessing scores 0.5.",
        style="number",
    ),
    "accuracy_ratio": Metric(
        label="Accuracy ratio",
        also_called="Gini coefficient",
        formula="2·AUROC − 1",
        meaning="How far the CAP curve rises above chance, as a share of a perfect model's rise.",
        bounds=(-1, 1),
        style="number",
    ),
    "brier": Metric(
        label="Brier score",
        formula="mean of (risk − outcome)²",
        meaning="The average squared error of the predicted risks. 0 is perfect.",
        better="lower",
        style="number",
    ),
    "calibration_intercept": Metric(
        label="Calibration intercept",
        also_called="calibration-in-the-large",
        formula="a in logit P(positive) = a + logit(risk)",
        meaning="0 is ideal. Above 0 the risks are too low overall; below 0, too high.",
        bounds=(-math.inf, math.inf),
        better=None,
        style="number",
    ),
    "calibration_slope": Metric(
        label="Calibration slope",
        formula="b in logit P(positive) = a + b·logit(risk)",
        meaning="1 is ideal. Below 1 the risks are too extreme; above 1, too cautious.",
        bounds=(-math.inf, math.inf),
        better=None,
        style="number",
    ),
    "observed_expected": Metric(
        label="Observed / expected",
        also_called="O/E ratio",
        formula="positives / sum of the risks",
        meaning="Positives seen for each one that the risks predict. 1 is ideal.",
        bounds=(0, math.inf),
        better=None,
        style="ratio",
    ),
    "ece": Metric(
        label="ECE",
        also_called="expected calibration error",
        formula="mean over bins of |observed share − mean risk|, weighted by bin size",
        meaning="How far predicted risks lie from what happened, on average. 0 is perfect.",
        better="lower",
        style="number",
    ),
    "net_benefit": Metric(
        label="Net benefit",
        formula="TP / n − FP / n × t / (1 − t), at threshold t",
        meaning="Positives found per person, after paying for false alarms at the rate that the "
        "threshold implies.",
        bounds=(-math.inf, 1),
        style="number",
    ),
}
