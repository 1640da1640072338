"""What sharing a ledger costs, as whole commands against a remote on the same disk."""

import json
import os
import tempfile
from pathlib import Path

from measuring import timed, use_own_tools
from pdks_core.digest import digest
from pdks_core.git.repository import Repository
from pdks_verify.verdict import Dismissal, Verdict
from polydeukes.ledger.records import summary_of
from polydeukes.ledger.store import Ledger
from support.command import INSTALLED
from support.repos import Repo

VERDICTS, DISMISSALS = 4500, 500
SAMPLES = Path(__file__).parent.parent / "tests/umbrella/ledger-format-1/evidence"
AT = "2020-01-01T12:00:00Z"


def fill(repo, verdicts, dismissals=()):
    """Each verdict has a proven finding of its own."""
    ledger, sample = Ledger(Repository.discover(repo.root)), next(SAMPLES.iterdir()).read_text()
    finding, entries = json.loads(sample)["findings"][0]["id"], []
    for number in verdicts:
        data = {**json.loads(sample.replace(finding, f"F-{number:08x}")), "id": f"V-{digest(number)[:12]}"}
        data["source"] = "commit"
        evidence = ledger.keep(json.dumps(data).encode(), durable=False)
        entries.append({**summary_of(Verdict.model_validate(data)), "evidence": evidence, "at": AT})
    for number in dismissals:
        fields = Dismissal(finding=f"F-{number:08x}", why="Agreed with sales").model_dump()
        entries.append({"id": f"D-{digest(number)[:12]}", "kind": "dismissal", **fields, "at": AT})
    ledger.append_missing(entries)


def report(what, repo, command):
    """Processor time, git's included, which other work on the machine disturbs less than the clock."""
    before = os.times()
    _, peak, output = timed([INSTALLED, "ledger", command], repo.root)
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    print(f"{what}: {seconds:.1f} s, {peak:.0f} MB. {output.decode().splitlines()[0]}", flush=True)


def main():
    use_own_tools()
    with tempfile.TemporaryDirectory() as folder:
        first, second, origin = (
            Repo(Path(folder, "first")),
            Repo(Path(folder, "second")),
            Path(folder, "origin"),
        )
        first.git("init", "-q", "--bare", origin)
        for repo in (first, second):
            repo.git("remote", "add", "origin", origin)
        report("Pull of an empty ledger", second, "pull")
        fill(first, range(VERDICTS), range(DISMISSALS))
        report("First push", first, "push")
        report("First pull", second, "pull")
        fill(second, [VERDICTS])
        report("Push of one more", second, "push")
        report("Pull of one more", first, "pull")
        report("Check", first, "check")


if __name__ == "__main__":
    main()
