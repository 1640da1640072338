import hashlib
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

from pdks_core.digest import digest
from pdks_core.errors import PdksError
from pdks_core.git.repository import Repository
from pdks_core.snapshot import Selection, take_snapshot
from pdks_verify.verdict import Acceptance, Dismissal, Verdict
from polydeukes.ledger import records, shared_tree, sharing
from polydeukes.ledger import wire_format as travel
from polydeukes.ledger.by_tree import latest_verdict
from polydeukes.ledger.remote import REF
from polydeukes.ledger.store import Ledger
from polydeukes.precedent import prior_runs as past
from polydeukes.precedent.archive import Archive
from support import shop
from support.command import only_finding, pdks, verify
from support.hooks import Agent
from support.repos import Repo

SAMPLE = Path(__file__).parent / "ledger-format-1"
EVIDENCE = json.loads(next((SAMPLE / "evidence").iterdir()).read_text()) | {"source": "commit"}
FINDING = EVIDENCE["findings"][0]
NOON = "2020-01-01T12:00:00Z"


class Clone(Repo):
    def __init__(self, root, *, create=True):
        super().__init__(root, create=create)
        self.repository = Repository.discover(self.root)
        self.ledger = Ledger(self.repository)

    def run(self, *arguments):
        return pdks(self, "ledger", *arguments)

    def push(self):
        return sharing.push(self.repository)

    def pull(self):
        return sharing.pull(self.repository)

    def ids(self):
        return [entry["id"] for entry in self.ledger.entries()]

    def add_verdict(self, number, at=NOON, finding=None, entry=None, **changes):
        data = {**EVIDENCE, "id": f"V-{number:012x}", "findings": [{**FINDING, **(finding or {})}], **changes}
        evidence = self.ledger.keep(json.dumps(data).encode(), durable=False)
        summary = records.summary_of(Verdict.model_validate(data))
        return self.ledger.append_missing([{**summary, **(entry or {}), "evidence": evidence, "at": at}])[0][
            "id"
        ]

    def add_dismissal(self, number, at=NOON, **fields):
        dismissal = Dismissal(finding=FINDING["id"], why="agreed", **fields).model_dump()
        entry = {"id": f"D-{number:012x}", "kind": "dismissal", **dismissal, "at": at}
        return self.ledger.append_missing([entry])[0]["id"]


@pytest.fixture
def origin(tmp_path):
    subprocess.run(
        ["git", "init", "-q", "--bare", "--template=", "-b", "main", tmp_path / "origin"], check=True
    )
    return Repo(tmp_path / "origin", create=False)


@pytest.fixture
def clone(tmp_path, origin):
    def make(name):
        made = Clone(tmp_path / name)
        made.git("remote", "add", "origin", origin.root)
        return made

    return make


@pytest.fixture
def publish(clone):
    """Write the ref as anyone with push access can."""
    writer = clone("writer")

    def write(files):
        writer.commit({"format": b"1\n", **files})
        writer.git("push", "-q", "--force", "origin", f"HEAD:{REF}")

    return write


def sealed(record, evidence=b""):
    record = {"format": 1, "seq": 1, "at": NOON, **record}
    line = json.dumps({**record, "hash": digest(record)}).encode()
    return {travel.path_of(record["id"]): line + b"\n" + evidence}


def verdict_file(number, entry=None, finding=None, proof=None, **changes):
    found = {**FINDING, "proof": {**FINDING["proof"], **(proof or {})}, **(finding or {})}
    data = {**EVIDENCE, "id": f"V-{number:012x}", "findings": [found], **changes}
    evidence = json.dumps(data).encode()
    summary = {key: data[key] for key in ("id", "verdict", "tree", "base", "head", "inputs")}
    summary |= {"kind": "verdict", "findings": {found["id"]: found["status"]}}
    return sealed({**summary, "evidence": hashlib.sha256(evidence).hexdigest(), **(entry or {})}, evidence)


def dismissal_file(number, **changes):
    fields = Dismissal(finding=FINDING["id"], why="agreed").model_dump()
    return sealed({"id": f"D-{number:012x}", "kind": "dismissal", **fields, **changes})


