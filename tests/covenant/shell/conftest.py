import json
from pathlib import Path

import pytest

from pdks_covenant.shell.analysis import analyse


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """The analysis never writes, so all tests share one copy."""
    root = tmp_path_factory.mktemp("home").resolve() / "repo"
    for name, text in json.loads((Path(__file__).parent / "fixture.json").read_text())["files"].items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (root / ".git").mkdir()
    return root


@pytest.fixture(scope="session")
def analysed(project):
    variables = {"HOME": str(project.parent), "CLAUDE_PROJECT_DIR": str(project)}
    return lambda line: analyse(line, str(project), variables)


@pytest.fixture(scope="session")
def written(project, analysed):
    return lambda line: [write.path.removeprefix(f"{project}/") for write in analysed(line).writes]
