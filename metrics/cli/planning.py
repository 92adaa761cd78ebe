"""The `plan` command."""

import sys
from argparse import Namespace
from typing import Any

from ..api.planning import ReviewPlan
from ..render import console
from ..render.markdown import render_markdown
from ..render.records import render_json
from ..render.terminal import render_terminal
from ..views.registry.data import format_notice


def run_plan(arguments: Namespace, options: dict[str, Any]) -> int:
    goals = {name: getattr(arguments, name) for name in ("budget", "width", "auroc", "keep")}
    with console.show_progress() as progress:
        sources = console.read_sources(arguments.files)
        plan = ReviewPlan.from_sources(sources, options | goals, progress)
    with console.show_progress("Planning"):
        if arguments.output:
            plan.export(arguments.output)
        if arguments.format == "json":
            content = render_json(plan.to_dict())
        else:
            render = render_terminal if arguments.format == "table" else render_markdown
            content = render(plan.build_blocks())
    console.write_text(content, sys.stdout, as_file=arguments.format != "table")
    for notice in plan.notices:
        console.print_message(format_notice(notice))
    if arguments.output:
        console.print_message(f"Wrote the review list to {arguments.output}")
    return 0
