"""The searches keep to their budget, and say what they left."""

import asyncio

import pytest

from pdks_verify.execution import scheduling
from pdks_verify.execution.budget import Deadline, SearchBudget
from pdks_verify.execution.scheduling import JobPool, SharedTasks, urgently
from pdks_verify.probes.registry import could_not_start
from pdks_verify.runners.report import RecordedTest, Report
from support.command import verify
from support.shop import BASE, HARMLESS


def test_a_deadline_ends_a_loop_and_says_so():
    late, early = Deadline(-1), Deadline(1000)
    assert (list(late.until("ab")), late.was_missed) == ([], True)
    assert (list(early.until("ab")), early.was_missed) == (["a", "b"], False)


def test_source_that_there_was_no_time_to_read_is_named(repo, sandbox, shared_runs, monkeypatch):
    monkeypatch.setattr(SearchBudget, "deadline", lambda *_: Deadline(-1))
    verdict = verify(repo.branch(BASE, {"shop.py": HARMLESS}), probes=["differential", "api", "mutation"])
    left = {it["name"]: it["not_reached"] for it in verdict["coverage"]["probes"] if it["not_reached"]}
    assert sorted(left) == ["api", "differential", "mutation"]
    assert all(row.startswith("shop") and row.endswith("(out of time)") for (row,) in left.values())


def test_a_shared_job_is_stopped_only_when_the_last_who_waits_gives_up():
    async def scenario():
        pool, tasks, stops = JobPool(), SharedTasks(), []

        def job(stop):
            stops.append(stop)
            stop.wait(60)

        first, second = (asyncio.create_task(tasks.result("key", lambda: pool.run(job))) for _ in range(2))
        while not stops:
            await asyncio.sleep(0.001)
        first.cancel()
        await asyncio.sleep(0.01)
        assert (len(stops), stops[0].is_set()) == (1, False)
        second.cancel()
        assert await asyncio.to_thread(stops[0].wait, 30)

    asyncio.run(scenario())


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        (Report(exit_code=4), True),
        (Report(exit_code=2, complete=True, tests=(RecordedTest(id="t", file="t", outcome="failed"),)), True),
        (Report(exit_code=1, tests=(RecordedTest(id="t::a", file="t", name="a", outcome="failed"),)), False),
        (Report(exit_code=5, complete=True), False),
    ],
    ids=["no report", "nothing loads", "a test fails", "no tests"],
)
def test_whether_a_suite_started(report, expected):
    assert could_not_start(report) == expected


def test_no_search_runs_after_a_suite_that_could_not_start(repo, sandbox, shared_runs):
    repo.branch({**BASE, "conftest.py": "import absent\n"}, {"shop.py": HARMLESS})
    probes = verify(repo, probes=["differential"])["coverage"]["probes"]
    (probe,) = (each for each in probes if each["name"] == "differential")
    assert (probe["did"], "could not start" in probe["not_reached"][0]) == ("did not run", True)


def test_an_urgent_job_does_not_wait_for_a_full_pool_and_an_ordinary_one_does(monkeypatch):
    monkeypatch.setattr(scheduling, "CORES", 2)

    async def run():
        pool, ran = JobPool(), []
        busy = [asyncio.create_task(pool.run(lambda stop: stop.wait(30))) for _ in range(2)]
        ordinary = asyncio.create_task(pool.run(lambda _: ran.append("ordinary")))
        await asyncio.sleep(0)
        with urgently():
            await pool.run(lambda _: ran.append("urgent"))
        assert not any(it.done() for it in busy)
        for it in busy:
            it.cancel()
        await ordinary
        return ran

    assert asyncio.run(run()) == ["urgent", "ordinary"]
