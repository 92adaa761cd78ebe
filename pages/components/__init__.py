"""The Streamlit glue that pages share: state, controls and the live panel."""
