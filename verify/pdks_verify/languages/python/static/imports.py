"""Find imports of the project's own Python that fail, also in files that the change leaves alone."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from pdks_core.git.objects import Tree
from pdks_core.snapshot import Snapshot
from pdks_verify.file_kinds import is_generated, is_manifest
from pdks_verify.languages.python.static.modules import Import, ModuleIndex, interface_of
from pdks_verify.languages.python.static.sandboxed import ask_python
from pdks_verify.static.faults import Fault, FaultKind, Inspection
from pdks_verify.static.lookup import files_with_words, may_appear_later, text_in
from pdks_verify.static.samples import is_sample

_BUILT = re.compile(r"(^|/)(_*version_*|\w+_pb2(_grpc)?)$")
_ALTERS_IMPORTS = re.compile(r"\bsys\.(path\b|modules\[|meta_path)|\b__path__\s*(=|\.)|declare_namespace")
_MOST_TRIED = 50
_SECONDS = 30


async def check(inspection: Inspection) -> list[Fault]:
    snapshot = inspection.snapshot
    paths = inspection.ending_in(".py")
    if not inspection.is_replay:
        importers = files_with_words(snapshot.head, _lost_names(snapshot), ".py")
        paths = sorted({*paths, *(path for path in importers if not is_sample(snapshot.head, path))})
    reader = _ImportReader(snapshot)
    suspects = await inspection.introduced(reader.find, paths)
    return await _confirmed(inspection, reader, suspects) if suspects else []


def _lost_names(snapshot: Snapshot) -> set[str]:
    """Return the names of the modules, and the names in them, that base has and head has not."""
    lost: set[str] = set()
    for change in snapshot.changes:
        if not (change.old_path and change.old_path.endswith(".py")):
            continue
        module = posixpath.basename(change.old_path.removesuffix(".py").removesuffix("/__init__"))
        if change.old_path != change.new_path:
            lost.add(module)
            continue
        old = interface_of(text_in(snapshot.base, change.old_path))
        new = interface_of(text_in(snapshot.head, change.old_path))
        lost |= old.names - new.names
        stars = [{it.module for it in side.imports if it.name == "*"} for side in (old, new)]
        if stars[0] - stars[1]:
            lost.add(module)
    return lost


class _ImportReader:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._base, self.head = ModuleIndex(snapshot.base), ModuleIndex(snapshot.head)
        self.imports: dict[Fault, Import] = {}

    async def find(self, tree: Tree, paths: Sequence[str]) -> list[Fault]:
        index = self.head if tree is self._snapshot.head else self._base
        return [fault for path in paths for fault in self._faults(index, path)]

    def _faults(self, index: ModuleIndex, path: str) -> Iterator[Fault]:
        text = text_in(index.tree, path)
        for item in interface_of(text).imports:
            if not item.is_guarded and (fault := self._fault(index, path, item)):
                fault = replace(fault, is_certain=fault.is_certain and not _ALTERS_IMPORTS.search(text))
                self.imports[fault] = item
                yield fault

    def _fault(self, index: ModuleIndex, path: str, item: Import) -> Fault | None:
        locations = index.locations(path, item.module) or self._earlier_locations(index, path, item)
        present = list(filter(index.exists, locations))
        if not locations:
            return None
        if not present:
            subject, message = item.module, f"No module named '{item.module}'"
            is_certain = not any(_may_be_virtual(index, location) for location in locations)
        else:
            answers = {item.name in ("", "*") or index.provides(it, item.name) for it in present}
            if True in answers:
                return None
            subject = f"{item.module.rstrip('.')}.{item.name}"
            message, is_certain = f"cannot import name '{item.name}' from '{item.module}'", answers == {False}
            locations = [posixpath.join(it, item.name) for it in present if _is_folder(index, it)]
        if any(_is_built(index.tree, location) for location in locations):
            return None
        return Fault(FaultKind.IMPORT, path, item.line, subject, message, is_certain)

    def _earlier_locations(self, index: ModuleIndex, path: str, item: Import) -> list[str]:
        """Return where base had the module.

        A package that is gone was still the project's own, unless a dependency took its place.
        """
        if index is self._base:
            return []
        locations = list(filter(self._base.file_at, self._base.locations(path, item.module)))
        package = item.module.partition(".")[0]
        if locations and any(
            is_manifest(change.path) and package in " ".join(hunk.added).lower().replace("-", "_")
            for change in self._snapshot.changes
            for hunk in change.hunks
        ):
            return []
        return locations


def _is_folder(index: ModuleIndex, location: str) -> bool:
    return index.is_package(location) or index.file_at(location) is None


def _may_be_virtual(index: ModuleIndex, location: str) -> bool:
    """Return whether a package above the module may add it as it runs, as `six.moves` does."""
    above = [location[:end] for end, character in enumerate(location) if character == "/"]
    return any(_ALTERS_IMPORTS.search(text_in(index.tree, index.file_at(it) or "")) for it in above)


@lru_cache(maxsize=1024)
def _is_built(tree: Tree, location: str) -> bool:
    """Return whether a build makes this module. `*.so` is ignored everywhere, so that shows nothing."""
    if _BUILT.search(location) or is_generated(f"{location}.py"):
        return True
    if may_appear_later(tree, (f"{location}.py", f"{location}/__init__.py")):
        return True
    recipes = ("setup.py", "pyproject.toml", "Cargo.toml", "CMakeLists.txt", "meson.build", "build.py")
    texts = (text_in(tree, it) for it in files_with_words(tree, [posixpath.basename(location)], *recipes))
    return any(
        re.search(r"Extension\(|maturin|pyo3|pybind11|nanobind|extension_module|cffi", it) for it in texts
    )


async def _confirmed(inspection: Inspection, reader: _ImportReader, suspects: list[Fault]) -> list[Fault]:
    """Return the suspected faults that a real import does not clear.

    Really importing overrules what the text suggests, unless it fails for some other reason.
    """
    answers = {}
    if inspection.executor.may_run_proofs:
        questions = [_question(reader, fault) for fault in suspects[:_MOST_TRIED]]
        answers = await ask_python(inspection.executor, "pdks_imports", reader.head.tree, questions, _SECONDS)
    faults = []
    for number, fault in enumerate(suspects):
        result = answers.get(number, {}).get("result")
        # A file that alters the search path was not run, so its import may yet work.
        alters_path = _ALTERS_IMPORTS.search(text_in(reader.head.tree, fault.path))
        if result != "works" and (fault.is_certain or (result == "missing" and not alters_path)):
            faults.append(fault)
    return faults


def _question(reader: _ImportReader, fault: Fault) -> dict[str, str]:
    item, root = reader.imports[fault], reader.head.root_of(fault.path)
    if item.module.startswith(".") and root == posixpath.dirname(fault.path):
        root = ""
    package = posixpath.dirname(fault.path).removeprefix(root).strip("/").replace("/", ".")
    return {"root": root, "package": package, "module": item.module, "name": item.name}
