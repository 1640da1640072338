from pdks_verify.runners.python import PythonRunner
from pdks_verify.runners.runner import Runner

RUNNERS: tuple[type[Runner], ...] = (PythonRunner,)
"""The first also serves commands that none recognises, such as `make test`."""
