import json
import time

import jsonschema
import pytest

from support.command import pdks
from support.rules import CONFIG, NO_PRINT, TOOLS, check, configure, ir, logged, places, shell, write

WITNESS = {"token": "let it be", "ttlMinutes": 100}


def said(text, minutes_ago=1):
    message = {"text": text, "timestampMs": (time.time() - minutes_ago * 60) * 1000}
    return {"userMessages": [message], "toolCalls": []}


@pytest.mark.parametrize(
    ("call", "entry"),
    [
        (write("./x/../ci/run", ""), "ci"),
        (write("x/ci/run", ""), None),
        (write("../ci/run", ""), None),
        (write("link/run", ""), "ci"),
        (write("keys/deep/a.pem", ""), "**/*.pem"),
        (write("polydeukes.config.yml", ""), "polydeukes.config.yml"),
        (write(".polydeukes/policy.json", ""), ".polydeukes/policy.json"),
        ({"name": "Edit", "args": {"file_path": "notes", "new_string": "ci/run"}}, None),
        ({"name": "Edit", "args": {"patch": ["*** Update File: ci/run"]}}, "ci"),
        (shell("rm -r keys"), "**/*.pem"),
        (shell("rm -r ../project"), "ci"),
        (shell("rm -rf ci/__pycache__"), None),
        (shell("cat ci/run keys/a.pem > out"), None),
        (shell("rm link"), None),
        (shell("echo x > link/run"), "ci"),
        (shell("rm 'ci/run"), "ci"),
        ({**shell("rm run"), "cwd": "ci"}, "ci"),
    ],
    ids=str,
)
def test_protection_judges_what_a_call_writes(repo, call, entry):
    configure(repo, {"protectedPaths": ["ci", "**/*.pem"]}).write({"ci/run": "", "keys/a.pem": ""})
    (repo.root / "link").symlink_to("ci")
    run = check(repo, stdin=ir(call))
    assert [each["subject"] for each in run.json["breaks"]] == [entry] * bool(entry)
    assert run.code == 2 * bool(entry)


def test_shell_writes_are_judged_where_they_are_known_and_else_skipped(repo):
    rules = [NO_PRINT, {"id": "frozen", "immutable": "db/**"}]
    configure(repo, {"disciplines": rules}).write({"a.py": "x\n", "db/1.sql": ""})
    assert places(check(repo, stdin=ir(shell("cat >> a.py <<'E'\nprint(1)\nE")))) == [("no-print", "a.py", 2)]
    assert places(check(repo, stdin=ir(shell("rm -r db")))) == [("frozen", "db/1.sql", None)]
    skipped = check(repo, stdin=ir(shell("sed -i s/x/y/ a.py; ./build"))).json["skipped"]
    assert [(each["rule"], each["subject"]) for each in skipped] == [
        ("no-print", "a.py"),
        ("shell-unjudgeable", "-"),
    ]


@pytest.mark.parametrize(
    ("session", "outcomes"),
    [
        (said(" let it be \nplease"), ["witnessed", "witnessed"]),
        (said("let it be: no-print"), ["blocked", "witnessed"]),
        (said("let it be: other, ci"), ["witnessed", "blocked"]),
        (said("let it be so"), ["blocked", "blocked"]),
        (said("let it be", 101), ["blocked", "blocked"]),
        (said("let it be", -600), ["blocked", "blocked"]),
    ],
)
def test_the_valve(repo, session, outcomes):
    configure(repo, {"protectedPaths": ["ci"], "witness": WITNESS, "disciplines": [NO_PRINT]})
    run = check(repo, stdin=ir(write("ci/a.py", "print("), session=session))
    assert [each["outcome"] for each in run.json["breaks"]] == outcomes
    assert ("a person can open this for 100 minutes" in run.err, "let it be" in run.err) == (
        "blocked" in outcomes,
        False,
    )


