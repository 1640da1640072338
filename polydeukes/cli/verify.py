"""`pdks verify`. Each command imports what it needs, so that the others start fast."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pdks_core.errors import PdksError
from pdks_core.git.repository import Repository
from pdks_core.snapshot import Selection
from pdks_core.text import one_line
from polydeukes.cli import output
from polydeukes.cli.reporting import FormatName, Outlet, OutputFile, ShowAll

if TYPE_CHECKING:
    from polydeukes.review.run import VerifyOptions

app = typer.Typer()

FindingId = Annotated[str, Argument(metavar="FINDING", help="An id such as F-1a2b3c4d, or its start.")]
ConfigFile = Annotated[
    Path | None, Option("--config", metavar="FILE", help="Use this config instead of base's.")
]
Unsandboxed = Annotated[
    bool, Option("--allow-unsandboxed", help="Run proofs even where there is no sandbox.")
]


class Bar(StrEnum):
    """The values of `--fail-on`."""

    proven = "proven"
    upheld = "upheld"
    changed = "changed"
    open = "open"


@app.callback(invoke_without_command=True)
def verify(
    context: typer.Context,
    base: Annotated[
        str | None,
        Option(metavar="REF", help="Compare with this, or verify a range A..B. Default: the default branch."),
    ] = None,
    head: Annotated[
        str | None, Option(metavar="REF", help="Verify this commit instead of the working tree.")
    ] = None,
    staged: Annotated[bool, Option("--staged", help="Verify what is staged, against HEAD.")] = False,
    intent: Annotated[
        str | None, Option(metavar="TEXT", help="What the change is for. Default: its commit messages.")
    ] = None,
    same_behaviour: Annotated[
        bool,
        Option(
            "--same-behaviour", help="Promise that behaviour stays the same, so that any difference blocks."
        ),
    ] = False,
    config: ConfigFile = None,
    claims: Annotated[
        Path | None, Option(metavar="FILE", help="Put these findings (JSON or SARIF) on trial.")
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A proposer: auto takes what you have; or claude-code, anthropic:ID, ... Repeatable.",
        ),
    ] = None,
    adversary: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="An adversary. Default: a proposer's model, in a fresh context."),
    ] = None,
    no_model: Annotated[
        bool, Option("--no-model", help="Send code to no model, whatever is configured.")
    ] = False,
    fail_on: Annotated[Bar | None, Option(help="The weakest status that blocks. Default: proven.")] = None,
    report_format: FormatName = None,
    output_file: OutputFile = None,
    show_all: ShowAll = False,
    shard: Annotated[
        str | None, Option(metavar="K/N", help="Do one of N slices of the work, for `verify merge`.")
    ] = None,
    in_ci: Annotated[
        bool, Option("--ci", help="Verify the pull request of this CI run, after `pdks ci prepare`.")
    ] = False,
    token_budget: Annotated[
        int | None, Option(metavar="N", min=1, help="Stop calling models after N tokens.")
    ] = None,
    budget: Annotated[
        int | None,
        Option(metavar="SECONDS", min=0, max=86_400, help="The probes' time beyond the suite. Default: 60."),
    ] = None,
    allow_unsandboxed: Unsandboxed = False,
    no_cache: Annotated[
        bool, Option("--no-cache", help="Run every test and ask every model afresh.")
    ] = False,
    afresh: Annotated[
        bool, Option("--afresh", help="Review as if this branch had not been refuted before.")
    ] = False,
) -> None:
    """Attack a change, try every claim in a sandbox, and write the verdict to the ledger.

    Exits 0 if attested, 1 if refuted, 2 if inconclusive.
    """
    if context.invoked_subcommand:
        return
    from polydeukes.review.run import VerifyOptions

    if shard is not None and report_format not in (None, "json"):
        raise PdksError("A shard's report is JSON.", "Give --format to `pdks verify merge` instead.")
    if in_ci and (base or head or staged):
        raise PdksError("--ci takes base and head from the event.", "Leave out --base, --head and --staged.")
    outlet = Outlet(report_format or ("text" if shard is None else "json"), output_file, show_all)
    options = VerifyOptions(
        selection=Selection(base, head, staged),
        intent=intent,
        same_behaviour=same_behaviour,
        config=config,
        claims=claims,
        models=model or (),
        adversaries=adversary or (),
        no_model=no_model,
        fail_on=fail_on.value if fail_on else None,
        token_budget=token_budget,
        budget=budget,
        allow_unsandboxed=allow_unsandboxed,
        use_cache=not no_cache,
        afresh=afresh,
    )
    raise typer.Exit((_in_ci if in_ci else _run)(options, shard, outlet))


def _run(options: "VerifyOptions", shard: str | None, outlet: Outlet) -> int:
    from polydeukes.gates.foreseen import repository_here
    from polydeukes.review.run import run_verify

    repository = repository_here()
    with output.live_progress() as progress:
        if shard is None:
            verdict, part = run_verify(repository, options, progress), None
        else:
            from polydeukes.review.shards import run_shard

            verdict, part = run_shard(repository, options, shard, progress)
    return outlet.deliver(verdict, part)


def _in_ci(options: "VerifyOptions", shard: str | None, outlet: Outlet) -> int:
    """Run the review as a step of CI, and return the exit status.

    Whatever goes wrong, the next step gets a verdict that names the cause.
    """
    from pdks_verify.verdict import unjudged
    from polydeukes.ci import service_hosts
    from polydeukes.ci.steps import options_for_event
    from polydeukes.failures import explain

    try:
        options = options_for_event(Repository.discover(Path.cwd()), options)
        with service_hosts.on_loopback(os.environ.get(service_hosts.VARIABLE, "")):
            return _run(options, shard, outlet)
    except Exception as error:
        return outlet.deliver(unjudged(explain(error)))


@app.command()
def commit(
    intent: Annotated[str | None, Option(metavar="TEXT", help="What the change is for.")] = None,
) -> None:
    """Verify what is staged, for a commit gate. Exits 0 if the commit may go ahead."""
    from polydeukes.gates.foreseen import repository_here
    from polydeukes.reports import wording
    from polydeukes.review.flow_commands import verify_commit

    verdict, may_commit = verify_commit(repository_here(), intent)
    status = Outlet("text", None, False).deliver(verdict)
    if verdict.open_questions:
        output.tell(wording.how_to_answer(verdict.open_questions))
    raise typer.Exit(0 if may_commit else status or 1)


@app.command("tests")
def run_suite(
    staged: Annotated[bool, Option("--staged", help="Test what is staged, in a copy if need be.")] = False,
) -> None:
    """Run the project's tests in its own environment, outside the sandbox. Exits 1 unless they pass."""
    from polydeukes.gates.foreseen import repository_here
    from polydeukes.review.flow_commands import run_tests

    have_passed, said = run_tests(repository_here(), staged=staged)
    output.show(said)
    raise typer.Exit(0 if have_passed else 1)


