import asyncio

import polydeukes as api
from support import shop
from support.rules import NO_PRINT, configure, ir, write


def test_the_covenant_verbs(repo, capsys):
    configure(repo, {"disciplines": [NO_PRINT]}).commit({"a.py": ""})
    calls = ir(write("a.py", "print("))
    blocked = api.check_covenant(api.CheckCovenantSpec(repo_root=repo.root, input=calls))
    assert blocked.breaks == (api.Break("no-print", "blocked", "adds print(", "Use the logger.", "a.py", 1),)
    diff = repo.write({"a.py": "print("}).diff().decode()
    assert api.check_change_set(api.CheckChangeSetSpec(repo_root=repo.root, diff=diff)) == blocked
    advised = api.check_covenant(
        api.CheckCovenantSpec(repo_root=str(repo.root), input=calls, enforce="advise")
    )
    assert (type(blocked), type(advised), "no-print" in advised.advisories) == (api.Blocked, api.Upheld, True)
    assert capsys.readouterr() == ("", "")


def test_failures_are_results(repo, tmp_path):
    assert isinstance(api.check_covenant(api.CheckCovenantSpec(repo_root=repo.root, input=ir())), api.Blocked)
    root, nowhere = configure(repo, {}).root, tmp_path / "nowhere"
    for spec in ({"input": {}}, {"input": {"x": object()}}, {"input": ir(), "enforce": "Block"}):
        assert isinstance(api.check_covenant(api.CheckCovenantSpec(repo_root=root, **spec)), api.Unjudged)
    assert isinstance(api.verify(api.VerifySpec(repo_root=root, base="nope")), api.Unjudged)
    assert isinstance(api.memory_ingest(api.MemoryIngestSpec(root=nowhere)), api.Unavailable)
    assert not nowhere.exists()


def test_the_memory_verbs(repo):
    repo.commit({"adr.md": "# Shipping\n\nOrders of fifty ship free.\n"})
    assert api.memory_ingest(api.MemoryIngestSpec(root=repo.root)) == api.Ingested(1)
    (hit,) = api.memory_search(api.MemorySearchSpec(root=repo.root, query="free orders")).hits
    assert (hit.path, hit.doc_title, hit.superseded_by) == ("adr.md", "Shipping", ())
    assert api.memory_search(api.MemorySearchSpec(root=repo.root, query="zebra")) == api.Empty()


def test_the_async_verbs_run_side_by_side(repo):
    configure(repo, {"verify": shop.NO_CHECKS, "disciplines": [NO_PRINT]}).branch(
        shop.BASE, {"a.py": "print(1)"}
    )
    spec = api.VerifySpec(repo_root=repo.root)

    async def everything():
        return api.verify(spec), *await asyncio.gather(
            api.verify_async(spec),
            api.check_covenant_async(api.CheckCovenantSpec(repo_root=repo.root, input=ir())),
            api.check_change_set_async(api.CheckChangeSetSpec(repo_root=repo.root, diff=repo.diff("main"))),
            api.memory_ingest_async(api.MemoryIngestSpec(root=repo.root)),
            api.memory_search_async(api.MemorySearchSpec(root=repo.root, query="x")),
        )

    results = asyncio.run(everything())
    assert list(map(type, results)) == [
        api.Verdict,
        api.Verdict,
        api.Upheld,
        api.Blocked,
        api.Ingested,
        api.Empty,
    ]
    assert {verdict.verdict for verdict in results[:2]} == {"refuted"}
    assert all(getattr(api, name).__name__ == name for name in api.__all__)
