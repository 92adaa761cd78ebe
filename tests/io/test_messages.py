import copy
import pickle

import pytest

from metrics import InputError
from metrics.io import prepare, read_table
from metrics.views.elements.text import escape_widget_text, format_message


def raise_error(content):
    with pytest.raises(InputError) as caught:
        prepare(read_table(content))
    return caught.value


def test_option_is_named_on_the_command_line_and_omitted_in_the_app():
    error = raise_error(b"outcome,score\n1,0.9\n0,0.2\n1,oops\n")

    assert str(error).endswith("leave those rows out (--skip-unreadable).")
    assert format_message(str(error)).endswith(escape_widget_text("leave those rows out."))


def test_cell_that_looks_like_an_option_stays_in_the_message():
    error = raise_error(b"outcome,score\n1,0.9\n0,0.2\n1,see (--notes)\n")

    assert '"see (--notes)"' in error.message.omit_hints()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda error: pickle.loads(pickle.dumps(error))])
def test_copied_error_keeps_both_wordings(clone):
    error = raise_error(b"outcome,score\n1,0.9\n0,0.2\n1,oops\n")

    cloned = clone(error)

    assert str(cloned) == str(error)
    assert cloned.message.omit_hints() == error.message.omit_hints() != str(error)
