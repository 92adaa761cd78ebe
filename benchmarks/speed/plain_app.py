"""The peer for the pages: a slider that recomputes with scikit-learn, and gives no intervals."""

import sys

import pandas as pd
import streamlit as st
from sklearn import metrics

frame = st.cache_resource(pd.read_parquet)(sys.argv[1])
y, scores = frame["outcome"].to_numpy(), frame["score"].to_numpy()

st.title("Plain")
flagged = scores >= st.slider("Threshold", 0.0, 1.0, 0.5, 0.001)
(tn, fp), (fn, tp) = matrix = metrics.confusion_matrix(y, flagged)
st.table(matrix)
st.metric("recall", f"{tp / (tp + fn):.3f}")
st.metric("specificity", f"{tn / (tn + fp):.3f}")
st.metric("average_precision", f"{metrics.average_precision_score(y, scores):.3f}")
precision, recall, _ = metrics.precision_recall_curve(y, scores)
curve = pd.DataFrame({"recall": recall, "precision": precision})
st.line_chart(curve[:: len(curve) // 1000 + 1], x="recall", y="precision")
