import pytest

from support import shop
from support.command import only_finding, pdks, statuses, verify
from support.model_server import Call
from support.rules import CONFIG, NO_PRINT, configure, listing
from support.scripts import NOTHING, is_adversary, reviewing

pytestmark = pytest.mark.usefixtures("shared_runs")

MODEL = ("--model", "anthropic:any")
NOISY = shop.SHOP + "print(1)\n"


def branch(repo, rules, head, **more):
    return configure(repo, {"verify": shop.NO_CHECKS, "disciplines": rules, **more}).branch(shop.BASE, head)


def test_a_blocking_break_refutes_before_any_token_is_spent(repo, serve):
    server = serve(reviewing([]))
    verdict = verify(branch(repo, [NO_PRINT], {"shop.py": NOISY}), *MODEL)
    finding = only_finding(verdict)
    assert (finding["status"], finding["line"], server.requests, verdict["gaps"]) == ("proven", 13, [], [])
    assert pdks(repo, *finding["proof"]["command"].split()[1:]).code == 2
    assert pdks(repo, "verify", "replay", finding["id"]).code == 1
    assert pdks(repo.write({"shop.py": shop.HARMLESS}), "verify", "replay", finding["id"]).code == 0


def test_a_change_cannot_switch_off_its_rules(repo):
    verdict = verify(branch(repo, [NO_PRINT], {"shop.py": NOISY, CONFIG: "{}"}))
    assert [(each["path"], each["blocking"]) for each in verdict["findings"]] == [
        (CONFIG, True),
        ("shop.py", True),
    ]


def test_advice_is_open_and_what_cannot_be_judged_is_a_gap(repo):
    verdict = verify(branch(repo, [{**NO_PRINT, "enforce": "advise"}, listing("json")], {"shop.py": NOISY}))
    assert (verdict["verdict"], statuses(verdict)) == ("inconclusive", ["open"])
    assert "cannot judge shop.py" in verdict["gaps"][0]


def test_a_dismissal_lets_the_review_go_on_until_the_break_grows(repo, serve):
    server = serve(reviewing([]))
    finding = only_finding(verify(branch(repo, [NO_PRINT], {"shop.py": NOISY})))
    pdks(repo, "verify", "dismiss", finding["id"], "--why", "It is a script.")
    assert (verify(repo, *MODEL)["verdict"], bool(server.requests)) == ("attested", True)
    assert verify(repo.write({"shop.py": NOISY + "print(2)\n"}))["verdict"] == "refuted"


def test_the_rules_gate_the_agents_tool_calls(repo, serve):
    noisy = shop.claim("def test_it():\n    print(1)\n")
    guarded = {**shop.claim(), "proof": {"path": "ci/test_x.py", "content": "x"}}
    calls = (Call("try_proof", noisy), Call("try_proof", guarded), Call("read", {"path": CONFIG}))

    def script(seen):
        return reviewing([])(seen) if is_adversary(seen) else NOTHING if seen.results else list(calls)

    server = serve(script)
    verify(branch(repo, [NO_PRINT], {"shop.py": shop.BROKEN}, protectedPaths=["ci"]), *MODEL)
    printed, protected, read = next(seen.results for seen in server.requests if seen.results)
    assert "Refused: discipline 'no-print' broken" in printed
    assert ("would modify protected path ci" in protected, "Refused" in read) == (True, False)
