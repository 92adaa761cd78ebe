"""The `evaluate` and `report` commands."""

import sys
from argparse import Namespace
from dataclasses import replace
from typing import Any

from ..api import files, values
from ..api.query import QUERY_OPTIONS, parse_query_options
from ..api.result import Result, get_export_kind, list_input_paths
from ..errors import InputError
from ..render import console, records
from ..render.markdown import render_markdown
from ..render.spreadsheet import to_csv
from ..render.terminal import render_terminal
from ..terminology import set_terms
from ..views.blocks import Table
from ..views.registry import describe_views, get_export_data
from ..views.registry.data import describe_selection, format_notice
from ..views.registry.requirements import format_requirement, has_passed
from ..views.registry.threshold import describe_threshold
from ..views.serialization import to_json_value
from ..views.view import Query
lazy from ..views.elements import vega
lazy from ..views.report import privacy

EXIT_NOT_MET = 1


def run_evaluate(arguments: Namespace, options: dict[str, Any]) -> int:
    # Parsed before loading, so that an invalid option fails at once.
    extras = parse_query_options({name: getattr(arguments, name) for name in QUERY_OPTIONS})
    result = _load_result(arguments, options, [arguments.output], arguments.test_on)
    set_terms(result.analysis.settings.terms)
    with console.show_progress("Analysing"):
        query = result.build_query(**extras)
        if arguments.cases:
            content = _render_cases(result, arguments)
        else:
            content = _render_query(query, arguments.format)

    if arguments.save_analysis:
        result.save(arguments.save_analysis)
    if arguments.output:
        files.write_file(arguments.output, content)
    else:
        # The byte order mark that Excel needs would break the next program in a pipe.
        content = content.removeprefix("\ufeff")
        console.write_text(content, sys.stdout, as_file=arguments.format != "table")
    if arguments.output or arguments.cases or arguments.format in ("json", "csv"):
        for notice in result.notices:
            if notice.warning:
                console.print_message(format_notice(notice))
    for requirement in query.requirements:
        if not requirement.holds:
            console.print_message(format_requirement(requirement))
    return 0 if has_passed(query) else EXIT_NOT_MET


def run_report(arguments: Namespace, options: dict[str, Any]) -> int:
    kinds = {path: get_export_kind(path, present=arguments.present) for path in arguments.output}
    # Only Word's PNG figures take long enough to repay the start of a second process.
    if "Word report" in kinds.values():
        vega.start_renderer(vega.MAX_PROCESS_COUNT)
    elif arguments.present or "report" in kinds.values():
        vega.start_renderer()
    result = _load_result(arguments, options, arguments.output)
    set_terms(result.analysis.settings.terms)
    for path, kind in kinds.items():
        with console.show_progress(f"Writing the {kind}"):
            result.export(path, present=arguments.present)
    if arguments.save_analysis:
        result.save(arguments.save_analysis)
    analysis = result.analysis
    blocks = [*describe_selection(analysis.dataset.selection, result.notices)]
    blocks += map(describe_threshold, analysis.get_model_analyses().values())
    if analysis.settings.report.full_detail:
        blocks.append("Full detail: nothing is withheld. Share this only if the data is public.")
    if arguments.present and (data := get_export_data(analysis)).current.counts is None:
        blocks.append(f"The presentation has no figures. {privacy.describe_withheld_counts(data)}")
    blocks += [f"Wrote the {kind} to {path}" for path, kind in kinds.items()]
    console.write_text(render_terminal(blocks), sys.stdout)
    return EXIT_NOT_MET if result.goal_is_impossible else 0


def _load_result(
    arguments: Namespace, options: dict[str, Any], outputs: list[str | None], *more_inputs: Any
) -> Result:
    """Check the output paths, so that an invalid one fails before a long load, and then load."""
    protected = [*list_input_paths(arguments.files, options), *more_inputs]
    if "-" in arguments.files:
        protected.append(sys.stdin)
    # A saved analysis may replace the one that it started from, but nothing else may.
    if arguments.save_analysis:
        files.check_target(arguments.save_analysis, protected)
    protected += [options.get("analysis"), arguments.save_analysis]
    for path in filter(None, outputs):
        files.check_target(path, protected)
    sources = console.read_sources(arguments.files)
    with console.show_progress() as progress:
        return Result.from_sources(sources, options, progress)


def _render_query(query: Query, output_format: str) -> str:
    if output_format == "table":
        return render_terminal(describe_views(query))
    if output_format == "markdown":
        return render_markdown(describe_views(replace(query, is_wide=True)))
    render = records.render_json if output_format == "json" else records.render_csv
    return render(records.build_document(query))


def _render_cases(result: Result, arguments: Namespace) -> str:
    limit = None if arguments.most is None else values.parse_integer("most", arguments.most)
    if limit is not None and limit < 1:
        raise InputError(f"--most must be at least 1, not {limit}.")
    rows = result.cases(arguments.cases, "nearest" if arguments.nearest else "confident", limit)
    rows = rows.reset_index(allow_duplicates=True)
    if arguments.format == "csv":
        return to_csv(rows).decode()
    if arguments.format == "json":
        return records.render_json(to_json_value(rows.to_dict("records")))
    render = render_terminal if arguments.format == "table" else render_markdown
    return render([Table.from_frame(rows, wrap=False)])
