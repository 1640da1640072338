"""Run `pdks` as `python -m polydeukes`."""

from polydeukes.cli.main import start

start()
