"""Assemble the tree of commands."""

from collections.abc import Callable
from functools import cache
from typing import Annotated

import typer
from typer.core import TyperGroup

import polydeukes
from polydeukes.cli import (
    adapter,
    ci,
    config,
    covenant,
    doctor,
    gates,
    habits,
    interrupts,
    ledger,
    mcp,
    memory,
    output,
    restore,
    telemetry,
    uninstall,
    verify,
)

_JOBS = {
    "Set up": ("init", "adapter", "doctor", "config", "import", "uninstall"),
    "Verify changes": ("verify", "ledger", "publish", "ci"),
    "Rules and gates": ("explain", "covenant", "rules", "risk", "graph", "habits", "restore"),
    "Look things up": ("docs", "memory", "log", "gain"),
    "Run by other programs": ("hook", "githook", "mcp"),
}
"""The panels of `pdks --help`, each with its commands in order."""
_PANEL_OF = {name: job for job, names in _JOBS.items() for name in names}


class _ByJob(TyperGroup):
    def list_commands(self, ctx: object) -> list[str]:
        return sorted(self.commands, key=list(_PANEL_OF).index)


app = typer.Typer(cls=_ByJob, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
_COMMANDS: tuple[Callable[..., None], ...] = (
    *(config.init, adapter.adapter, doctor.doctor, uninstall.uninstall, ci.publish, config.explain),
    *(gates.risk, gates.graph, restore.restore, telemetry.log, telemetry.gain, mcp.mcp),
)
_GROUPS = {
    "config": config.app,
    "import": gates.import_app,
    "verify": verify.app,
    "ledger": ledger.app,
    "ci": ci.app,
    "covenant": covenant.app,
    "rules": gates.rules_app,
    "habits": habits.app,
    "memory": memory.app,
}
for _command in _COMMANDS:
    app.command(rich_help_panel=_PANEL_OF[_command.__name__])(_command)
for _name, _group in _GROUPS.items():
    app.add_typer(_group, name=_name, rich_help_panel=_PANEL_OF[_name])


@app.command(add_help_option=False, context_settings=covenant.OWN_FLAGS, rich_help_panel=_PANEL_OF["docs"])
def docs(context: typer.Context) -> None:
    """Read or search the manual, offline."""
    from polydeukes.cli import docs

    raise typer.Exit(docs.run(context.args))


@app.command(add_help_option=False, context_settings=covenant.OWN_FLAGS, rich_help_panel=_PANEL_OF["hook"])
def hook(context: typer.Context) -> None:
    """Handle one event of a coding agent. Its hooks run this."""
    from polydeukes.cli import hook

    raise typer.Exit(hook.run(context.args))


@app.command(add_help_option=False, context_settings=covenant.OWN_FLAGS, rich_help_panel=_PANEL_OF["githook"])
def githook(context: typer.Context) -> None:
    """Install git's hooks, or handle one of their events."""
    from polydeukes.cli import githook

    raise typer.Exit(githook.run(context.args))


def _print_version(asked: bool) -> None:
    if asked:
        output.show(f"pdks {polydeukes.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Evidence for work with coding agents: proofs, rules and precedent."""


@cache
def _tree() -> Callable[..., object]:
    return typer.main.get_command(app)


def run() -> int:
    with interrupts.obeyed():
        _tree()(prog_name="pdks")
    return 0
