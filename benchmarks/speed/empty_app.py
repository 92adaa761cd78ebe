"""The peer for startup: the least that a Streamlit app with a slider can do."""

import streamlit as st

st.title("Empty")
st.slider("Threshold", 0.0, 1.0, 0.5)
