"""`pdks habits audit` and `replay`."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from support.command import pdks
from support.journals import FAILING, KNOWN, SHIP, TEST, Journals, Ran, rules_of
from support.rules import CONFIG, configure

VERIFY = "no-git-push-without-a-passing-verify"
RECORDED = Path(__file__).parents[1] / "hooks/recorded"


def replayed(journals, repo, rule=VERIFY):
    return journals.ask(repo, "replay", rule)["projects"][0]


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_the_known_answers(repo, tmp_path, host):
    journals = Journals(tmp_path / "journals", repo.root, host).add(*KNOWN)
    audit = journals.ask(repo, "audit")
    assert rules_of(audit) == {
        "git-push-implies-a-prior-git-add": (16, 16),
        "git-push-implies-a-prior-git-commit": (16, 16),
        "exactly-one-git-add-per-git-push-run": (15, 15),
        "exactly-one-git-commit-per-git-push-run": (15, 15),
        "at-most-one-git-push-per-run": (14, 15),
        VERIFY: (14, 16),
    }
    push = audit["projects"][0]["subjects"][0]
    assert (push["instances"], push["steps"]) == (16, ["npm test", "git add", "git commit", "git push"])
    *_, at_most_one, verify = push["rules"]
    assert (at_most_one["exceptions"], at_most_one["stops"]) == (["s14:c3"], ["s14:c4"])
    assert (verify["runSupport"], verify["stops"]) == ({"holds": 14, "of": 16}, ["s12:c2", "s13:c2"])
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_with_no_tests_there_is_no_verify_rule_and_no_verify_step(repo, journals):
    proposal = journals.add(*[[SHIP]] * 10).ask(repo, "propose", "git-push")["workflow"]
    assert [step["do"] for step in proposal["steps"]] == ["git add", "git commit", "git push"]
    assert VERIFY not in [rule["rule"] for rule in proposal["rules"]]


@pytest.mark.parametrize(
    ("sessions", "why"),
    [(KNOWN[:4], "under the floor of 5"), ([[("git push",) * 3]] * 5, "supports no rule"), ([], "0 times")],
)
def test_with_too_little_it_says_so_and_proposes_nothing(repo, journals, sessions, why):
    flags = ("--journals", journals.add(*sessions).folder)
    run = pdks(repo, "habits", "propose", "git push", *flags)
    assert (run.code, why in run.out, list(repo.root.glob(".polydeukes/*"))) == (1, True, [])
    assert "Nothing to propose" in pdks(repo, "habits", "audit", *flags).out


@pytest.mark.parametrize(
    ("calls", "holds", "of"),
    [
        ([FAILING, "git push"], 0, 1),
        ([TEST, FAILING, "git push", "git push"], 2, 2),
        (["cd web && CI=1 uv run python -m pytest -q", "git -C web push"], 1, 1),
        (["npm test && git push"], 1, 1),
        (["(cd web && npm test) && git push 2>&1 | tail -3; echo done"], 1, 1),
        (["set -e\nmake check\ngit push"], 1, 1),
        ([Ran("npm test; git push", 0, "12 passing")], 0, 1),
        (["npm test | tail && git push"], 0, 1),
        (["npm test || true && git push"], 0, 1),
        (["npm test || git push"], 0, 1),
        ([Ran("npm test && git push", 1, "1 failing")], 0, 0),
        ([Ran("make test && git push", 2)], 0, 0),
        ([Ran("npm test && git push", 1, "12 passing\nrejected")], 1, 1),
        ([Ran("pytest | tail", 0, "3 passed, 1 xfailed in 1s"), "git push"], 1, 1),
        ([Ran("pytest | tail", 0, "1 failed, 3 passed in 1s"), "git push"], 0, 1),
        ([Ran("mvn test | tail", 0, "Tests run: 4, Failures: 0, Errors: 0"), "git push"], 1, 1),
        ([Ran("bun test | tail", 0, " 12 pass\n 0 fail\nRan 12 tests"), "git push"], 1, 1),
        ([Ran("bun test | tail", 0, "3 passed\n 11 pass\n 1 fail\nRan 12 tests"), "git push"], 0, 1),
        (["pytest | tail", "git push"], 0, 1),
        (["pytest --collect-only", "echo npm test", "git push"], 0, 1),
        (["git commit -F - <<'END'\nnpm test && git push\nEND\ngit push"], 0, 1),
        (["git push --dry-run", "echo 'git push'", "git log --grep push"], 0, 0),
        (["bash -c 'git push'", "git push ((("], 0, 2),
    ],
)
def test_what_counts_as_a_push_after_a_passing_verification(repo, journals, calls, holds, of):
    row = replayed(journals.add([("ls", "ls", *calls)]), repo)
    assert (row["holds"], row["of"]) == (holds, of)


def test_the_usual_ways_to_run_tests_are_verifications_and_their_look_alikes_are_not(repo, journals):
    tests = """mise run test:ci, mise lint, task test, bundle exec rake test, deno task check, deno test
        bun t, turbo run test, uv run poe test, pdm run test, hatch run test:cov, hatch test, mix test, ctest
        bazel test //..., python3 manage.py test shop, script/test, ./scripts/check.sh, bash run_tests.sh"""
    others = """mise run fmt, mise install, go test -c ./x, test -d src/test, /usr/bin/test -f x, npm ci
        sudo test -f x, python test.py, python manage.py migrate, docker run test, ./test-rig.sh up, bun ci"""
    tests, others = (re.split(r", |\n +", lines) for lines in (tests, others))
    records = journals.add([(*tests, *others)]).ask(repo, "audit", "--show", "verifications")["records"]
    assert [record["id"] for record in records] == [f"s0:c{n}" for n in range(len(tests))]


