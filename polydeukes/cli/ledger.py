"""`pdks ledger`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text
from typer import Argument, Option

from pdks_core.git.repository import Repository
from pdks_core.text import counted, for_terminal, one_line
from polydeukes.cli import output, work
from polydeukes.cli.output import AsJson

if TYPE_CHECKING:
    from polydeukes.ledger.chain import Entry
    from polydeukes.ledger.sharing import Exchange
    from polydeukes.ledger.store import Ledger

RemoteName = Annotated[
    str | None, Argument(metavar="[REMOTE]", help="A remote's name. Default: origin, or the only one.")
]
_MOST_SKIPS_SHOWN = 20
_WAY_OUT = (
    "New entries do not repair this. Restore its folder from a backup, or move ledger.jsonl and ledger.head "
    "away to start a new ledger. `pdks ledger pull` then brings back what was pushed, and lost evidence."
)

app = typer.Typer(
    help="Read, check and share the record of verdicts, dismissals, acceptances and work.",
    no_args_is_help=True,
)
for command in (work.start, work.verify, work.finish):
    app.command()(command)


@app.command("list")
def list_entries(as_json: AsJson = False) -> None:
    """List every entry, oldest first, and then the work that is open in any worktree."""
    from polydeukes.ledger.chain import oldest_first
    from polydeukes.ledger.work_entries import all_work

    ledger = _open()
    entries = oldest_first(ledger.entries())
    open_work = {each.terms["id"]: each for each in all_work(entries).values() if each.is_open}
    if as_json:
        output.show_json([{**it, "open": it["id"] in open_work} if "work" in it else it for it in entries])
    else:
        output.show("\n".join(map(_row, entries)) or "The ledger is empty. `pdks verify` writes to it.")
        for each in open_work.values():
            place = f"{each.terms['worktree']}, branch {each.terms['branch'] or 'none'}"
            output.show(f"Open: {each.name} ({place}) {one_line(each.terms['title'])}".rstrip())
    if damaged := ledger.unreadable_lines():
        output.tell(f"{counted(len(damaged), 'line')} could not be read. Run `pdks ledger check`.")


@app.command()
def show(
    wanted: Annotated[
        str, Argument(metavar="ID", help="An id or its start, or the name of a piece of work.")
    ],
    as_json: AsJson = False,
) -> None:
    """Show one entry in full, or one finding."""
    from polydeukes.ledger import records
    from polydeukes.ledger.work_entries import all_work
    from polydeukes.reports import formats, terminal

    ledger = _open()
    data: object
    if found := all_work(ledger.entries(containing='"work-')).get(wanted):
        data = {
            "work": wanted,
            "open": found.is_open,
            "commands": found.terms["commands"],
            "entries": found.entries,
        }
        lines = [
            *map(_row, found.entries),
            "Acceptance:",
            *(f"  {it}" for it in found.terms["commands"] + found.amendments()),
        ]
        text = Text(for_terminal("\n".join(lines)))
    elif wanted.upper().startswith("F-"):
        finding, _ = records.find_finding(ledger, wanted)
        data, text = finding.model_dump(mode="json"), terminal.finding_report(finding)
    elif (entry := records.find_entry(ledger, wanted))["kind"] == "verdict":
        verdict = records.as_answered(ledger, records.verdict_of(ledger, entry))
        data, text = {**entry, **formats.json_of(verdict)}, terminal.report(verdict, show_all=True)
    else:
        data, text = entry, Text(for_terminal(_row(entry, width=10_000)))
    if as_json:
        output.show_json(data)
    else:
        output.show(text)


@app.command()
def check(as_json: AsJson = False) -> None:
    """Check that no entry was edited, dropped or moved. Exits 1 if one was."""
    ledger = _open()
    problems, count = ledger.problems(), sum(1 for _ in ledger.entries())
    if as_json:
        output.show_json({"ok": not problems, "entries": count, "problems": problems})
    elif problems:
        output.show("\n  ".join([f"The ledger {ledger.path} is damaged:", *problems]))
        output.show(_WAY_OUT)
    else:
        output.show(f"The ledger is intact: {count:,} {'entry' if count == 1 else 'entries'}.")
    raise typer.Exit(1 if problems else 0)


@app.command()
def push(
    remote: RemoteName = None,
    uncommitted: Annotated[
        bool, Option("--uncommitted", help="Also publish verdicts on content that was never committed.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Publish this clone's verdicts, dismissals and acceptances, with the code that they quote."""
    from polydeukes.ledger import sharing

    exchange = sharing.push(Repository.discover(Path.cwd()), remote, uncommitted=uncommitted)
    _report(exchange, "Pushed", "to", as_json=as_json)
    if exchange.left_out and not as_json:
        output.show(_left_out(exchange.left_out))
    if exchange.skipped:
        output.tell("What was skipped stays in this clone. `pdks ledger check` shows any damage.")


