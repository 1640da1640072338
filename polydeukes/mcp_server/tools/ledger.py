"""Define the `ledger_status` tool."""

from pathlib import Path

from pdks_core.git.repository import Repository
from pdks_core.text import counted, one_line
from pdks_covenant.gates.event import GateEvent
from polydeukes.config.compiled import load_policy
from polydeukes.config.discovery import NAMES, find_name
from polydeukes.config.loading import parse
from polydeukes.gates.attestation import attestation_of
from polydeukes.gates.project_facts import ProjectFacts
from polydeukes.ledger.chain import Entry, oldest_first
from polydeukes.ledger.store import Ledger
from polydeukes.ledger.work_entries import Work, all_work
from polydeukes.mcp_server.tool import Answer, Json, McpTool, NoArguments, in_a_thread
from polydeukes.project.places import Project

_MOST_VERDICTS = 5
_ATTESTED = "The present content has an attested verdict."


def _status(root: Path, _: NoArguments) -> Answer:
    entries = oldest_first(Ledger(Repository.discover(root)).entries())
    policy = load_policy(str(root)) if find_name(str(root)) else parse("{}", NAMES[0]).policy
    attestation = attestation_of(ProjectFacts(Project(str(root)), policy), GateEvent("stop"))
    latest = [entry for entry in reversed(entries) if entry["kind"] == "verdict"][:_MOST_VERDICTS]
    verdicts = list(map(_verdict, latest))
    open_work = [_work(each) for each in all_work(entries).values() if each.is_open]
    summary = _ATTESTED if attestation.is_attested else attestation.advice
    lines = [summary, *map(_verdict_line, verdicts), *map(_work_line, open_work)]
    data = {
        "attested": attestation.is_attested,
        "summary": summary,
        "verdicts": verdicts,
        "openWork": open_work,
    }
    return Answer("\n".join(lines), data)


def _verdict(entry: Entry) -> Json:
    return {
        **{key: entry.get(key) for key in ("id", "at", "verdict", "tree")},
        "findings": len(entry.get("findings") or ()),
        "pulled": "pulled" in entry,
        "relaxed": bool(entry.get("relaxed")),
    }


def _verdict_line(verdict: Json) -> str:
    marks = "".join(f", {mark}" for mark in ("pulled", "relaxed") if verdict[mark])
    what = f"{verdict['verdict']}, tree {str(verdict['tree'])[:8]}, {counted(verdict['findings'], 'finding')}"
    return f"Verdict {verdict['id']} at {verdict['at']}: {what}{marks}"


def _work(work: Work) -> Json:
    return {"work": work.name, **{key: work.terms[key] for key in ("title", "branch", "commands")}}


def _work_line(work: Json) -> str:
    name = one_line(f"{work['work']} {work['title']}")
    return f"Open work {name}: it is done when these pass: {one_line('; '.join(work['commands']), 1000)}"


STATUS = McpTool(
    "ledger_status",
    "Say whether the working tree, exactly as it is now, has an attested verdict with no unanswered "
    "question, which is what a `verified` gate asks; and list the latest verdicts, newest first, and the "
    "open work with its acceptance commands. A pulled or relaxed verdict opens no gate. It runs no test.",
    NoArguments,
    in_a_thread(_status),
)
