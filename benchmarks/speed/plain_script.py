"""The peer for the commands: the demo's models in scikit-learn, with no intervals or groups."""

import pandas as pd
from sklearn import metrics

frame = pd.read_csv("data/nhanes_diabetes.csv")
y = frame["Diabetes"] == "Yes"
frame["Age and BMI rule"] = (frame["Age and BMI rule"] == "Yes").astype(float)

for model in ("Logistic model", "Boosted model", "Age and BMI rule"):
    scores = frame[model]
    flagged = scores >= 0.2
    (tn, fp), (fn, tp) = matrix = metrics.confusion_matrix(y, flagged)
    values = {
        "accuracy": metrics.accuracy_score(y, flagged),
        "precision": metrics.precision_score(y, flagged),
        "recall": metrics.recall_score(y, flagged),
        "specificity": tn / (tn + fp),
        "npv": tn / (tn + fn),
        "f1": metrics.f1_score(y, flagged),
        "mcc": metrics.matthews_corrcoef(y, flagged),
        "auroc": metrics.roc_auc_score(y, scores),
        "average_precision": metrics.average_precision_score(y, scores),
    }
    print(model, matrix, pd.Series(values), sep="\n")