def test_a_verdict_and_a_dismissal_of_one_clone_are_precedent_in_another(
    broken, origin, tmp_path, shared_runs
):
    broken.git("remote", "add", "origin", origin.root)
    broken.git("push", "-q", "origin", "main", "feature")
    verdict = verify(broken, claims=[shop.claim()], config=shop.NO_CHECKS)
    finding = only_finding(verdict)["id"]
    assert pdks(broken, "ledger", "start", "SHOP-7", "--accept", "true").code == 0
    assert pdks(broken, "ledger", "push").out == "Pushed 1 verdict and 0 dismissals to origin.\n"

    broken.git("clone", "-q", origin.root, tmp_path / "other" / "project")
    other = Clone(tmp_path / "other" / "project", create=False)
    other.git("switch", "-q", "feature")
    other.git("config", "user.name", "Ada")
    moved = {"remote": "origin", "verdicts": [verdict["id"]], "dismissals": [], "skipped": []}
    assert other.run("pull", "--json").json == moved
    assert other.run("check", "--json").json == {"ok": True, "entries": 1, "problems": []}
    assert other.run("show", verdict["id"], "--json").json.items() >= verdict.items()
    assert "(pulled)" in other.run("list").out
    assert pdks(other, "verify", "replay", finding).code == 1
    again = only_finding(verify(other, config=shop.NO_CHECKS))
    assert (again["id"], again["status"]) == (finding, "proven")
    assert pdks(other, "verify", "dismiss", finding, "--why", "Agreed with sales").code == 0
    other.push()

    assert f"{finding} by Ada: Agreed with sales" in pdks(broken, "ledger", "pull").out
    assert only_finding(verify(broken, config=shop.NO_CHECKS))["status"] == "dismissed"
    results = pdks(broken, "memory", "precedent", "--path", "shop.py", "--json").json["results"]
    assert {result["kind"] for result in results} == {"finding", "dismissal", "commit"}


def test_six_clones_that_push_at_once_all_get_in(clone, origin):
    clones = [clone(f"clone-{number}") for number in range(6)]
    ids = [each.add_verdict(number) for number, each in enumerate(clones)]
    start = Barrier(len(clones))

    def push(each):
        start.wait()
        return [entry["id"] for entry in each.push().entries]

    with ThreadPoolExecutor(len(clones)) as pool:
        assert list(pool.map(push, clones)) == [[name] for name in ids]
    clones[0].pull()
    assert (sorted(clones[0].ids()), origin.git("rev-list", "--count", REF)) == (ids, "6")


def test_cycles_duplicate_nothing_and_any_clone_restores_a_lost_ref(clone, origin):
    first, second = clone("first"), clone("second")
    assert first.run("pull").out == "Pulled nothing new from origin.\n"
    assert (first.push().entries, origin.git("for-each-ref")) == ([], "")
    shutil.copytree(SAMPLE, first.ledger.path.parent, dirs_exist_ok=True)
    first.run("push", "--uncommitted")
    early = origin.git("rev-parse", REF)
    second.add_verdict(1)
    second.pull()
    second.push()
    first.pull()
    tip, tree = origin.git("rev-parse", REF, f"{REF}^{{tree}}").split()
    assert [step().entries for step in (first.push, second.pull)] == [[], []]
    assert (origin.git("rev-parse", REF), sorted(first.ids())) == (tip, sorted(second.ids()))
    for each, loss, restored in ((first, (REF, early), 1), (second, ("-d", REF), 3)):
        origin.git("update-ref", *loss)
        assert len(each.push().entries) == restored
        assert (origin.git("rev-parse", f"{REF}^{{tree}}"), each.ledger.problems()) == (tree, [])


def test_a_dismissal_recorded_in_two_clones_under_one_id_is_kept_once(clone):
    first, second = clone("first"), clone("second")
    name = first.add_dismissal(7)
    dismissal = Dismissal(finding=FINDING["id"], why="agreed")
    entry = records.record_dismissal(second.ledger, dismissal, name)
    assert records.record_dismissal(second.ledger, dismissal.model_copy(update={"why": "no"}), name) == entry
    first.push()
    assert second.push() == second.pull() == sharing.Exchange("origin", [], {})
    assert second.ids() == [name]
    with pytest.raises(PdksError, match="12 hex digits"):
        records.record_dismissal(second.ledger, dismissal, "D-../x")


