import json

import pytest

from pdks_covenant.gates.loop_guard import MOST_IN_A_ROW
from support.command import pdks
from support.hooks import Agent, context
from support.repos import Repo
from support.rules import CONFIG, configure, logged

ODD_NAMES = ["$(touch ran).py", "a'; touch ran; '.py", 'a"; touch ran; ".py', "`touch ran` b.py", "-x.py"]


def agent_for(repo, files=None, **config):
    configure(repo, config).commit({"a.py": "", **(files or {})})
    return Agent(repo)


def gate(verb, what, **more):
    return {"action": {verb: what}, **more}


@pytest.mark.parametrize(
    "run", ["rm {path}", *(["sh", "-c", f"rm {it}"] for it in ("{path}", '"{path}"', "'{path}'"))], ids=str
)
def test_a_placeholder_is_data(repo, run):
    agent = agent_for(repo, guardrails={"format_on_edit": [{"run": run}]})
    for name in ODD_NAMES:
        agent.write(name)
        repo.write({name: "x"})
        assert (context(agent.after()), repo.git("status", "--porcelain")) == ("", "")


def test_a_variable_is_data_in_a_glob(repo):
    entry = gate(
        "block", "No plan for {ticket}", when={"var": "ticket"}, unless={"file": "plans/{ticket}.md"}
    )
    agent = agent_for(
        repo,
        {"plans/AB1.md": ""},
        vars={"ticket": {"branch": r"(?i)^FEAT/(?P<t>.+)\z"}},
        on={"pre_edit": [entry]},
    )
    for branch, code in (("other", 0), ("feat/AB1", 0), ("feat/A.1", 2)):
        repo.git("switch", "-qc", branch)
        assert agent.write("a.py").code == code


def test_files_that_a_command_changed_meet_the_edit_gates(repo):
    agent = agent_for(repo, on={"pre_edit": [gate("block", "Not {path}", when={"path": "*.py"})]})
    repo.write({"earlier.py": ""})
    assert context(agent.script("echo x > a.py; echo x > b.md")) == "Not a.py"


def test_post_commit_sees_the_commit(repo):
    entry = gate("inject", "{subject}: {changed_lines}", when={"changed": "*.py"})
    agent = agent_for(repo, on={"post_commit": [entry]})
    assert context(agent.run("printf 'a\\nb\\n' > a.py && git commit -qam Two")) == "Two: 2"
    assert context(agent.run("git commit -qam Nothing")) == ""


def test_a_commit_in_another_repository_meets_no_gate(repo, tmp_path):
    agent = agent_for(repo, on={"pre_commit": [gate("block", "No")]})
    repo.git("init", "-q", tmp_path / "other")
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    lines = (
        "git -C ../other add . && git -C ../other commit -m x",
        "git -C ../linked commit",
        "timeout 9 git commit",
        "git commit 'x",
    )
    assert [agent.ask(line).code for line in lines] == [0, 2, 2, 2]


def test_a_stop_is_never_trapped(repo):
    agent = agent_for(repo, on={"stop": [gate("block", "No")]})
    codes = [agent.send("Stop").code for n in range(MOST_IN_A_ROW + 1) if repo.write({"a.py": str(n)})]
    assert codes == [2] * MOST_IN_A_ROW + [0]
    sessions = repo.root / ".git/polydeukes-hooks/sessions"
    sessions.rename(sessions.with_name("gone"))
    sessions.write_text("in the way")
    assert "could not meet it" in agent.send("Stop").json["systemMessage"]


def test_a_log_in_the_tree_does_not_undo_a_pass_and_a_failure_shows_its_end(repo):
    run = ["sh", "-c", "seq 100; test ! -e ../trip"]
    agent = agent_for(repo, telemetry={"logPath": "rows.log"}, on={"stop": [gate("run", run)]})
    assert agent.send("Stop").code == 0
    (repo.root.parent / "trip").touch()
    assert agent.send("Stop").code == 0
    failure = Agent(repo.write({"a.py": "x"})).send("Stop").err.splitlines()
    assert failure[1:3] == ["(the last 15 of 100 lines)", "86"]