@app.command()
def pull(remote: RemoteName = None, as_json: AsJson = False) -> None:
    """Add the team's verdicts, dismissals and acceptances to this clone's ledger."""
    from polydeukes.ledger import sharing

    exchange = sharing.pull(Repository.discover(Path.cwd()), remote)
    _report(exchange, "Pulled", "from", as_json=as_json)
    if exchange.skipped:
        output.tell("To repair a damaged entry, run `pdks ledger push` in a clone that has it whole.")


def _report(exchange: "Exchange", verb: str, direction: str, *, as_json: bool) -> None:
    verdicts = [entry for entry in exchange.entries if entry["kind"] == "verdict"]
    dismissals = [entry for entry in exchange.entries if entry["kind"] == "dismissal"]
    acceptances = [entry for entry in exchange.entries if entry["kind"] == "acceptance"]
    skipped = [{"entry": name, "why": why} for name, why in exchange.skipped.items()]
    if as_json:
        ids = {"verdicts": [it["id"] for it in verdicts], "dismissals": [it["id"] for it in dismissals]}
        ids |= {"acceptances": [it["id"] for it in acceptances]} if acceptances else {}
        left_out = {"left_out": [it["id"] for it in exchange.left_out]} if exchange.left_out else {}
        output.show_json({"remote": exchange.remote, **ids, "skipped": skipped, **left_out})
    else:
        counts = [counted(len(verdicts), "verdict"), counted(len(dismissals), "dismissal")]
        counts += [counted(len(acceptances), "acceptance")] if acceptances else []
        moved = f"{', '.join(counts[:-1])} and {counts[-1]}"
        headline = f"{verb} {moved if exchange.entries else 'nothing new'} {direction} {exchange.remote}."
        # Either one can open a gate, so none moves unseen.
        output.show("\n  ".join([headline, *map(_row, dismissals + acceptances)]))
    for each in skipped[:_MOST_SKIPS_SHOWN]:
        output.tell(f"Skipped {each['entry']}: {each['why']}.")
    if skipped[_MOST_SKIPS_SHOWN:]:
        output.tell(f"Skipped {len(skipped) - _MOST_SKIPS_SHOWN:,} more, which --json lists.")


def _left_out(entries: Sequence["Entry"]) -> str:
    kinds = Counter(entry["kind"] for entry in entries)
    what = " and ".join(counted(count, kind) for kind, count in kinds.items())
    fix = "Commit that content and verify it, or pass --uncommitted."
    return f"Left out {what} on content that was never committed. {fix}"


def _open() -> "Ledger":
    from polydeukes.ledger.store import Ledger

    return Ledger(Repository.discover(Path.cwd()))


def _row(entry: "Entry", width: int = 100) -> str:
    if entry["kind"] == "verdict":
        findings = counted(len(entry.get("findings") or ()), "finding")
        what = f"{entry.get('verdict')!s:<12}  tree {str(entry.get('tree'))[:8]}  {findings}"
    elif "work" in entry:
        result = ("passed" if entry["passed"] else "failed") if "passed" in entry else ""
        dropped = f"dropped {', '.join(entry['dropped'])}: {entry['why']}" if "dropped" in entry else ""
        about = " ".join([entry["work"], result, dropped or entry.get("title", "")])
        what = f"{entry['kind']:<12}  {one_line(about, width)}"
    else:
        role = f" ({entry['role']})" if "role" in entry else ""
        reason = f"{entry.get('finding')} by {entry.get('by') or 'someone'}{role}: {entry.get('why')}"
        what = f"{entry['kind']:<12}  {one_line(reason, width)}"
    return f"{entry['id']}  {entry['at']}  {what}" + ("  (pulled)" if "pulled" in entry else "")