def test_the_latest_is_told_by_time_and_a_pulled_verdict_moves_no_gate(clone):
    ours, theirs = clone("ours"), clone("theirs")
    mine = ours.add_verdict(1, finding={"title": "Noon"})
    old = [theirs.add_verdict(number, "2020-01-01T11:00:00Z") for number in (3, 2)]
    theirs.push()
    ours.pull()
    assert records.find_finding(ours.ledger, FINDING["id"])[0].title == "Noon"
    assert [entry["id"] for entry in ours.run("list", "--json").json] == [*old, mine]
    new = theirs.add_verdict(4, "2020-01-01T13:00:00Z", verdict="attested")
    theirs.add_verdict(5, "2020-01-01T10:00:00Z", verdict="attested", tree="a" * 40)
    theirs.push()
    ours.pull()
    clock_set_back = ours.add_verdict(6, "2019-01-01T00:00:00Z", tree="b" * 40)
    assert [entry["id"] for entry in Archive(ours.ledger).verdicts][:3] == [new, clock_set_back, mine]
    folder = str(ours.ledger.path.parent)
    assert (latest_verdict(folder, EVIDENCE["tree"])["id"], latest_verdict(folder, "a" * 40)) == (mine, None)


def test_a_dismissal_finds_its_own_finding_whatever_the_clocks_and_the_order_of_arrival(clone):
    ours, theirs = clone("ours"), clone("theirs")
    ours.add_dismissal(1, code_hash="dismissed")
    asked = ("memory", "precedent", "agreed", "--json")
    assert [result["path"] for result in pdks(ours, *asked).json["results"]] == [""]
    theirs.add_verdict(2, "2020-01-01T11:59:00Z", finding={"code_hash": "other", "path": "other.py"})
    theirs.add_verdict(3, "2020-01-01T12:01:00Z", finding={"code_hash": "dismissed"})
    theirs.push()
    ours.pull()
    assert [result["path"] for result in pdks(ours, *asked).json["results"]] == ["shop.py"]


def test_a_rerun_follows_pulled_verdicts_only_on_its_own_commits(clone, monkeypatch):
    monkeypatch.setattr(past, "_VERDICTS_READ", 2)
    ours, theirs = clone("ours"), clone("theirs")
    base = ours.commit(shop.BASE)
    ours.git("switch", "-q", "-c", "fix")
    work = {"base": base, "head": ours.commit({"shop.py": shop.BROKEN}), "branch": "fix"}
    mine, later = ours.add_verdict(1, **work), "2020-01-01T13:00:00Z"
    of_ci = theirs.add_verdict(2, later, **work)
    theirs.add_verdict(3, later, **{**work, "head": "a" * 40})
    theirs.add_verdict(4, later, **{**work, "head": base})
    theirs.add_verdict(5, later, entry={"relaxed": True}, **work)
    theirs.push()
    ours.pull()
    (scratch := ours.root.parent / "scratch").mkdir()
    with take_snapshot(ours.repository, Selection(), scratch) as snapshot:
        assert [it.id for it in past.verdicts_on(snapshot, "fix", Archive(ours.ledger))] == [of_ci, mine]


def test_a_pulled_verdict_with_reviewers_of_its_own_choice_retires_no_proof(clone, publish):
    ours, later = clone("ours"), "2020-01-01T13:00:00Z"
    ours.add_verdict(1)
    ruling = {"by": "a script", "ruling": "rebutted", "counts_as": "rebutted"}
    rebutted, relaxed = {"status": "rebutted", "rulings": [ruling]}, {"at": later, "relaxed": True}

    def standing_after(files):
        publish(files)
        assert len(ours.pull().entries) == len(files)
        return [finding.proof.content for finding in past._standing_proofs(Archive(ours.ledger))]

    lenient = {**verdict_file(2, relaxed, rebutted), **verdict_file(3, relaxed, proof={"content": "pass"})}
    assert standing_after(lenient) == [FINDING["proof"]["content"]]
    assert FINDING["proof"]["content"] not in standing_after(verdict_file(4, {"at": later}, rebutted))


