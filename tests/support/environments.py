"""A Python environment for the projects under test: pytest and nothing else, as plugins slow every run."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.util import find_spec
from pathlib import Path

from pdks_verify.sandbox.job import TOOLS

_PYTEST = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py")
# The suite starts pytest over a thousand times, for a few tests each. Collecting garbage is a third of that.
_QUICK_START = "import atexit, gc; gc.disable(); gc.collect = lambda *_: 0; atexit.register(gc.freeze)\n"
# A distribution's optimised build starts pytest a third faster than one that pyenv compiled.
_SYSTEM_PYTHON = Path("/usr/bin/python{}.{}".format(*sys.version_info))


def create_environment(folder, *, with_pytest=False):
    """Returns its site-packages. An empty one is built on this interpreter, wherever that is installed."""
    if with_pytest and _SYSTEM_PYTHON.exists():
        subprocess.run([_SYSTEM_PYTHON, "-I", "-m", "venv", "--without-pip", folder], check=True)
    else:
        venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    if with_pytest:
        _add_pytest(folder, site)
    return site


def _add_pytest(folder, site):
    for origin in (Path(find_spec(name).origin) for name in _PYTEST):
        if origin.name == "__init__.py":
            package = origin.parent
            for part in (package, *package.parent.glob(f"{package.name}-*.dist-info")):
                shutil.copytree(part, site / part.name, dirs_exist_ok=True)
        else:
            shutil.copy2(origin, site)
    (site / "quick.pth").write_text(_QUICK_START)
    script = folder / "bin/pytest"
    script.write_text(f"#!{folder}/bin/python\nimport pytest\nraise SystemExit(pytest.main())\n")
    script.chmod(0o755)
    # No bytecode can be written from the sandbox, so it is written here, for pytest and for our tools.
    compile_tools = [folder / "bin/python", "-m", "compileall", "-q", TOOLS]
    variables = {"PATH": os.defpath, "PYTHONPATH": str(TOOLS), "PYTEST_PLUGINS": "pdks_pytest"}
    for command in (compile_tools, [script, "--help"]):
        subprocess.run(command, cwd=folder, env=variables, capture_output=True, check=True)
