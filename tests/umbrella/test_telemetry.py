import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from pdks_core.telemetry import Log
from support.command import pdks
from support.rules import NO_PRINT, check, configure, ir, listing, logged, write

FORMAT_1 = (
    "\ufeff2026-03-04T05:06:07.089Z\tbypassed\tno-print\ta.py\r\n"
    "torn\tline\n"
    '2026-03-05T05:06:07.089Z\tadvised\tgone\ta.py\t[{"id":"r","witnesses":[{"key":"k","value":"v"}],"total":2}]\n'
    "2026-03-06T05:06:07.089Z\tskipped\tno-print\tb.png\tno-observation"
)


def test_a_row_holds_at_most_eight_short_witnesses(repo):
    check(
        configure(repo, {"disciplines": [listing("lines")]}),
        stdin=ir(write("a", "x" * 300 + "\ny" * 9), {"name": "Read"}),
    )
    broken, untaken = logged(repo)
    (relation,) = json.loads(broken[3])
    assert (broken[:3], untaken) == (["blocked", "rule", "a"], ["passed", "covenant-check", "-"])
    assert (relation["total"], len(relation["witnesses"])) == (10, 8)
    assert relation["witnesses"][0] == {"key": "1", "value": '"' + "x" * 199, "truncated": 302}
    assert repo.git("status", "--porcelain") == "?? polydeukes.config.yaml"


def test_where_the_log_goes(repo, monkeypatch):
    configure(repo, {"telemetry": {"logPath": "var/config.log"}})
    check(repo, stdin=ir(write("a", "")))
    monkeypatch.setenv("POLYDEUKES_TELEMETRY_PATH", "var/variable.log")
    check(repo, stdin=ir(write("a", "")))
    check(repo, "--telemetry-path", "var/flag.log", stdin=ir(write("a", "")))
    assert {path.name: path.read_text().count("\n") for path in (repo.root / "var").iterdir()} == {
        f"{name}.log": 1 for name in ("config", "variable", "flag")
    }
    assert check(repo, "--telemetry-path", "var", stdin=ir(write("a", ""))).code == 0


def test_log_and_gain_read_format_1(repo):
    configure(repo, {"disciplines": [NO_PRINT, {"id": "idle", "forbid": "x", "in": "none/*"}]})
    repo.write({".polydeukes/roi.log": FORMAT_1.encode()})
    check(repo, stdin=ir(write("a.py", "print(")))
    assert [row["outcome"] for row in pdks(repo, "log", "--json").json] == [
        "witnessed",
        "advised",
        "skipped",
        "blocked",
    ]
    assert pdks(repo, "log", "--rule", "gone").out.split()[1:] == ["advised", "gone", "a.py", "v", "(+1)"]
    gain = pdks(repo, "gain", "--json").json
    rules = [(each["rule"], each["enforce"], each["blocked"], each["witnessed"]) for each in gain["rules"]]
    assert rules == [("no-print", "block", 1, 1), ("gone", "retired", 0, 0), ("idle", "advise", 0, 0)]
    assert "Never fired: idle" in pdks(repo, "gain").out


def test_gain_does_not_doubt_the_scope_of_a_gate_that_logs_only_its_blocks(repo):
    gates = {
        "guardrails": {"forbidden_commands": [{"pattern": "npm publish"}]},
        "githooks": {"commit_msg": [{"unless": {"message": "."}, "action": {"block": "No subject."}}]},
        "on": {"stop": [{"id": "idle", "action": {"run": "true"}}]},
    }
    gain = pdks(configure(repo, gates), "gain", "--json").json
    assert (len(gain["neverFired"]), gain["neverJudged"]) == (3, ["idle"])


def test_writers_at_once_lose_no_row_across_a_rotation(tmp_path):
    log = Log(str(tmp_path))
    batches = [[("passed", f"{batch}-{n}", "x" * 5000) for n in range(25)] for batch in range(200)]
    with ProcessPoolExecutor(4, get_context("spawn")) as pool:
        list(pool.map(log.append, ["2026"] * len(batches), batches))
    assert (tmp_path / ".polydeukes/roi.log.2").exists()
    assert sorted(row.label for row in log.newest_first()) == sorted(
        row[1] for rows in batches for row in rows
    )