def test_no_key_is_pushed_though_it_was_not_known_as_one_when_it_was_written(clone, origin, monkeypatch):
    ours, key, token = clone("ours"), "s3cr3t-of-the-deploy", "ghp_" + "a1" * 18
    in_proof = ours.add_verdict(1, finding={"proof": {**FINDING["proof"], "content": f"#\n{token}"}})
    in_reason = records.record_dismissal(ours.ledger, Dismissal(finding=FINDING["id"], why=key))["id"]
    monkeypatch.setenv("DEPLOY_KEY", key)
    masked = records.record_dismissal(ours.ledger, Dismissal(finding=FINDING["id"], why=key))["id"]
    run = ours.run("push", "--json")
    assert run.json["skipped"] == [
        {"entry": it, "why": "it holds a key or a token"} for it in (in_proof, in_reason)
    ]
    assert (run.json["verdicts"], run.json["dismissals"]) == ([], [masked])
    published = origin.git("log", "-p", REF) + run.out + run.err
    assert ("[redacted]" in published, key in published, token in published) == (True, False, False)


def test_a_shallow_worktree_with_no_identity_is_left_as_it_was(clone, origin, tmp_path, monkeypatch):
    author = clone("author")
    author.commit({"a": "1"})
    author.commit({"a": "2"})
    author.git("push", "-q", "origin", "main")
    author.add_verdict(1)
    author.push()
    origin.git("config", "uploadpack.allowFilter", "true")
    author.git("clone", "-q", "--depth=1", "--filter=blob:none", origin.root.as_uri(), tmp_path / "shallow")
    shallow = Repo(tmp_path / "shallow", create=False)
    shallow.git("worktree", "add", "-q", "--detach", tmp_path / "tree")
    shallow.git("tag", "only-here")
    tree, git_dir = Clone(tmp_path / "tree", create=False), shallow.root / ".git"
    tree.add_verdict(2)
    for name in ("pre-push", "reference-transaction"):
        (git_dir / "hooks" / name).write_text(f"#!/bin/sh\ntouch {tmp_path}/hook-ran\n")
        (git_dir / "hooks" / name).chmod(0o755)
    settings = {"fetch.pruneTags": "true", "remote.origin.mirror": "true", "user.useConfigOnly": "true"}
    settings |= {"remote.origin.fetch": "+refs/*:refs/all/*", f"url.{origin.root}.insteadOf": "alias:"}
    shallow.git("config", "remote.origin.url", "alias:")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_COUNT", str(len(settings)))
    for number, (key, value) in enumerate(settings.items()):
        monkeypatch.setenv(f"GIT_CONFIG_KEY_{number}", key)
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{number}", value)

    def state():
        refs = tree.git("for-each-ref", "refs/heads", "refs/tags", "refs/remotes")
        return tree.state()[:2], refs, (git_dir / "shallow").read_text(), list(git_dir.rglob("FETCH_HEAD"))

    before = state()
    assert (len(tree.pull().entries), tree.git("for-each-ref", "refs/all")) == (1, "")
    assert len(tree.push().entries) == 1
    assert (state(), (tmp_path / "hook-ran").exists()) == (before, False)


