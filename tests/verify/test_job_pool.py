"""Which sandboxed jobs wait for which."""

import asyncio

from pdks_verify.execution import scheduling
from pdks_verify.execution.scheduling import JobPool, urgently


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
