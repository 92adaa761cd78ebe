"""The commands and their arguments."""

import argparse
import os
import re
from collections.abc import Sequence
from typing import Any, NoReturn

from ..api.options import DETAILS, GROUPS, OPTIONS, PLAN_OPTIONS, RATES, Option
from ..errors import InputError, format_flag
from ..version import __version__

_PATH_ARGUMENTS = {"files", "output", "analysis", "save_analysis", "test_on", "codecarbon"}
_COLUMN_FLAGS = "--label --positive --score --group --id --threshold"
# By command, the options that --help lists first.
_COMMON_FLAGS = {
    "": f"{_COLUMN_FLAGS} --filter --terms --analysis --demo --port --no-browser",
    "evaluate": f"{_COLUMN_FLAGS} --constraint --filter --terms --require --format --output",
    "report": f"--output {_COLUMN_FLAGS} --constraint --filter --condition --terms --analysis",
    "plan": "--budget --width --output --score --threshold --id --keep --prevalence --filter",
}
_DESCRIPTIONS = {
    "": """Drag a classifier's threshold and watch metrics, intervals and fairness follow.

  thresholdlab [FILE]                        open the app, on demo data or yours
  thresholdlab evaluate FILE                 print the results
  thresholdlab report FILE -o report.html    write a report to pass on
  thresholdlab plan FILE --budget 300        choose the charts to review

Each takes --help. Several files are joined on a row identifier.""",
    "evaluate": """Print metrics with intervals, fairness and paired comparisons.

  thresholdlab evaluate scores.csv --threshold 0.2 --group sex
  thresholdlab evaluate scores.csv --constraint "recall>=95%" --save-analysis q1.json
  thresholdlab evaluate q2.csv --analysis q1.json --require "recall_low>=0.9"

FILE may be - for standard input.
Exit status: 0 done, 1 a requirement is not met or the goal is impossible, 2 bad input.""",
    "plan": """Allocate a chart review over score bands, and write a list that hides the scores.
FILE needs no outcomes. Fill in the list's Outcome column, and open it like any other file.

  thresholdlab plan scores.csv --threshold 0.2 --budget 300 --output review.xlsx""",
    "report": """Write the report (.html or .docx), the model card (.md) or every table (.xlsx),
or the decision rule for an engineer (.sql, .py or .json).
They hold no row, identifier or individual score, unless you add --full-detail.

  thresholdlab report scores.csv --threshold 0.2 --output report.html""",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[:1].upper()}{message[1:]}. See {self.prog} --help.")


class _HelpFormatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=32)

    def _format_args(self, action: argparse.Action, default_metavar: str) -> str:
        if action.nargs == "+":
            return f"{action.metavar}..."
        return super()._format_args(action, default_metavar)


def build_parser(command: str) -> argparse.ArgumentParser:
    """`command` is "evaluate", "report", "plan" or, for the app, empty."""
    parser = _Parser(
        prog=f"thresholdlab {command}".strip(),
        usage=f"%(prog)s {'FILE...' if command else '[FILE...]'} [options]",
        description=_DESCRIPTIONS[command],
        formatter_class=_HelpFormatter,
        allow_abbrev=False,
        add_help=False,
    )
    common_group = parser.add_argument_group("most used")
    parser.add_argument("files", nargs="*", help=argparse.SUPPRESS)
    {
        "": _add_server_arguments,
        "evaluate": _add_evaluate_arguments,
        "report": _add_report_arguments,
        "plan": _add_plan_arguments,
    }[command](parser)
    for title, options in GROUPS.items():
        group = parser.add_argument_group(title)
        for name, option in options.items():
            if command != "plan" or name in PLAN_OPTIONS:
                _add_option(group, name, option)
        if command in ("evaluate", "report") and title == "reading":
            group.add_argument("--save-analysis", metavar="FILE", help="write every setting here")
    add = parser.add_argument_group("about").add_argument
    add("-h", "--help", action="help", help="show this help and exit")
    add("--version", action="version", version=f"thresholdlab {__version__}")
    # argparse has no public way to list an option in another group, or in another order.
    for flag in _COMMON_FLAGS[command].split():
        action: Any = parser._option_string_actions[flag]
        action.container._group_actions.remove(action)
        common_group._group_actions.append(action)
    return parser