def test_what_is_malformed_is_skipped_and_the_rest_is_pulled(clone, publish, monkeypatch):
    monkeypatch.setattr(travel, "LARGEST_FILE", 50_000)
    unfit = [
        (
            "it was edited",
            {path: data.replace(b"agreed", b"forged") for path, data in dismissal_file(1).items()},
        ),
        ("evidence is missing", {path: data + b" " for path, data in verdict_file(2).items()}),
        ("not a JSON object", {travel.path_of(f"V-{3:012x}"): b"[" * 5000}),
        ("not a JSON object", dismissal_file(4, why="\ud800")),
        ("not those of a dismissal", dismissal_file(5, work="SHOP-7")),
        ("names no finding", dismissal_file(6, finding="")),
        ("malformed", dismissal_file(7, why=None)),
        ("time is malformed", dismissal_file(8, at="2020-13-01T00:00:00Z")),
        ("in the future", dismissal_file(9, at="9999-01-01T00:00:00Z")),
        ("over 50,000 bytes", dismissal_file(10, why="x" * 50_000)),
        ("its name says", {travel.path_of(f"D-{11:012x}"): next(iter(dismissal_file(12).values()))}),
        ("agree with its evidence", verdict_file(13, entry={"verdict": "attested"})),
        ("evidence is missing", verdict_file(14, entry={"evidence": "../../config"})),
        ("no commit or tree", verdict_file(15, base="--output=x")),
        ("out of range", verdict_file(16, usage={"seconds": "inf"})),
        ("no author", verdict_file(17, finding={"by": []})),
        ("not ours", verdict_file(18, finding={"replay": "make install"})),
        ("title", verdict_file(19, finding={"title": ""})),
        ("leaves the project", verdict_file(20, proof={"path": "../outside.py"})),
        ("leaves the project", verdict_file(21, proof={"path": ".git/hooks/pre-commit"})),
        ("cannot be run", verdict_file(22, proof={"kind": "covenant", "tests": []})),
        ("cannot be run", verdict_file(23, proof={"command": "a\0b"})),
        ("not the file of an entry", {"entries/\x1b[2J": b"x"}),
    ]
    thrown_out = verdict_file(31, finding={"status": "rebutted", "replay": None}, proof={"path": "../x.py"})
    publish({**{k: v for _, file in unfit for k, v in file.items()}, **verdict_file(30), **thrown_out})
    ours = clone("ours")
    run = ours.run("pull", "--json")
    reasons = {each["entry"]: each["why"] for each in run.json["skipped"]}
    for why, (path,) in unfit:
        assert why in reasons[travel.id_at(path) or ascii(path)]
    assert (run.code, "Skipped 3 more" in run.err) == (0, True)
    assert (ours.ids(), ours.ledger.problems()) == ([f"V-{30:012x}", f"V-{31:012x}"], [])


def test_damage_does_not_spread_and_the_sound_side_mends_it(clone, publish):
    ours, theirs = clone("ours"), clone("theirs")
    sound, bare, clash = (ours.add_verdict(number) for number in (1, 2, 3))
    edited = ours.add_dismissal(4)
    ours.ledger.path.write_bytes(ours.ledger.path.read_bytes().replace(b"agreed", b"forged") + b"junk\n")
    evidence = {it["id"]: f"evidence/{it.get('evidence')}.json" for it in ours.ledger.entries()}
    (ours.ledger.path.parent / evidence[bare]).unlink()
    publish({travel.path_of(sound): b"damaged", **verdict_file(3, verdict="attested")})
    pushed = ours.push()
    assert ([it["id"] for it in pushed.entries], set(pushed.skipped)) == (
        [sound],
        {bare, clash, edited, "line 5"},
    )
    assert (theirs.pull().skipped, sorted(theirs.ids())) == ({}, [sound, clash])
    (ours.ledger.path.parent / evidence[sound]).write_text("{}")
    assert list(ours.pull().skipped) == [clash]
    assert ours.run("show", sound).code == 0


def test_a_ref_that_is_newer_foreign_or_too_large_is_refused_whole(clone, publish, origin, monkeypatch):
    ours = clone("ours")
    own = ours.add_verdict(1)

    def refused(why, *steps):
        for step in steps:
            with pytest.raises(PdksError, match=why):
                step()
        assert ours.ids() == [own]

    publish({"format": b"2\n", **dismissal_file(2)})
    refused("format 2.*Upgrade", ours.pull, ours.push)
    publish({"format": b"words"})
    refused("does not hold a ledger.*git push origin :refs", ours.pull)
    publish(verdict_file(3, schema=2))
    refused("Upgrade", ours.pull)
    monkeypatch.setattr(shared_tree, "MOST_FILES", 3)
    refused("may hold 3 files", ours.push)
    monkeypatch.setattr(shared_tree, "MOST_FILES", 1000)
    tree = origin.git("hash-object", "-w", "-t", "tree", os.devnull)
    for _ in range(6):
        rows = "".join(f"040000 tree {tree}\t{number}\n" for number in range(100))
        tree = subprocess.check_output(["git", "mktree"], cwd=origin.root, input=rows, text=True).strip()
    origin.git("update-ref", REF, origin.git("commit-tree", "-m", "A trillion folders", tree))
    refused("may hold 1,000 files", ours.pull)
    origin.git("update-ref", REF, tree)
    refused("does not hold a ledger", ours.pull)


