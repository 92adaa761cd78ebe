"""The metrics that depend only on the four counts."""

from operator import attrgetter

from .. import formulas, reasons, table_intervals
from ..counts import Base
from ..metric import TableMetric
from .definitions import (
    CLASSES,
    MARGINS,
    allow_bootstrap,
    compute_balanced_accuracy_interval,
    define_proportion,
    define_ratio,
    require_bases,
)

METRICS: dict[str, TableMetric] = {
    "accuracy": define_proportion(
        lambda c: c.tp + c.tn,
        Base.ALL,
        label="Accuracy",
        formula="(TP + TN) / (TP + FP + TN + FN)",
        meaning="Of everyone, the share that the model gets right. "
        "It flatters a model when the outcome is rare.",
    ),
    "precision": define_proportion(
        attrgetter("tp"),
        Base.FLAGGED,
        label="Precision",
        also_called="positive predictive value, PPV",
        formula="TP / (TP + FP)",
        meaning="Of those flagged, the share who really are positive.",
    ),
    "recall": define_proportion(
        attrgetter("tp"),
        Base.POSITIVES,
        label="Recall",
        also_called="sensitivity, true positive rate, TPR, detection rate",
        formula="TP / (TP + FN)",
        meaning="Of those who really are positive, the share that the model finds.",
    ),
    "specificity": define_proportion(
        attrgetter("tn"),
        Base.NEGATIVES,
        label="Specificity",
        also_called="true negative rate, TNR",
        formula="TN / (TN + FP)",
        meaning="Of those who really are negative, the share that the model clears.",
    ),
    "npv": define_proportion(
        attrgetter("tn"),
        Base.CLEARED,
        label="NPV",
        also_called="negative predictive value",
        formula="TN / (TN + FN)",
        meaning="Of those cleared, the share who really are negative.",
    ),
    "f1": TableMetric(
        compute=lambda c, _: formulas.compute_f_score(c),
        interval=allow_bootstrap(
            formulas.compute_f_score,
            lambda c, m: table_intervals.compute_f_score_interval(c, 1, m.level),
        ),
        needs=require_bases(Base.POSITIVE_OR_FLAGGED),
        base=Base.POSITIVE_OR_FLAGGED,
        parts=lambda c, _: (2 * c.tp, c.fn + c.fp),
        label="F1 Score",
        also_called="F-measure, Dice coefficient",
        formula="2·TP / (2·TP + FP + FN)",
        meaning="Precision and recall in one number, high only when both are. "
        "It ignores those correctly cleared.",
    ),
    "mcc": TableMetric(
        compute=lambda c, _: formulas.compute_mcc(c),
        interval=allow_bootstrap(
            formulas.compute_mcc,
            lambda c, m: table_intervals.compute_smoothed_delta_interval(
                formulas.compute_mcc, c, m
            ),
        ),
        needs=MARGINS,
        label="MCC",
        also_called="Matthews correlation coefficient",
        formula="(TP·TN − FP·FN) / √((TP + FP)(TP + FN)(TN + FP)(TN + FN))",
        meaning="How closely flags follow the truth: 1 is perfect and 0 is no better than chance.",
        bounds=(-1, 1),
        style="number",
    ),
    "flag_rate": define_proportion(
        attrgetter("flagged"),
        Base.ALL,
        label="Flag rate",
        also_called="selection rate, workload",
        formula="(TP + FP) / (TP + FP + TN + FN)",
        meaning="Of everyone, the share that the model flags.",
        better=None,
    ),
    "false_positive_rate": define_proportion(
        attrgetter("fp"),
        Base.NEGATIVES,
        label="False alarm rate",
        also_called="false positive rate, FPR, 1 − specificity",
        formula="FP / (FP + TN)",
        meaning="Of those who really are negative, the share flagged by mistake.",
        better="lower",
    ),
    "prevalence": define_proportion(
        attrgetter("positives"),
        Base.ALL,
        label="Prevalence",
        also_called="base rate, pre-test probability",
        formula="(TP + FN) / (TP + FP + TN + FN)",
        meaning="Of everyone, the share who really are positive.",
        better=None,
    ),
    "balanced_accuracy": TableMetric(
        compute=lambda c, _: (1 + formulas.compute_youden(c)) / 2,
        interval=compute_balanced_accuracy_interval,
        needs=CLASSES,
        label="Balanced accuracy",
        formula="(recall + specificity) / 2",
        meaning="Accuracy as it would be if positives and negatives were equally common.",
    ),
    "youden": TableMetric(
        compute=lambda c, _: formulas.compute_youden(c),
        interval=table_intervals.compute_youden_interval,
        needs=CLASSES,
        label="Youden's J",
        also_called="Youden index, informedness",
        formula="recall + specificity − 1",
        meaning="How much more often positives are flagged than negatives: 0 is chance, 1 perfect.",
        bounds=(-1, 1),
        style="number",
    ),
    "kappa": TableMetric(
        compute=lambda c, _: formulas.compute_kappa(c),
        interval=lambda c, m: table_intervals.compute_smoothed_delta_interval(
            formulas.compute_kappa, c, m
        ),
        needs=CLASSES,
        label="Kappa",
        also_called="Cohen's kappa",
        formula="(accuracy − accuracy by chance) / (1 − accuracy by chance)",
        meaning="Agreement between flags and the truth, beyond what chance would give.",
        bounds=(-1, 1),
        style="number",
    ),
    "f_beta": TableMetric(
        compute=lambda c, m: formulas.compute_f_score(c, m.beta),
        interval=lambda c, m: table_intervals.compute_f_score_interval(c, m.beta, m.level),
        needs=require_bases(Base.POSITIVE_OR_FLAGGED),
        base=Base.POSITIVE_OR_FLAGGED,
        parts=lambda c, m: ((1 + m.beta**2) * c.tp, m.beta**2 * c.fn + c.fp),
        label="F-beta",
        formula="(1 + β²)·TP / ((1 + β²)·TP + β²·FN + FP)",
        meaning="Like F1, with recall counting β times as much as precision.",
    ),
    "lr_positive": define_ratio(
        formulas.compute_lr_positive,
        formulas.compute_lr_positive_log_variance,
        needs=CLASSES | require_bases(Base.FLAGGED) | {reasons.NO_FALSE_ALARMS: attrgetter("fp")},
        label="LR+",
        also_called="positive likelihood ratio",
        formula="recall / (1 − specificity)",
        meaning="How many times a flag multiplies the odds of being positive.",
    ),
    "lr_negative": define_ratio(
        formulas.compute_lr_negative,
        formulas.compute_lr_negative_log_variance,
        needs=CLASSES
        | require_bases(Base.CLEARED)
        | {reasons.NONE_CORRECTLY_CLEARED: attrgetter("tn")},
        label="LR−",
        also_called="negative likelihood ratio",
        formula="(1 − recall) / specificity",
        meaning="What being cleared multiplies the odds of being positive by.",
        better="lower",
    ),
    "dor": define_ratio(
        formulas.compute_odds_ratio,
        formulas.compute_odds_ratio_log_variance,
        needs=MARGINS
        | {reasons.NO_FALSE_ALARMS: attrgetter("fp"), reasons.NO_MISSES: attrgetter("fn")},
        label="Diagnostic odds ratio",
        also_called="DOR",
        formula="(TP·TN) / (FP·FN)",
        meaning="The odds of a flag for a positive, over the odds of a flag for a negative.",
    ),
    "lift": define_ratio(
        formulas.compute_lift,
        formulas.compute_lift_log_variance,
        needs=require_bases(Base.POSITIVES, Base.FLAGGED),
        label="Lift",
        formula="precision / prevalence",
        meaning="How many times more positives the flags hold than a random pick of the same size.",
    ),
}
