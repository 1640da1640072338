"""A signal is obeyed even while a task computes."""

import asyncio
import signal

import pytest

from polydeukes.cli.interrupts import obeyed


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_task_that_never_awaits_is_stopped_and_the_others_clean_up(number):
    steps = []

    async def computing():
        signal.raise_signal(number)
        steps.append("went on")

    async def waiting():
        try:
            await asyncio.sleep(60)
        finally:
            signal.raise_signal(number)
            steps.append("cleaned up")

    async def both():
        await asyncio.gather(waiting(), computing())

    with pytest.raises(KeyboardInterrupt), obeyed():
        asyncio.run(both())
    assert steps == ["cleaned up"]