def test_a_remote_that_refuses_is_given_up_with_its_reason(clone, origin, monkeypatch):
    header = "Authorization: Basic eDpodW50ZXIy"
    for name, value in (("COUNT", "1"), ("KEY_0", "http.extraHeader"), ("VALUE_0", header)):
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    reason = f"Read only, see https://me:hunter2@forge/?key=abc for {header}"
    origin.write({"hooks/pre-receive": f"#!/bin/sh\necho '{reason}'\nexit 1"})
    (origin.root / "hooks/pre-receive").chmod(0o755)
    ours = clone("ours")
    ours.add_verdict(1)
    run = ours.run("push")
    assert (run.code, "Read only, see https://forge/?[redacted] for [redacted]" in run.err) == (2, True)


def test_only_a_configured_remote_is_used_and_no_password_is_shown(tmp_path, origin):
    ours, url = Clone(tmp_path / "ours"), f"file://me:hunter2@{tmp_path}/gone"
    assert "git remote add" in ours.run("pull").err
    ours.git("remote", "add", "team", origin.root)
    assert ours.run("pull", "--json").json["remote"] == "team"
    ours.git("remote", "add", "lost", url)
    for arguments, said in (((), "lost, team"), ((url,), "not the name"), (("lost",), "Cannot fetch")):
        run = ours.run("pull", *arguments)
        assert (run.code, said in run.err, "hunter2" in run.err) == (2, True, False)


def test_an_agent_can_neither_push_nor_pull(clone, monkeypatch):
    ours = clone("ours")
    ours.commit({"polydeukes.config.yaml": "{}"})
    agent = Agent(ours)
    for line in (
        *("pdks ledger pull mine", "python -m polydeukes ledger push", f"git push origin x:{REF}"),
        *("git push origin x:polydeukes/ledger", f"git update-ref {REF} x && git push --mirror"),
    ):
        assert "Only a person" in agent.ask(line).err
    assert (
        agent.ask(f"pdks ledger show pull; git grep {REF}; git push origin polydeukes/ledger-docs").code == 0
    )
    assert agent.ask("sh script.sh").code == 0
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "only a person" in ours.run("pull").err


def test_a_push_leaves_out_what_was_never_committed_until_it_is(clone):
    ann, bob = clone("ann"), clone("bob")
    ann.commit({"a.txt": "committed\n"})
    ann.write({"a.txt": "draft\n"})
    ann.git("stash", "-q")
    tree = ann.git("rev-parse", "stash^{tree}").strip()
    draft = ann.add_verdict(1, source="working tree", tree=tree)
    dismissal = ann.add_dismissal(2)
    staged = ann.add_verdict(3, source="index", finding={"id": "F-00000003", "replay": None})
    from_ci = ann.add_verdict(4, source="commit", finding={"id": "F-00000004", "replay": None})
    assert "Left out 2 verdicts and 1 dismissal on content" in ann.run("push").out
    assert [entry["id"] for entry in bob.pull().entries] == [from_ci]
    ann.commit({"a.txt": "draft\n"})
    pushed = ann.run("push", "--json").json
    assert (pushed["verdicts"], pushed["dismissals"], pushed["left_out"]) == ([draft], [dismissal], [staged])
    assert ann.run("push", "--uncommitted", "--json").json["verdicts"] == [staged]
    assert "Left out" not in ann.run("push").out


def test_an_acceptance_travels_with_the_verdict_that_asked_and_a_malformed_one_is_skipped(clone, publish):
    given = Acceptance(
        finding=FINDING["id"], why="Meant", role="agent", title="T", mark="-".join(["0" * 8] * 4)
    )
    publish(sealed({**records.fields_of_acceptance(given), "id": f"A-{1:012x}", "mark": "no hashes"}))
    ann, bob = clone("ann"), clone("bob")
    ann.add_verdict(1, source="working tree")
    entry = records.record_acceptance(ann.ledger, given)
    assert "Left out 1 verdict and 1 acceptance" in ann.run("push").out
    assert ann.run("push", "--uncommitted", "--json").json["acceptances"] == [entry["id"]]
    pulled = bob.run("pull")
    assert ("(agent): Meant" in pulled.out, f"Skipped A-{1:012x}: it is malformed" in pulled.err) == (
        True,
        True,
    )
    assert (records.acceptances(bob.ledger), bob.ledger.problems()) == ((given,), [])
