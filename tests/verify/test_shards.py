"""`--shard K/N` and `pdks verify merge`."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdks_verify.shards.slicing import Shard
from support import shop
from support.command import pdks, statuses, verify
from support.model_server import Call
from support.scripts import NOTHING, is_adversary, rulings

pytestmark = pytest.mark.usefixtures("shared_runs", "sandbox")


def shards(repo, count, *flags, name="shard", **options):
    paths = [repo.root.parent / f"{name}-{number}.json" for number in range(1, count + 1)]
    for number, path in enumerate(paths, 1):
        path.write_text(json.dumps(verify(repo, "--shard", f"{number}/{count}", *flags, **options)))
    return paths


def merge(repo, *paths):
    return pdks(repo, "verify", "merge", *paths, "--format", "json")


def judged(verdict):
    """How many calls it took to rule on the claims is no part of the judgment."""
    reviewers = [it for it in verdict["coverage"]["reviewers"] if it["role"] == "proposer"]
    return {**verdict, "id": "", "usage": {}, "coverage": {**verdict["coverage"], "reviewers": reviewers}}


def test_the_merged_verdict_is_the_unsharded_one(repo, serve, tmp_path):
    files = {f"m{n}.py": "".join(f"value_{n}_{line} = 1\n" for line in range(300)) for n in range(5)}
    base = {
        **shop.BASE,
        "tests/test_tax.py": "import shop\n\ndef test_tax():\n    assert shop.tax(20) == 2\n",
    }
    repo.branch(base, {**files, "shop.py": shop.BROKEN.replace("// 10", "// 5")})

    def script(seen):
        if is_adversary(seen):
            return rulings(seen, "upheld")
        shown = re.findall(r"=== (m[024]\.py)", seen.text)
        found = [shop.claim(None, path=path, line=1, title=f"{path} is dubious") for path in shown]
        return Call("submit_findings", {"findings": [*found, shop.claim()]}) if shown else NOTHING

    server, flags = serve(script), ("--model", "anthropic:any", "--afresh")
    paths = shards(repo, 3, *flags)
    assert pdks(repo, "ledger", "list", "--json").json == []
    asked = [seen.text for seen in server.requests if not is_adversary(seen)]
    whole, merged = verify(repo, *flags), merge(repo, *reversed(paths))
    assert statuses(whole) == ["proven"] * 2 + ["upheld"] * 3
    assert (merged.code, judged(merged.json)) == (1, judged(whole))
    assert len(asked) == whole["coverage"]["reviewers"][0]["units"]
    assert pdks(repo, "ledger", "list", "--json").json[-1]["id"] == merged.json["id"]


def test_a_missing_foreign_or_damaged_shard_is_inconclusive(repo):
    repo.branch(shop.BASE, {"shop.py": shop.HARMLESS})
    first, second = shards(repo, 2, config=shop.NO_CHECKS)
    assert (merge(repo, first, second, second).code, merge(repo, first, second).json["gaps"]) == (0, [])
    _, of_other_rules = shards(repo, 2, "--fail-on", "open", name="rules", config=shop.NO_CHECKS)
    whole, torn = (first.with_name(name) for name in ("whole.json", "torn.json"))
    whole.write_text(json.dumps(verify(repo, config=shop.NO_CHECKS)))
    torn.write_text(second.read_text()[:500])
    _, of_other_code = shards(repo.write({"more.py": ""}), 2, name="code", config=shop.NO_CHECKS)
    for paths, cause in (
        ([first], "Missing shard: 2/2"),
        ([first, first], "Missing shard: 2/2"),
        ([first, of_other_code], "another change"),
        ([first, second, of_other_code], "another change"),
        ([first, second, of_other_rules], "another config"),
        ([first, whole], "not the output of"),
        ([first, torn], "is not JSON"),
        ([first.with_name("*.json")], "No such file"),
    ):
        run = merge(repo, *paths)
        assert (run.code, run.json["verdict"], cause in " ".join(run.json["gaps"])) == (
            2,
            "inconclusive",
            True,
        )
    assert pdks(repo, "verify", "report", first).code == 2


@pytest.mark.parametrize("text", ["0/2", "3/2", "1", "a/b", "1/0", "1/999", "-1/2", ""])
def test_a_shard_that_is_none_is_refused(broken, text):
    run = pdks(broken, "verify", f"--shard={text}")
    assert (run.code, run.out, "Write K/N" in run.err) == (2, "", True)


@given(st.dictionaries(st.text(max_size=4), st.integers(1, 5), max_size=40), st.integers(1, 8))
def test_every_part_has_one_shard_and_the_loads_are_even(weights, count):
    shares = [Shard(number, count).share(weights) for number in range(1, count + 1)]
    assert sorted(part for share in shares for part in share) == sorted(weights)
    heaviest = max(sum(map(weights.get, share)) for share in shares)
    assert heaviest <= sum(weights.values()) / count + max(weights.values(), default=0)


def test_shards_that_were_stored_without_evidence_still_merge(broken):
    paths = shards(broken, 2, claims=[shop.claim()], config=shop.NO_CHECKS)
    for path in paths:
        report = json.loads(path.read_text())
        account = report["shard"]["account"]
        del account["required"], account["evidence"], account["coverage"]["changed_lines"]
        path.write_text(json.dumps(report))
    merged = merge(broken, *paths).json
    assert (statuses(merged), merged["headline"]) == (["proven"], "1 finding blocks this change")
