"""The only use of Streamlit's private Python interfaces. The app works if they change."""

from contextlib import suppress
from importlib import import_module
from typing import Any


def release_upload(file: Any) -> None:
    """Free Streamlit's copy of an uploaded `file`, which otherwise lasts until the session ends."""
    with suppress(ImportError, AttributeError, TypeError):
        context = import_module("streamlit.runtime.scriptrunner").get_script_run_ctx()
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


def skip_repl_check() -> None:
    """Keep the first element from calling `inspect.stack`, which reads every loaded module."""
    with suppress(ImportError):
        vars(import_module("streamlit.delta_generator"))["_use_warning_has_been_displayed"] = True


def skip_component_scan() -> None:
    """Keep Streamlit from searching every installed package for components. Ours are inline."""
    with suppress(ImportError):
        scanner = import_module("streamlit.components.v2.manifest_scanner")
        vars(scanner)["scan_component_manifests"] = list


def is_widget_mounted(key: str) -> bool:
    """Return whether the browser's request for this run had a value for the widget `key`."""
    with suppress(ImportError, AttributeError, TypeError):
        state = import_module("streamlit.runtime.state").get_session_state()._state
        return state._get_widget_id(key) in state._new_widget_state.states
    return True