@pytest.mark.parametrize("line", ["mise run test", "pdm run test", "script/test"])
def test_a_workflow_names_the_verification_as_it_is_typed(repo, journals, line):
    proposal = journals.add(*[[(line,), SHIP]] * 5).ask(repo, "propose", "git push")["workflow"]
    assert proposal["steps"][0]["do"] == line


def test_a_verification_reaches_through_its_session_and_a_short_run_counts_in_no_figure(repo, journals):
    journals.add([(TEST,), SHIP], [SHIP], [("git push",)], [(*SHIP[:2], Ran("git push", 1))])
    row = replayed(journals, repo)
    assert (row["holds"], row["of"], row["runSupport"]["holds"], row["blockedThenClean"]) == (1, 3, 0, 1)
    assert (row["wouldBlock"], row["stops"]) == (2, ["s1:c2", "s2:c0", "s3:c2"])
    assert journals.ask(repo, "audit")["projects"][0]["subjects"][1]["inShortRuns"] == 1


def test_the_audit_says_how_many_calls_the_gate_would_stop_in_all(repo, journals):
    journals.add(*[[SHIP]] * 5, [(*SHIP, "git push", "git push")], [("git push",)])
    text = " ".join(pdks(repo, "habits", "audit", "--journals", journals.folder).out.split())
    assert "at-most-one-git-push-per-run 5 of 6 own would have stopped 1, 2 calls in all" in text
    assert "git-push-implies-a-prior-git-add 8 of 8 own would have stopped 0, 1 call in all" in text


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_nothing_is_left_out_in_silence(repo, tmp_path, host):
    journals = Journals(tmp_path / "journals", repo.root, host).add([SHIP], [SHIP])
    damaged, rewritten = sorted(journals.folder.iterdir())
    damaged.write_text("// Copied from the laptop\n" + damaged.read_text())
    rewritten.write_text(f"[{','.join(rewritten.read_text().splitlines())}]")
    (project,) = journals.ask(repo, "audit")["projects"]
    assert (project["calls"], project["notes"][-1]) == (3, "Found no session in s1.jsonl.")


def test_every_figure_leads_to_its_records_and_they_hold_no_secret(repo, journals):
    secrets = ("sk-ant-abcdefgh", "ghp_abcdefghijklmnop", "hunter2", "swordfish", "opensesame")
    line = "A_TOKEN={4} git push https://me:{2}@host/x -o {0} -o {1} -o password={3} \x1b[2J".format(*secrets)
    journals.add(*KNOWN, [(FAILING, "ls", line)])
    (project,) = journals.ask(repo, "audit")["projects"]
    figures = {name: project[name] for name in ("sessions", "runs", "calls")} | {"git push": 17, VERIFY: 17}
    shown = {name: journals.ask(repo, "audit", "--show", name)["records"] for name in figures}
    assert {name: len(records) for name, records in shown.items()} == figures
    last = shown[VERIFY][-1]
    assert (sum(it["holds"] for it in shown[VERIFY]), last["run"], last["before"][0]) == (
        14,
        15,
        "npm test (failed)",
    )
    text = pdks(repo, "habits", "audit", "--show", VERIFY, "--journals", journals.folder).out
    assert [it for it in (*secrets, "\x1b") if it in text + json.dumps(shown)] == []


@pytest.mark.parametrize(
    "start", [None, "# Ours.\r\nversion: 1\r\n", "habits:\n  subjects: [a b]\n\n# Ours.\nversion: 1\n"]
)
def test_a_correction_changes_every_later_figure_and_loses_nothing(repo, journals, start):
    journals.add(*[[("bash ./scripts/gate.sh --fast", *SHIP)]] * 3, *[[("scripts/gate.sh", *SHIP)]] * 3)
    repo.write({CONFIG: start.encode()} if start else {})
    assert VERIFY not in rules_of(journals.ask(repo, "audit"))
    assert rules_of(journals.ask(repo, "audit", "--correct", "scripts/gate.sh"))[VERIFY] == (6, 6)
    assert replayed(journals, repo)["holds"] == 6
    assert VERIFY not in rules_of(journals.ask(repo, "audit", "--discount", "scripts/gate.sh"))
    written = (repo.root / CONFIG).read_bytes().decode()
    assert [line for line in (start or "").splitlines(True) if "[" not in line and line not in written] == []


