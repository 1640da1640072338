"""Run `pdks`, and stop it once its stdin closes, which also happens if its parent is killed outright."""

import os
import signal
import threading

from polydeukes.cli.main import start


def _stop_at_the_end_of(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_at_the_end_of, args=[os.dup(0)], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    start()