def parse_arguments(argv: Sequence[str]) -> tuple[str, argparse.Namespace, dict[str, Any]]:
    """Return the command, its own arguments, and the options that describe the analysis."""
    command = argv[0] if argv and argv[0] in _DESCRIPTIONS else ""
    arguments = build_parser(command).parse_intermixed_args(argv[bool(command) :])
    values = vars(arguments)
    values |= dict.fromkeys(OPTIONS.keys() - values.keys())
    for name, option in OPTIONS.items():
        if option.kind == "columns":
            values[name] = values[name] or values.get(f"{name}_for")
    if not arguments.files and not arguments.demo:
        # In "--score risk scores.csv", argparse parses the file as another score.
        for name in ("show", *(name for name in OPTIONS if OPTIONS[name].kind == "names")):
            names = values.get(name) or []
            while len(names) > 1 and _may_be_file(names[-1]):
                arguments.files.insert(0, names.pop())
    for name in values.keys() - _PATH_ARGUMENTS:
        values[name] = _decode_argument(values[name])
    return command, arguments, {name: values[name] for name in OPTIONS if values[name] is not None}


def _may_be_file(argument: str) -> bool:
    has_extension = re.search(r"\.(csv|tsv|xlsx|jsonl?|parquet|gz)$", argument, re.I) is not None
    return argument == "-" or has_extension or os.path.isfile(argument)  # noqa: PTH113 (Path raises on odd names)


def _decode_argument(value: Any) -> Any:
    """Decode as UTF-8 any bytes that the locale could not decode."""
    if isinstance(value, str):
        return value.encode(errors="surrogateescape").decode(errors="replace")
    return list(map(_decode_argument, value)) if isinstance(value, list) else value


def _add_option(group: Any, name: str, option: Option) -> None:
    flag, help_text = format_flag(name), option.help.replace("%", "%%")
    if option.kind in ("flag", "columns"):
        group.add_argument(flag, action="store_true", default=None, help=help_text)
    if option.kind == "columns":
        group.add_argument(f"{flag}-for", action="append", metavar="COL", help="in one column only")
    elif option.kind == "names":
        group.add_argument(flag, action="extend", nargs="+", metavar=option.shape, help=help_text)
    elif option.kind == "each":
        group.add_argument(flag, action="append", metavar=option.shape, help=help_text)
    elif option.kind != "flag":
        choices = option.choices or None
        group.add_argument(flag, metavar=option.shape or None, choices=choices, help=help_text)


def _add_server_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the app").add_argument
    add("--port", type=int, metavar="N", help="default: 8501, or the next that is free")
    add("--no-browser", action="store_true", help="only print the address")
    add("--host", metavar="ADDRESS", help="share on a network, with no password or encryption")
    add("--allow-host", action="append", metavar="NAME", help="another name that visitors may use")
    add("--base-path", metavar="PATH", help="serve under this URL path, behind a reverse proxy")


def _add_evaluate_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--format", choices=("table", "markdown", "csv", "json"), default="table")
    add("--output", "-o", metavar="FILE", help="write here instead of to the screen")
    require_help = 'exit with 1 unless it holds, as in "recall_low>=0.9" or "auroc>=0.8"'
    add("--require", action="append", metavar="[COL=]RULE", help=require_help)
    show_help = f"add {', '.join(DETAILS)} or all"
    add("--show", action="extend", nargs="+", metavar="PART", help=show_help)
    add("--cases", choices=("tp", "fp", "tn", "fn"), help="list the rows of one cell instead")
    add("--nearest", action="store_true", help="list those nearest the threshold first")
    add("--most", metavar="N", help="list no more cases than this")

    add = parser.add_argument_group("further questions").add_argument
    add("--match", choices=RATES, help="compare models at the same recall or workload")
    add("--what-if", choices=RATES, help="a threshold per group that equalises this")
    add("--test-on", metavar="FILE", help="try the threshold, unchanged, on another file")
    add("--test-filter", action="append", metavar="COL=VALUE", help="or on these rows")
    option_help = "read the test file differently, as in positive=Yes or score=risk"
    add("--test-option", action="append", metavar="NAME=VALUE", help=option_help)
    add("--resamples", metavar="N", help="to test a goal's threshold (default: 1000; 0 for none)")
    add("--margin", metavar="P", help="size a study for this half-width (default: 0.05)")


def _add_plan_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the plan").add_argument
    add("--budget", metavar="N", help="the number of charts to review")
    add("--width", metavar="P", help="or the interval width for recall and precision, as in 0.1")
    add("--auroc", metavar="P", help="as expected, if the scores are not risks (default: 0.85)")
    keep_help = "a column that the reviewer sees; may be repeated (default: the identifiers)"
    add("--keep", action="append", metavar="COL", help=keep_help)
    add("--output", "-o", metavar="FILE", help="write the review list, as .xlsx or .csv")
    add("--format", choices=("table", "markdown", "json"), default="table")


def _add_report_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--output", "-o", action="append", required=True, metavar="FILE", help="may be repeated")
    add("--present", action="store_true", help="write three screens for a projector (.html)")