def test_a_correction_that_names_a_step_is_refused_and_one_that_fits_nothing_warns(repo, journals):
    def corrected(pattern):
        return pdks(repo, "habits", "audit", "--correct", pattern, "--journals", journals.folder)

    journals.add([("make ci", *SHIP)])
    for step in ("git-push", "git push"):
        run = corrected(step)
        assert (run.code, "--show git-push" in run.err, (repo.root / CONFIG).exists()) == (2, True, False)
    assert ["no command in the journals" in corrected(it).err for it in ("make ci", "make-ci")] == [
        False,
        True,
    ]


def test_projects_are_never_pooled_and_a_borrowed_rule_is_never_proposed(repo, journals):
    journals.add(*[[SHIP]] * 5)
    for name in "ab":
        journals.add(*KNOWN[:5], cwd=f"/gone/{name}")
    assert replayed(journals.add(*KNOWN[:4], cwd="/gone/c"), repo)["provenance"] == "own"
    assert journals.ask(repo, "replay", VERIFY)["projects"][-1]["provenance"] == "neither"
    rows = journals.add(KNOWN[0], cwd="/gone/c").ask(repo, "replay", VERIFY)["projects"]
    assert [(row["holds"], row["of"], row["provenance"]) for row in rows] == [(5, 5, "own")] * 3 + [
        (0, 5, "borrowed")
    ]
    assert VERIFY not in rules_of(journals.ask(repo, "audit"))
    assert rules_of(journals.ask(repo, "audit", "--borrowed"))[VERIFY] == (0, 5)
    assert VERIFY not in str(journals.ask(repo, "propose", "git push")["workflow"])
    assert rules_of(journals.ask(repo, "audit", "--project", "a"))[VERIFY] == (5, 5)


@pytest.mark.parametrize(("later", "state"), [(4, "too early to tell"), (5, "stale")])
def test_a_rule_that_is_no_longer_kept_is_flagged(repo, journals, later, state):
    journals.add(*KNOWN)
    pdks(repo, "habits", "propose", "git push", "--adopt", "--journals", journals.folder)
    Journals(journals.folder, repo.root, start=datetime(2100, 1, 1, tzinfo=UTC)).add(*[[SHIP]] * later)
    row = replayed(journals, repo)
    assert (row["provenance"], row["since"], row["freshness"]) == ("own", {"holds": 0, "of": later}, state)
    assert state in pdks(repo, "habits", "audit", "--journals", journals.folder).out


def test_a_configured_rule_is_replayed_by_the_hooks_own_judge(repo, journals):
    journals.add([(TEST, *SHIP)], [(FAILING, *SHIP)], [("ls", Ran("git push --force", 1))])
    configure(
        repo,
        {
            "guardrails": {"forbidden_commands": [{"pattern": "git push*--force*"}]},
            "on": {"pre_commit": [{"id": "big", "when": {"changed_lines": 9}, "action": {"block": "No."}}]},
            "disciplines": [
                {"id": "no-add-all", "forbidCommand": "git add -A"},
                {"id": "code", "forbid": "x"},
            ],
        },
    )
    keys = ("holds", "of", "blockedThenClean", "stops")
    assert [replayed(journals, repo, "no-add-all")[key] for key in keys] == [8, 10, 2, ["s0:c1", "s1:c1"]]
    assert [replayed(journals, repo, "guardrails.forbidden_commands[0]")[key] for key in keys] == [
        9,
        10,
        0,
        ["s2:c1"],
    ]
    for rule, cause in (("big", "no journal records"), ("code", "backtest"), ("no-add", "no-add-all")):
        run = pdks(repo, "habits", "replay", rule, "--journals", journals.folder)
        assert (run.code, cause in run.err) == (2, True)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text + text.splitlines()[1][:-20],
        lambda text: (
            f'[]\n\0\n{text}{{"type": "user", "message": {{"content": [7, {{"type": "tool_result"}}]}}}}\n'
        ),
    ],
    ids=["BOM and CRLF", "torn", "other rows"],
)
def test_a_damaged_or_copied_journal_gives_the_same_figures(repo, journals, damage):
    before = rules_of(journals.add(*KNOWN).ask(repo, "audit"))
    for path in list(journals.folder.iterdir()):
        path.write_bytes(damage(path.read_text()).encode())
    fork = (journals.folder / "s0.jsonl").read_bytes().replace(b'"s0"', b'"fork"')
    (journals.folder / "fork.jsonl").write_bytes(fork)
    assert rules_of(journals.ask(repo, "audit")) == before


@pytest.mark.parametrize(("host", "calls"), [("claude-code", 8), ("codex", 5)])
def test_of_a_recorded_journal_only_the_calls_that_ran_count(repo, host, calls):
    flags = ("--journals", RECORDED / f"{host}.journal.jsonl", "--json")
    (project,) = pdks(repo, "habits", "audit", *flags).json["projects"]
    assert (project["project"], project["sessions"], project["runs"], project["calls"]) == (
        "/project",
        1,
        1,
        calls,
    )
