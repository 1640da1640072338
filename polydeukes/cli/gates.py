"""Define `pdks graph`, `risk`, `rules check` and `import polix`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pdks_core.errors import PdksError
from pdks_core.text import counted
from polydeukes.cli import output
from polydeukes.cli.output import AsJson
from polydeukes.config.discovery import LARGEST, find_name, project_root

if TYPE_CHECKING:
    from polydeukes.config.loading import Loaded

rules_app = typer.Typer(help="Check the rules in ai/rules/.", no_args_is_help=True)
import_app = typer.Typer(help="Import another tool's config.", no_args_is_help=True)


def graph() -> None:
    """Draw the agent's gates as a Mermaid flowchart."""
    from polydeukes.checking.gate_descriptions import mermaid
    from polydeukes.config.loading import load_unchecked

    output.show(mermaid(load_unchecked(project_root(os.getcwd()))))


def risk(
    changed: Annotated[list[str] | None, Option(metavar="GLOB", help="Only these files. Repeatable.")] = None,
    commit: Annotated[str | None, Option(metavar="REF", help="Measure this commit instead.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure the uncommitted change as gates do: its lines, its files and its risk score."""
    from pdks_core.git.repository import Repository
    from pdks_core.git.revisions import require_commit
    from pdks_covenant.gates.config.patterns import glob_regex
    from pdks_covenant.gates.matching import matching
    from pdks_covenant.gates.risk import measures, risk_of, weight_of
    from polydeukes.gates.project_facts import ProjectFacts
    from polydeukes.project.places import Project

    root, loaded = _project()
    repository, weights = Repository.discover(Path(root)), loaded.policy.gates["weights"]
    worktree, scope = (
        ProjectFacts(Project(root), loaded.policy).worktree,
        list(map(glob_regex, changed or ())),
    )
    lines = (
        worktree.lines_of_commit(require_commit(repository, commit)) if commit else worktree.changed_lines()
    )
    totals, risks = (
        measures(lines, scope, weights),
        {it: risk_of(it, lines[it], weights) for it in matching(scope, lines)},
    )
    files = [
        {
            "path": path,
            "lines": lines[path],
            "weight": weight_of(path, weights),
            "share": risks[path] / (sum(risks.values()) or 1),
        }
        for path in sorted(risks, key=lambda path: (-risks[path], path))
    ]
    if as_json:
        return output.show_json({**totals, "files": files})
    rows = [[str(it["lines"]), f"{it['weight']:g}", f"{it['share']:.0%}", str(it["path"])] for it in files]
    table = [output.columns([["lines", "weight", "share", "file"], *rows])] if rows else []
    return output.show("\n".join([*(f"{name}: {value}" for name, value in totals.items()), *table]))


@rules_app.command()
def check(
    changed: Annotated[
        bool, Option("--changed", help="Only the rules that the branch's changes touch.")
    ] = False,
    base: Annotated[str | None, Option(metavar="BRANCH", help="Default: the config's base_branch.")] = None,
) -> None:
    """Run the rules' checks. Exits 1 if one fails, or a rule is invalid."""
    from pdks_core.redaction import Redactor
    from pdks_covenant.gates.rule_checks import check_rules
    from pdks_covenant.gates.rule_files import in_scope
    from polydeukes.review.project_rules import changed_on_branch, rules_on_disk

    root, loaded = _project()
    try:
        rules = rules_on_disk(root, loaded.config.rules.path)
        paths = (
            changed_on_branch(root, [base] if base else loaded.config.base_branch)
            if changed or base
            else None
        )
    except PdksError as error:
        output.tell(str(error))
        raise typer.Exit(1) from None
    checked = [rule for rule in in_scope(rules, paths) if rule["check"] and paths != []]
    failures = check_rules(checked, loaded.policy.gates["rule_runners"], root)
    summary = f"{counted(len(checked), 'check')}, {counted(len(failures), 'failure')}"
    output.show(Redactor(os.environ)("\n\n".join([*failures, summary])))
    raise typer.Exit(1 if failures else 0)


@import_app.command()
def polix(file: Annotated[Path | None, Argument(help="Default: polix.yaml.")] = None) -> None:
    """Add a polix.yaml's gates to the config, which is made if there is none."""
    from pdks_core.yaml12 import Document, parse_yaml
    from polydeukes.config.loading import check_document
    from polydeukes.setup.polix import convert
    from polydeukes.setup.scaffold import initialise
    from polydeukes.user_files import read_user_file

    root = Path(project_root(os.getcwd()))
    path = file or root / "polix.yaml"
    document = parse_yaml(read_user_file(path, "Polix config", LARGEST), str(path))
    sections, notes = convert(document.data)
    check_document(Document(sections, document.lines), path.name)
    output.show("\n".join([*initialise(root, sections, f"Imported from {path.name}."), *notes]))


def _project() -> tuple[str, "Loaded"]:
    from polydeukes.config.loading import load, parse

    root = os.path.realpath(project_root(os.getcwd()))
    return root, load(root) if find_name(root) else parse("{}", "")