def test_one_log_and_one_valve(repo):
    agent = agent_for(
        repo, witness={"token": "go", "ttlMinutes": 1e9}, on={"pre_edit": [gate("block", "No", id="frozen")]}
    )
    assert agent.write("a.py").code == 2
    row = {"type": "user", "origin": {"kind": "human"}, "message": {"content": "go: frozen"}}
    agent.journal.write_text(json.dumps({**row, "timestamp": "2024-01-01T00:00Z"}))
    assert agent.write("a.py").code == 0
    assert [row[:3] for row in logged(repo) if row[1] == "frozen"] == [
        ["blocked", "frozen", "a.py"],
        ["witnessed", "frozen", "a.py"],
    ]
    assert pdks(repo, "gain", "--json").json["rules"][0]["enforce"] == "gate"


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"on": {"stop": [gate("inject", "x")]}}, "stop cannot inject"),
        ({"on": {"start": [gate("block", "x")]}}, "start cannot block"),
        ({"on": {"stop": [{"action": {"block": "x", "notify": "y"}}]}}, "exactly one"),
        (
            {"on": {"stop": [gate("block", "x", when={"not": {"path": "a"}})]}},
            "when.not.path: The event stop has no",
        ),
        ({"on": {"stop": [gate("block", "{brnch}")]}}, "Did you mean `branch`?"),
        ({"on": {"stop": [gate("block", "x", when={"var": "a"})]}}, "`vars` has no `a`"),
        ({"on": {"stop": [gate("block", "x", when={"branch": "(?!a)"})]}}, "RE2 lacks"),
        ({"on": {"stop": [gate("block", "x", when={"any": {}})]}}, "must not be empty"),
        ({"on": {"stop": [gate("block", "x", when={"contains": "a"})]}}, "needs `file`"),
        ({"on": {"prompt": [gate("block", "x"), gate("inject", "y")]}}, "never reached"),
        ({"on": {"stop": [gate("notify", "x"), gate("run", "y")]}}, "hide the notice"),
        ({"on": {"post_edit": [gate("run", ["python", "-c", "open('{path}')"])]}}, "would run as code"),
        ({"githooks": {"pre_commit": [gate("block", {"message": "x", "once": True})]}}, "keeps no state"),
        ({"guardrails": {"protected_files": ".env"}}, "should be a list"),
        ({"guardrails": {"forbidden_git": ["push"]}}, "force_push"),
        ({"on": {"pre_edit": [gate("block", "x", when={"git": "push"})]}}, "pre_edit has no such"),
        ({"githooks": {"pre_commit": [gate("block", "x", when={"git": "push"})]}}, "pre_commit has no such"),
        ({"githooks": {"pre_push": [gate("block", "x", when={"git": "skip_hooks"})]}}, "cannot see"),
        ({"requirements": ["a", "a"]}, "listed twice"),
        ({"vars": {"path": {"branch": "x"}}}, "built-in"),
    ],
    ids=range(20),
)
def test_config_check_rejects(repo, config, message):
    run = pdks(configure(repo, config), "config", "check")
    assert (run.code, f"{CONFIG}:" in run.err, message in run.err) == (1, True, True), run.err


def test_a_commit_is_judged_as_its_own_line_leaves_things(repo, tmp_path):
    review = gate("block", "Review", when={"changed": "*.py"}, unless={"finished": "reviewer"})
    agent = agent_for(repo, guardrails={"protected_branches": ["main"]}, on={"pre_commit": [review]})
    assert [agent.ask(line).code for line in ("git switch -qc b && git commit", "git commit --dry-run")] == [
        0,
        0,
    ]
    repo.git("switch", "-qc", "work")
    repo.git("worktree", "add", "-q", tmp_path / "linked", "main")
    agent.send("SubagentStop", agent_type="reviewer")
    lines = (
        "git checkout main && git commit",
        "cd ../linked && git commit",
        "echo x > a.py && git commit -a",
    )
    assert [agent.ask(line).code for line in lines] == [2, 2, 2]
    assert agent.ask("echo x > a.md && git commit -a").code == 0


def test_rules_that_do_not_load_can_be_repaired(repo):
    gates = [gate("inject", {"rules": "{path}"}), gate("run", {"rules": "{path}"})]
    agent = agent_for(repo, {"ai/rules/a.yaml": "rules: [{id: A}]"}, on={"pre_edit": gates})
    assert ("needs a description" in context(agent.write("ai/rules/a.yaml")), agent.write("b").code) == (
        True,
        2,
    )


def test_an_edit_in_a_submodule_ends_a_pass(repo):
    Repo(repo.root / "lib").commit({"f": "good"})
    agent = agent_for(repo, on={"stop": [gate("run", "grep -q good lib/f")]})
    pdks(repo, "ledger", "start", "A", "--accept", "true")
    assert (agent.send("Stop").code, pdks(repo, "ledger", "verify", "A").code) == (0, 0)
    repo.write({"lib/f": "bad"})
    assert (agent.send("Stop").code, "submodule lib" in pdks(repo, "ledger", "finish", "A").err) == (2, True)


def test_config_check_warns_of_gates_that_cannot_work(repo):
    rails = {
        "protected_files": ["gen"],
        "forbidden_commands": [{"pattern": "curl * | sh"}],
        "run_on_stop": [{"run": "a && b"}],
    }
    run = pdks(configure(repo, {"guardrails": rails}).write({"gen/a": ""}), "config", "check")
    assert (run.code, run.err.count("warning")) == (0, 3)


def test_run_on_stop_with_no_files_named_skips_a_turn_that_changed_nothing(repo):
    agent = agent_for(repo, guardrails={"run_on_stop": [{"run": "false"}]})
    repo.write({"a.py": "the person's own"})
    agent.hears("What does it do?")
    assert agent.send("Stop").code == 0
    agent.hears("Change it.")
    repo.write({"b.py": ""})
    assert agent.send("Stop").code == 2
