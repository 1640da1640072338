"""Define `pdks init`, `pdks explain` and `pdks config`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pdks_core.errors import PdksError
from pdks_core.git.repository import GitError, Repository, fields
from pdks_core.text import counted
from polydeukes.cli import output
from polydeukes.cli.adapter import AdapterAction, adapter
from polydeukes.config.discovery import InvalidConfigError, project_root

if TYPE_CHECKING:
    from pdks_core.sections import Problem

app = typer.Typer(help="Check the config, or print its JSON Schema.", no_args_is_help=True)


def init(
    host: Annotated[
        str | None, Argument(metavar="[HOST]", help="Also do as `pdks adapter HOST init`.")
    ] = None,
    flow: Annotated[
        bool, Option("--flow", help="Also add gates for the project's language, and skills.")
    ] = False,
) -> None:
    """Write a starter config in this folder, and install its git hooks. A second run changes nothing."""
    from polydeukes.setup.flow import MERGE_RULES, SKILLS, flow_sections, remarks
    from polydeukes.setup.model_offer import offer_model
    from polydeukes.setup.scaffold import initialise

    if host:
        adapter(host, AdapterAction.INIT)
        if not flow:
            return
    root = Path(project_root(os.getcwd())) if host else Path.cwd()
    comment = "Gates. `pdks docs flow` explains them, and `pdks graph` draws them."
    if flow:
        repository = Repository.discover(root)
        said = [*initialise(root, flow_sections(root), comment, SKILLS, MERGE_RULES), *remarks(repository)]
    else:
        said = initialise(root)
    output.show("\n".join(said))
    for line in offer_model(root):
        output.show(line)


def explain() -> None:
    """List the rules that apply to tool calls, commits and branches."""
    from polydeukes.checking.explaining import explain
    from polydeukes.config.loading import load
    from polydeukes.setup.flow import TESTS, remarks

    lines = list(explain(load(project_root(os.getcwd()))))
    if any(TESTS in line for line in lines):
        with suppress(GitError):
            lines += ["", *remarks(Repository.discover(Path.cwd()))]
    output.show("\n".join(lines))


@app.command()
def check(
    file: Annotated[Path | None, Argument(help="Default: the project's config.")] = None,
    layer: Annotated[
        str | None, Option("--config-layer", metavar="PATH", help="Add this file's rules.")
    ] = None,
) -> None:
    """Validate the config and run its rules' examples. Exits 1 on any problem."""
    from pdks_covenant.declarations.advice import warnings
    from pdks_covenant.declarations.examples import failed_examples
    from polydeukes.config import loading
    from polydeukes.review.project_rules import rules_on_disk

    root = project_root(os.getcwd())
    try:
        loaded = loading.load_file(file, layer) if file else loading.load(root, layer)
    except InvalidConfigError as error:
        output.tell(str(error))
        raise typer.Exit(1) from None
    config, policy = loaded.config, loaded.policy
    patterns = {"exclude": config.verify.exclude, "untested": config.verify.untested}
    names_files = config.protected_paths or config.guardrails.protected_files or any(patterns.values())
    paths = _project_files(root) if names_files else []
    for warning in (*warnings(config, paths), *_unmatched(patterns, paths)):
        output.tell(f"warning: {loaded.describe(warning)}")
    failures, rules = list(map(loaded.describe, failed_examples(config, policy))), []
    try:
        rules = rules_on_disk(root, config.rules.path)
    except PdksError as error:
        failures.append(str(error))
    if failures:
        output.tell("\n".join(failures))
        raise typer.Exit(1)
    examples = sum(len(entry.examples.breaks + entry.examples.holds) for _, _, entry in config.entries)
    counts = (len(policy.rules), "rule"), (len(policy.drafts), "draft"), (examples, "example")
    gates = sum(map(len, policy.gates["events"].values()))
    more = [counted(gates, "gate")] if gates else []
    if rules:
        more.append(f"{counted(len(rules), 'rule')} in {config.rules.path}")
    output.show(f"ok: {loaded.source.name}, " + ", ".join([*(counted(*each) for each in counts), *more]))


@app.command()
def schema() -> None:
    """Print the config's JSON Schema, for an editor."""
    from polydeukes.config.schema import json_schema

    output.show_json(json_schema())


def _unmatched(patterns: dict[str, list[str]], paths: list[str]) -> Iterator["Problem"]:
    """Warn of each pattern under these keys of `verify` that matches no file."""
    from pdks_core.globs import path_matcher

    for key, listed in patterns.items():
        for index, pattern in enumerate(listed):
            if not any(map(path_matcher([pattern]), paths)):
                fix = "Write it from the project's root, with `/` between folders and no `!`."
                yield ("verify", key, index), f"`{pattern}` matches no file. {fix}"


def _project_files(root: str) -> list[str]:
    try:
        repository = Repository.discover(Path(root))
    except GitError:
        return [path.relative_to(root).as_posix() for path in Path(root).glob("**/*")]
    listed = fields(repository.run("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    prefix = f"{Path(root).resolve().relative_to(repository.root).as_posix()}/".removeprefix("./")
    return [path.removeprefix(prefix) for path in listed if path.startswith(prefix)]