@app.command("exec", context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
def execute(argv: Annotated[list[str], Argument(metavar="PROGRAM [ARGUMENT]...")]) -> None:
    """Run a program of the project's own environment, such as its formatter."""
    from polydeukes.review.flow_commands import run_program

    raise typer.Exit(run_program(Repository.discover(Path.cwd()), argv))


@app.command()
def merge(
    shards: Annotated[list[Path], Argument(metavar="SHARD.json...", help="The output of every shard.")],
    report_format: FormatName = None,
    output_file: OutputFile = None,
    show_all: ShowAll = False,
) -> None:
    """Put the shards of one run together, and write the verdict to the ledger."""
    from polydeukes.review.shards import merge_shards

    outlet = Outlet(report_format or "text", output_file, show_all)
    raise typer.Exit(outlet.deliver(merge_shards(shards)))


@app.command()
def report(
    saved: Annotated[Path, Argument(metavar="VERDICT.json", help="The output of --format json.")],
    report_format: FormatName = None,
    output_file: OutputFile = None,
    show_all: ShowAll = False,
) -> None:
    """Render a saved verdict in another form. Exits as that run did."""
    from polydeukes.reports.saved import read_verdict

    outlet = Outlet(report_format or "text", output_file, show_all)
    raise typer.Exit(outlet.deliver(read_verdict(saved)))


@app.command()
def fix(
    finding: FindingId,
    no_save: Annotated[bool, Option("--no-save", help="Do not keep the proof as a test.")] = False,
    config: ConfigFile = None,
    allow_unsandboxed: Unsandboxed = False,
    as_json: output.AsJson = False,
    by_agent: Annotated[bool, Option("--by-agent", hidden=True)] = False,
) -> None:
    """Apply a finding's checked repair to the working tree, and keep its proof as a test."""
    from functools import partial

    from polydeukes.hooks.own_writes import refusals_of_writes
    from polydeukes.review import fixing

    repository = Repository.discover(Path.cwd())
    options = fixing.FixOptions(not no_save, config, allow_unsandboxed)
    refusals = partial(refusals_of_writes, str(repository.root), by_agent=by_agent)
    with output.live_progress() as progress:
        result = fixing.fix(repository, finding, options, refusals, progress)
    if as_json:
        output.show_json(result.data())
    else:
        output.show(result.text())


@app.command()
def replay(
    finding: FindingId,
    save: Annotated[bool, Option("--save", help="Also keep the proof as a test of the project.")] = False,
    save_as: Annotated[Path | None, Option(metavar="FILE", help="Keep it under this name.")] = None,
    config: ConfigFile = None,
    allow_unsandboxed: Unsandboxed = False,
) -> None:
    """Run a finding's proof on the working tree. Exits 1 while it fails, 0 once it passes."""
    from polydeukes.review import follow_up

    repository = Repository.discover(Path.cwd())
    stored = follow_up.StoredProof.find(repository, finding)
    if save or save_as:
        output.tell(f"Saved the proof as {stored.save(save_as)}")
    with output.live_progress() as progress, progress.working(f"Running {stored.proof.command}"):
        result = stored.replay(config, allow_unsandboxed=allow_unsandboxed)
    headline, code = {
        "fails": ("still fails", 1),
        "passes": ("passes now", 0),
        "inconclusive": ("could not be replayed", 2),
    }[result.result]
    output.show(
        f"{stored.finding.id} {headline}: {one_line(stored.finding.title)}\n\n{result.detail}".strip()
    )
    raise typer.Exit(code)


@app.command()
def dismiss(
    finding: FindingId,
    why: Annotated[str, Option(metavar="TEXT", help="The reason, which the ledger keeps.")],
) -> None:
    """Set a finding aside until the code that it points at changes."""
    from polydeukes.review import follow_up

    entry = follow_up.dismiss(Repository.discover(Path.cwd()), finding, why)
    output.show(f"{entry['finding']} is dismissed until its code changes (ledger {entry['id']}).")
    output.tell(f"To keep the reason as a lesson: `pdks memory add --from {entry['finding']}`.")
    output.tell("Run `pdks verify` again for a new verdict.")


@app.command()
def accept(
    finding: FindingId,
    why: Annotated[str, Option(metavar="TEXT", help="Why it is meant, which every report shows.")],
) -> None:
    """Answer a question: this change of behaviour is meant. Prints the trailer that tells CI."""
    from polydeukes.hosts.registry import has_a_hosts_variable
    from polydeukes.review import accepting

    done = accepting.accept(Repository.discover(Path.cwd()), finding, why, by_agent=has_a_hosts_variable())
    output.show(f"{done.summary}\n\n{done.advice}")
