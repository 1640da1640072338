"""The tree of commands."""

from collections.abc import Callable
from functools import cache
from typing import Annotated

import typer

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

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(config.init)
app.command()(adapter.adapter)
app.command()(uninstall.uninstall)
app.command()(doctor.doctor)
app.command()(restore.restore)
app.command()(config.explain)
app.command()(telemetry.log)
app.command()(telemetry.gain)
app.command()(gates.graph)
app.command()(gates.risk)
app.command()(ci.publish)
app.command()(mcp.mcp)
app.add_typer(gates.rules_app, name="rules")
app.add_typer(gates.import_app, name="import")
app.add_typer(verify.app, name="verify")
app.add_typer(ci.app, name="ci")
app.add_typer(covenant.app, name="covenant")
app.add_typer(config.app, name="config")
app.add_typer(ledger.app, name="ledger")
app.add_typer(habits.app, name="habits")
app.add_typer(memory.app, name="memory")


@app.command(add_help_option=False, context_settings=covenant.OWN_FLAGS)
def docs(context: typer.Context) -> None:
    """Read or search the manual, offline."""
    from polydeukes.cli import docs

    raise typer.Exit(docs.run(context.args))


@app.command(add_help_option=False, context_settings=covenant.OWN_FLAGS)
def hook(context: typer.Context) -> None:
    """Answer an agent host's event."""
    from polydeukes.cli import hook

    raise typer.Exit(hook.run(context.args))


@app.command(add_help_option=False, context_settings=covenant.OWN_FLAGS)
def githook(context: typer.Context) -> None:
    """Install git's hooks, or answer one."""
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
