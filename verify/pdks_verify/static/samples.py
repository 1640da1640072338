"""Tell the files that may be broken on purpose: test fixtures and templates."""

import re

from pdks_core.git.objects import Tree
from pdks_verify.file_kinds import is_test
from pdks_verify.static.lookup import text_in

_FIXTURE_FOLDER = re.compile(
    r"(^|/)(_*(test[_-]?)?fixtures?_*|test[_-]?data|__snapshots__|__testfixtures__|corpus|snippets)/",
    re.IGNORECASE,
)
_DATA_FOLDER = re.compile(
    r"(^|/)(data|(test[_-]?)?cases|samples?|examples?|inputs?|outputs?|resources|files|assets|golden|expected"
    r"|snapshots|baselines|roots|ui|compile[_-]fail)/"
)
_NAMED_AS_BROKEN = re.compile(
    r"(?<![a-z])(invalid|broken|bad|malformed|corrupt|unpars|syntax.?err|fail)", re.IGNORECASE
)
_NAMED_AS_TEST = re.compile(r"(^|/)(test_[^/]*\.py|conftest\.py)$|[._](test|spec)\.(py|go|[cm]?[jt]sx?)$")
_TEMPLATE_FOLDER = re.compile(r"(^|/)[\w.-]*(templates?|skeletons?|scaffolds?)[\w.-]*/")
_PLACEHOLDER = re.compile(r"\{\{.*\}\}|\{%|<%|\$\{?[A-Za-z_]|__[A-Z_]+__")


def is_sample(tree: Tree, path: str) -> bool:
    return is_fixture(path) or _is_template(tree, path)


def is_fixture(path: str) -> bool:
    """Return whether tests read the file as their input, so that its faults may be the point of it."""
    if _FIXTURE_FOLDER.search(path):
        return True
    if not is_test(path) or _NAMED_AS_TEST.search(path):
        return False
    return bool(_DATA_FOLDER.search(path) or _NAMED_AS_BROKEN.search(path))


def _is_template(tree: Tree, path: str) -> bool:
    """Return whether the file becomes code only once a generator has filled it in."""
    folder = _TEMPLATE_FOLDER.search(path)
    is_in_templates = folder and f"{path[: folder.end()]}__init__.py" not in tree
    return "{{" in path or bool(is_in_templates and _PLACEHOLDER.search(text_in(tree, path)))
