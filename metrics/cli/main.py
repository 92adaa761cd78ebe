"""The `thresholdlab` command."""

import sys
from collections.abc import Sequence
from contextvars import copy_context

from .. import process
from ..render.console import run_command
from .arguments import parse_arguments
lazy from .commands import run_evaluate, run_report
lazy from .planning import run_plan
lazy from .server import run_server


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status.

    Without `argv`, the process is the command itself: it is tuned, or the server replaces it.
    """

    def dispatch_command() -> int:
        command, arguments, options = parse_arguments(sys.argv[1:] if argv is None else argv)
        if not command:
            return run_server(arguments, options, replace_process=argv is None)
        if argv is None:
            process.reduce_garbage_collection()
            process.defer_unused_modules()
        if command == "plan":
            return run_plan(arguments, options)
        return (run_evaluate if command == "evaluate" else run_report)(arguments, options)

    # The command sets context variables, which must not outlive it.
    return copy_context().run(run_command, dispatch_command)
