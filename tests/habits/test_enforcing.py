"""From a proposal to a live gate, and `suggest`."""

import json
import random
from datetime import UTC, datetime

import pytest

from support.command import pdks
from support.hooks import Agent, context
from support.journals import FAILING, KNOWN, SHIP, TEST, Ran, calls_of
from support.rules import CONFIG

VERIFY = "no-git-push-without-a-passing-verify"
LINES = (
    *(TEST, FAILING, *SHIP, *SHIP, Ran("git push", 1), "ls", "git add . && git commit -m x && git push"),
    *(
        "npm test && git push",
        Ran("npm test && git push", 1, "1 failing"),
        Ran("npm test | tail", 0, "1 passing"),
    ),
    *("git push; git push --tags", "pytest; git push"),
)


@pytest.fixture
def proposal(repo, journals):
    return repo.root / journals.add(*KNOWN).ask(repo, "propose", "git push")["file"]


def adopt(repo, proposal, level="advise"):
    proposal.write_text(proposal.read_text().replace("advise", level))
    assert pdks(repo, "habits", "adopt", "git push").code == 0


def play(agent, runs):
    """Each call with the hook's answer. Every call then runs, as it does at `advise`."""
    for call, ran in calls_of(runs):
        if ran is None:
            agent.send("UserPromptSubmit", prompt="Go on.")
            continue
        yield call, agent.ask(ran.line, tool_use_id=call)
        if ran.exit:
            agent.after("PostToolUseFailure", error=f"Exit code {ran.exit}\n{ran.output}")
        else:
            agent.after(tool_response={"stdout": ran.output})


@pytest.mark.parametrize("level", ["advise", "block"])
def test_the_hook_stops_exactly_what_replay_said(repo, journals, proposal, level):
    adopt(repo, proposal, level)
    chance = random.Random(level)
    sessions = KNOWN[11:] + [
        [chance.choices(LINES, k=chance.randint(1, 5)) for _ in range(2)] for _ in range(12)
    ]
    for path in journals.folder.iterdir():
        path.unlink()
    journals.add(*sessions)
    answers = {
        f"s{number}:{call}": reply
        for number, runs in enumerate(sessions)
        for call, reply in play(Agent(repo, session_id=f"s{number}"), runs)
    }
    stopped = set()
    for rule in (
        VERIFY,
        "at-most-one-git-push-per-run",
        "git-push-implies-a-prior-git-commit",
        "git-push-implies-a-prior-git-add",
    ):
        row = journals.ask(repo, "replay", rule)["projects"][0]
        told = [call for call, reply in answers.items() if rule in reply.out + reply.err]
        assert (told, len(told) > 2) == (row["stops"], True)
        assert row["live"]["advised" if level == "advise" else "blocked"] == len(told)
        own_log = ("--journals", repo.root / ".git/polydeukes-hooks/sessions", "--json")
        assert pdks(repo, "habits", "replay", rule, *own_log).json["projects"][0]["stops"] == told
        stopped |= set(told)
    assert {call for call, reply in answers.items() if reply.code} == (stopped if level == "block" else set())


def test_a_person_can_override_a_block_and_doing_so_often_is_flagged(repo, journals, proposal):
    adopt(repo, proposal, "block")
    config = repo.root / CONFIG
    config.write_text(config.read_text() + "witness: {token: let it through, ttlMinutes: 5}\n")
    agent = Agent(repo)
    assert "kept it 14 of 16 times" in agent.ask(" && ".join(SHIP)).err
    typed = {"type": "user", "origin": {"kind": "human"}, "message": {"content": "let it through"}}
    agent.journal.write_text(json.dumps({**typed, "timestamp": datetime.now(UTC).isoformat()}) + "\n")
    for often in (False, False, True):
        assert "Allowed by the user's override token" in context(agent.ask(" && ".join(SHIP)))
        assert journals.ask(repo, "replay", VERIFY)["projects"][0]["oftenOverridden"] == often
    assert agent.ask("pdks habits audit --correct true").code == 2


