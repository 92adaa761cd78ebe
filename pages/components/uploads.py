"""A file uploader that returns each upload once, and then resets."""

from typing import Any

import streamlit as st

from ..runtime.streamlit_internals import release_upload


def take_upload(label: str, **options: Any) -> Any:
    """Return the result of `st.file_uploader` in the run after an upload, and otherwise None."""
    state, result_key = st.session_state, f"{label}-taken"
    upload_count = state.get("uploads", 0)
    key = f"{label}-{upload_count}"

    # A callback runs before the page, so the next uploader already has its new key.
    def handle_upload() -> None:
        upload = state[result_key] = state[key]
        state.uploads = upload_count + 1
        for file in filter(None, upload if isinstance(upload, list) else [upload]):
            release_upload(file)

    st.file_uploader(label, key=key, on_change=handle_upload, **options)
    return state.pop(result_key, None)
