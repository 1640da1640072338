"""Run sandboxed jobs side by side, each only once, and stop those that nobody waits for."""

import asyncio
import threading
from collections import Counter
from collections.abc import Callable, Coroutine, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Generic, TypeVar

from pdks_verify.sandbox.machine import CORES

Answer = TypeVar("Answer")
_IS_URGENT = ContextVar("is_urgent", default=False)


@contextmanager
def urgently() -> Iterator[None]:
    """Let the jobs that this task starts meanwhile wait only for other urgent ones."""
    token = _IS_URGENT.set(True)
    try:
        yield
    finally:
        _IS_URGENT.reset(token)


class JobPool:
    """Runs one job for each core, each in a thread and with an event that tells it to stop."""

    def __init__(self) -> None:
        self._slots = asyncio.Semaphore(CORES)
        self._urgent_slots = asyncio.Semaphore(CORES)
        self._stops: set[threading.Event] = set()
        self._is_stopped = False

    async def run(self, work: Callable[[threading.Event], Answer]) -> Answer:
        if not _IS_URGENT.get():
            async with self._slots:
                return await self._run_now(work)
        async with self._urgent_slots:
            holder = asyncio.create_task(self._hold_a_slot())
            try:
                return await self._run_now(work)
            finally:
                holder.cancel()

    async def _hold_a_slot(self) -> None:
        """Take an ordinary slot once one is free, so that no further job starts on an urgent one's core."""
        async with self._slots:
            await asyncio.Event().wait()

    async def _run_now(self, work: Callable[[threading.Event], Answer]) -> Answer:
        if self._is_stopped:
            raise asyncio.CancelledError
        stop = threading.Event()
        self._stops.add(stop)
        try:
            return await asyncio.to_thread(work, stop)
        finally:
            stop.set()
            self._stops.remove(stop)

    def stop(self) -> None:
        self._is_stopped = True
        for stop in self._stops:
            stop.set()


class SharedTasks(Generic[Answer]):
    """Gives all who ask under one key the same task, and cancels it when the last of them gives up."""

    def __init__(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[Answer]] = {}
        self._waiting = Counter[Hashable]()

    async def result(self, key: Hashable, start: Callable[[], Coroutine[None, None, Answer]]) -> Answer:
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(start())
        task = self._tasks[key]
        self._waiting[key] += 1
        try:
            return await asyncio.shield(task)
        finally:
            self._waiting[key] -= 1
            if not self._waiting[key] and task.cancel():
                del self._tasks[key]