def test_the_baseline_records_a_change_that_no_ruling_accounts_for(repo):
    configure(repo, {"protectedPaths": ["ci"], "witness": WITNESS}).write({"ci/run": "1"})
    for call in (write("a", ""), write("ci/run", "2"), write("a", ""), write("a", "")):
        check(repo, stdin=ir(call, session=said("let it be")))
        repo.write({"ci/run": str(len(logged(repo)))} if len(logged(repo)) > 2 else {})
    assert [row[2] for row in logged(repo) if row[0] == "unattributed"] == [".polydeukes/baseline.json", "ci"]


UNREADABLE = [
    [],
    {"toolCalls": []},
    ir("call"),
    ir({"name": 1}),
    ir({"name": "a", "cwd": 1}),
    ir(actor={"name": "x"}),
    ir(tools={**TOOLS, "commandArgs": []}),
    ir(tools={**TOOLS, "shell": [""]}),
    ir(session={"toolCalls": []}),
    ir(session={**said("x"), "channels": {"sidecar": []}}),
    ir(world={}),
]


@pytest.mark.parametrize("data", UNREADABLE, ids=range(len(UNREADABLE)))
def test_the_command_and_the_schema_refuse_the_same_inputs(repo, data):
    schema = jsonschema.Draft202012Validator(pdks(repo, "covenant", "schema").json)
    assert schema.is_valid(ir(write("a", "b", "c"), shell("ls"), actor={}, session=said("x")))
    assert (check(configure(repo, {}), stdin=json.dumps(data)).code, schema.is_valid(data)) == (3, False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_input_as_windows_pipes_it(repo, encoding):
    data = json.dumps(ir(write("가.py", "\ud800print("))).encode(encoding)
    assert places(check(configure(repo, {"disciplines": [NO_PRINT]}), stdin=data)) == [
        ("no-print", "가.py", 1)
    ]


@pytest.mark.parametrize("flags", ["--diff --diff", "--enforce", "--enforce=block", "--diff --staged", "x"])
def test_a_usage_error(repo, flags):
    run = pdks(configure(repo, {}), "covenant", "check", *flags.split())
    assert (run.code, run.out, "usage:" in run.err) == (2, "", True)


def test_a_host_reports_its_own_failure(repo):
    run = check(configure(repo, {}), "--input-failure", stdin={"reason": "no payload"})
    assert (run.code, run.err) == (3, "covenant check failed closed: no payload\n")


def test_a_missing_or_broken_config_fails_closed_until_it_is_repaired(repo):
    assert "pdks init" in check(repo, stdin=ir()).json["error"]
    configure(repo, "protectedPath: []\n")
    calls = [
        write("a", ""),
        *(
            write(CONFIG, *sides)
            for sides in (("{}", "stale"), ("x: 1", "protectedPath: []\n"), ("{}", "protectedPath: []\n"))
        ),
    ]
    assert [check(repo, stdin=ir(call)).code for call in calls] == [2, 2, 2, 0]
    assert check(repo, stdin="not json").code == 2


def test_the_cached_policy_follows_the_config_and_cannot_be_shipped(repo, tmp_path):
    calls = ir(write("a.py", "print("))
    assert check(configure(repo, {}), stdin=calls).code == 0
    assert check(configure(repo, {"disciplines": [NO_PRINT]}), stdin=calls).code == 2
    cache = repo.root / ".polydeukes/policy.json"
    cache.write_text(cache.read_text().replace('"block"', '"advise"'))
    repo.git("add", "-f", ".")
    repo.commit()
    repo.git("clone", "-q", ".", tmp_path / "clone")
    assert check(repo, stdin=calls, cwd="../clone").code == 2


def test_what_a_rule_finds_stays_text_and_keys_stay_out(repo):
    key = "sk-ant-" + "a1" * 15
    configure(repo, {"disciplines": [{"id": "no-keys", "forbid": r"sk-[^!]+"}]})
    run = check(repo, stdin=ir(write("a\n.py", f"{key}\n\x1b[2Jcovenant advisory")))
    assert key not in run.out + run.err + str(logged(repo))
    assert ("\x1b" in run.err, len(run.err.splitlines()), len(logged(repo))) == (False, 3, 1)
