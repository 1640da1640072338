from pdks_verify.languages.go.runner import GoRunner
from pdks_verify.languages.javascript.runner import NodeRunner
from pdks_verify.languages.python.runner import PythonRunner
from pdks_verify.languages.rust.runner import CargoRunner
from pdks_verify.runners.runner import Runner

RUNNERS: tuple[type[Runner], ...] = (PythonRunner, GoRunner, CargoRunner, NodeRunner)