@pytest.mark.parametrize(
    ("old", "new", "refusal"),
    [
        (
            "npm test\n      on_failure: blocked",
            "npm test\n      on_failure: git add",
            f"{VERIFY}: npm test fails → git add succeeds → git commit succeeds → git push succeeds → done",
        ),
        ("do: npm test", "do: npm run build", f"{VERIFY}: npm run build succeeds"),
        (
            "do: git add\n",
            "do: git add\n      then: git push\n",
            "breaks git-push-implies-a-prior-git-commit",
        ),
        ("git push\n      on_failure: blocked", "git push\n      on_failure: npm test", "round for ever"),
        ("do: git commit\n", "do: git commit\n      then: blocked\n", "never finish"),
        ("do: git commit\n", "do: git commit\n      then: done\n", "ends without git-push"),
        ("do: git add\n", "do: git add\n      then: nowhere\n", "not a step"),
        ("holds: 14\n      of: 16", "holds: 4\n      of: 16", "not this project's own"),
    ],
)
def test_a_weakened_workflow_is_refused_with_its_path(repo, proposal, old, new, refusal):
    sound = proposal.read_text()
    assert sound.count(old) == 1
    proposal.write_text(sound.replace(old, new))
    run = pdks(repo, "habits", "adopt", proposal)
    assert (run.code, refusal in run.err, (repo.root / CONFIG).exists()) == (1, True, False), run.err
    steps = proposal.read_text().removeprefix("workflow:\n").replace("\n", "\n    ").strip()
    run = pdks(repo.write({CONFIG: f"habits:\n  workflows:\n    - {steps}\n".encode()}), "config", "check")
    assert (run.code != 0, refusal in run.out + run.err) == (True, True)


def test_a_line_of_four_steps_has_five_paths_and_adopting_twice_changes_nothing(repo, journals, proposal):
    assert journals.ask(repo, "propose", "git push")["paths"] == 5
    adopt(repo, proposal)
    once = (repo.root / CONFIG).read_text()
    adopt(repo, proposal)
    assert ((repo.root / CONFIG).read_text(), VERIFY in pdks(repo, "explain").out) == (once, True)
    pdks(repo, "habits", "propose", "git commit", "--adopt", "--journals", journals.folder)
    assert (repo.root / CONFIG).read_text().startswith(once)


@pytest.mark.parametrize(
    ("present", "answer"),
    [
        ((TEST, "git status", "git add -A"), "git commit"),
        (("make", TEST, "git add a", "git add b", "git commit -m x"), "git push"),
        ((TEST,), None),
        ((FAILING, "git add -A"), None),
        ((TEST, "git add -A", "rm x"), None),
        ((TEST, *SHIP), None),
    ],
)
def test_suggest_names_the_next_step_or_nothing(repo, journals, present, answer):
    matches = journals.add(*KNOWN, [present]).ask(repo, "suggest")["matches"]
    assert [(it["workflow"], it["next"]) for it in matches] == (
        [("git-push-checked", answer)] if answer else []
    )


LOOKING = ("git status", "git diff")


@pytest.mark.parametrize(
    ("session", "answer"),
    [
        ([LOOKING], "npm test"),
        ([(FAILING,), LOOKING], "npm test"),
        ([(TEST,), LOOKING], "git add"),
        ([(Ran("make check"), "git add .", "rm x", *LOOKING)], "git commit"),
        ([(TEST, *SHIP, *LOOKING)], "git add"),
        ([("git status", Ran("git diff", 1))], None),
        ([("git diff", "git status")], None),
    ],
)
def test_suggest_knows_a_workflow_by_what_comes_before_it(repo, journals, session, answer):
    journals.add(*[[(TEST,), (*LOOKING, " && ".join(SHIP))]] * 6, session)
    matches = journals.ask(repo, "suggest")["matches"]
    assert [(it["workflow"], it["next"], it["isLeadIn"], it["wentOn"], it["of"]) for it in matches] == (
        [("git-push-checked", answer, True, 6, 6)] if answer else []
    )


def test_suggest_is_silent_after_steps_that_often_announce_nothing(repo, journals):
    journals.add(*[[(TEST, *LOOKING, " && ".join(SHIP))]] * 6)
    assert journals.ask(repo, "suggest", *LOOKING)["answer"] == "match"
    journals.add(*[[LOOKING]] * 2)
    assert journals.ask(repo, "suggest", *LOOKING)["answer"] == "silent"


def test_suggest_is_silent_where_these_steps_mostly_led_elsewhere(repo, journals):
    assert journals.add(*KNOWN).ask(repo, "suggest", "npm test", "git add .")["answer"] == "match"
    journals.add(*[[(TEST, "git add -A", "git stash")]] * 12)
    assert journals.ask(repo, "suggest", "npm test", "git add .")["answer"] == "silent"
