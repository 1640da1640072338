from pdks_verify.runners.cargo import CargoRunner
from pdks_verify.runners.go import GoRunner
from pdks_verify.runners.node import NodeRunner
from pdks_verify.runners.python import PythonRunner
from pdks_verify.runners.runner import Runner

RUNNERS: tuple[type[Runner], ...] = (PythonRunner, GoRunner, CargoRunner, NodeRunner)
