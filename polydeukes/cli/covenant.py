"""Define `pdks covenant`."""

import os
from collections.abc import Iterator
from typing import Annotated, Any

import typer
from typer import Option

from pdks_core.files import bundled_folder
from pdks_core.text import counted, one_line
from polydeukes.cli import output
from polydeukes.cli.output import AsJson
from polydeukes.config.discovery import project_root

app = typer.Typer(help="Judge changes and tool calls by the project's rules.", no_args_is_help=True)

OWN_FLAGS = {"allow_extra_args": True, "ignore_unknown_options": True}
_COMMITS_SHOWN = 5


@app.command(add_help_option=False, context_settings=OWN_FLAGS)
def check(context: typer.Context) -> None:
    """Judge tool calls, a diff, the index or a branch."""
    from polydeukes.cli import check

    raise typer.Exit(check.run(context.args))


@app.command()
def backtest(
    commits: Annotated[
        int, Option("--commits", "-n", metavar="N", min=1, max=100_000, help="How many commits.")
    ] = 50,
    rule: Annotated[list[str] | None, Option(metavar="ID", help="Only this rule. Repeatable.")] = None,
    head: Annotated[str, Option(metavar="REF", help="Count back from here.")] = "HEAD",
    layer: Annotated[
        str | None, Option("--config-layer", metavar="PATH", help="Add this file's rules.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Judge the last commits by today's rules, and show what each rule would have stopped."""
    from polydeukes.checking.backtest import backtest
    from polydeukes.config.loading import load

    root = project_root(os.getcwd())
    result = backtest(root, load(root, layer).policy, commits, head, rule or ())
    if as_json:
        output.show_json(result)
    else:
        output.show("\n".join(_backtest_lines(result, most=None if rule else _COMMITS_SHOWN)))


@app.command()
def schema() -> None:
    """Print the JSON Schema of the input IR."""
    output.show((bundled_folder("docs") / "input.schema.json").read_text(encoding="utf-8").rstrip())


def _backtest_lines(result: dict[str, Any], most: int | None) -> Iterator[str]:
    for rule in result["rules"]:
        stopped = rule["stopped"]
        share = f"{len(stopped)} of {counted(result['commits'], 'commit')}"
        yield f"{rule['rule']} ({rule['enforce']}): would have stopped {share}; {rule['judged']} in its scope"
        for each in stopped[:most]:
            yield f"  {each['commit'][:8]} {one_line(each['subject'], 80)}"
            said = [
                f"{it['path']}{':' + str(it['line']) if it['line'] else ''}: {it['message']}"
                for it in each["breaks"]
            ]
            said += [it["reason"] for it in each["unjudged"]]
            yield f"    {one_line(said[0])}" + (f" (+{len(said) - 1})" if len(said) > 1 else "")
        if most and len(stopped) > most:
            yield f"  and {len(stopped) - most} more: see them with --rule {rule['rule']}"
    if result["sessionOnly"]:
        yield f"Not tested, as a commit has no session: {', '.join(result['sessionOnly'])}"
    yield from result["notes"]
