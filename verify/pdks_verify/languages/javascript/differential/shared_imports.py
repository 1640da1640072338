"""Find the import by which base and head both reach a name that has moved."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

from pdks_verify.languages.javascript.differential.modules import Modules
from pdks_verify.languages.javascript.differential.steps import ImportedName


class SharedImports:
    """Knows the files of head that export what others define, and that base has too."""

    def __init__(
        self, base: Modules, head: Modules, sources: Iterable[str], source_for: Callable[[str], str]
    ) -> None:
        self._base, self._head, self._sources, self._source_for = base, head, sources, source_for

    @cached_property
    def files(self) -> dict[str, str]:
        """Return those files, by how a script imports them."""
        found = {self._source_for(it): it for it in self._sources if self._head.passes_on(it)}
        return {source: file for source, file in found.items() if self._base.resolve("", source)}

    def of(self, imported: ImportedName, file: str) -> ImportedName:
        """Return the import as it is, unless only head has the name in this file and another will do."""
        name = imported.name
        if name in ("", "default") or self._is_on_base(self._source_for(file), name):
            return imported
        homes = self._head.behind(file, name)
        shared = (
            source
            for source, other in self.files.items()
            if not homes.isdisjoint(self._head.behind(other, name))
            and self._head.is_public(other, name)
            and self._is_on_base(source, name)
        )
        return replace(imported, source=next(shared, imported.source))

    def _is_on_base(self, source: str, name: str) -> bool:
        file = self._base.resolve("", source)
        return file is not None and bool(self._base.behind(file, name))
