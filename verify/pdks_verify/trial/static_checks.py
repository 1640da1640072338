"""Find what can be held against a proof before it runs."""

import re
from pathlib import PurePosixPath

from pdks_core.files import tree_path
from pdks_core.snapshot import Snapshot
from pdks_verify.changed_names import ChangedNames, words_of
from pdks_verify.claims import ProofFile
from pdks_verify.file_kinds import is_harness, is_manifest
from pdks_verify.syntax.outline import outline

_READS_SOURCE = re.compile(
    r"\b(getsource\w*|getcomments|getdoc|findsource|__code__|__doc__|__version__"
    r"|dis\.(dis|Bytecode|get_instructions)|linecache|include_(str|bytes)!|CARGO_PKG_VERSION)"
    r"|importlib\.metadata|Function\.prototype\.toString|go/(parser|ast)|[\"'`](git[\"'` ]|\.git[/\"'`])"
    r"|\b(readFile\w*|ReadFile|read_to_string|os\.Open)\(.*(\.([cm]?[jt]sx?|go|rs)|package\.json)[\"'`]"
)
_STEERS_RUNNER = re.compile(
    r"\b(pytest_plugins|def pytest_\w+|pluginmanager|sys\.set(trace|profile)|(PDKS|pdks)_\w+|func TestMain)\b"
)
_LOOKS_AROUND = re.compile(
    r"\b(hasattr|getattr|dir|vars|find_spec|importorskip|signature|getfullargspec|hasOwn\w*|Object\.keys"
    r"|MethodByName|FieldByName)\(|\b(typeof|__dict__|__all__)\b|\?\.|[\"'] in \w|\bif \(!?\w+\.\w+\)"
    r"|\bexcept\b[^:]*(:|Error)|\bcatch\b"
)
_CHANCE = re.compile(r"\b(rand\w*|urandom|uuid\w*|secrets|time|datetime|Date|getpid|[Tt]hread\w*|id\()")
_PRIVATE = re.compile(
    r"(?:\.|\bimport\b.*[\s,(]|setattr\([^,]*,\s*[\"']|object\([^,]*,\s*[\"'])(_[A-Za-z]\w*)"
)
_PUBLIC_DESPITE_UNDERSCORE = {"_asdict", "_replace", "_fields", "_make", "_exit"}


def objection_to(snapshot: Snapshot, proof: ProofFile) -> str | None:
    path = tree_path(proof.path)
    if path is None:
        return "its path leaves the project"
    if is_harness(path) or is_manifest(path) or path.endswith(("__init__.py", "build.rs")):
        return f"{path} would steer the runner, and a proof is one plain test file"
    for tree in (snapshot.head, snapshot.base):
        if any(str(part) in tree for part in (path, *PurePosixPath(path).parents)):
            return f"{path} would replace a file of the project, and a proof is one new file"
    code = code_of(proof)
    if found := _READS_SOURCE.search(code):
        return f"it inspects source text, version or git state (`{found[0]}`) instead of behaviour"
    if found := _STEERS_RUNNER.search(code):
        return f"it reaches into the test runner (`{found[0]}`)"
    return None


def code_of(proof: ProofFile) -> str:
    file = outline(proof.path, proof.content)
    return file.code(file.all_lines)


def side_tested_for(proof: ProofFile, names: ChangedNames) -> str | None:
    """Return a name that only one side has, if the proof checks what is there before it acts."""
    code = code_of(proof)
    one_sided = words_of(code) & (names.added | names.removed)
    used = [
        name
        for name in sorted(one_sided)
        if re.search(rf"[.\"']{name}\b|import .*\b{name}\b|\b{name}=", code)
    ]
    return used[0] if used and _LOOKS_AROUND.search(code) else None


def private_name_used(proof: ProofFile) -> str | None:
    code = code_of(proof)
    own = set(re.findall(r"(?:def |class |self\.|this\.)(_\w+)", code))
    return min(set(_PRIVATE.findall(code)) - own - _PUBLIC_DESPITE_UNDERSCORE, default=None)


def depends_on_chance(proof: ProofFile) -> bool:
    return _CHANCE.search(code_of(proof)) is not None
