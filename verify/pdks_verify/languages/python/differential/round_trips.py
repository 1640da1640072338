"""Send what a script made through pickle, copy, Python's protocols, and the project's writers and readers."""

from collections.abc import Iterator
from functools import cached_property

from pdks_verify.differential.script import Pair, Realism
from pdks_verify.languages.python.analysis.targets import Targets
from pdks_verify.languages.python.differential.catalogue import Catalogue
from pdks_verify.languages.python.differential.dialect import DIALECT
from pdks_verify.languages.python.differential.steps import BUILTINS, operand
from pdks_verify.languages.python.differential.variation import held_by

_COPIES = {
    **dict.fromkeys(("pickle.loads(pickle.dumps(§))", "copy.deepcopy(§)", "copy.copy(§)"), Realism.ALIKE),
    "pickle.loads(pickle.dumps(§, 0))": Realism.UNUSUAL,
}
_PROTOCOLS = {
    **dict.fromkeys(("list(§)", "len(§)", "§ in {§}", "§ == copy.copy(§)", "§ <= §"), Realism.ALIKE),
    **dict.fromkeys(("§[0]", "bool(§)", "§ == None"), Realism.UNUSUAL),
    "weakref.ref(§)() is §": Realism.ODD,
}
"""What a class can lose with a base, a decorator or `__slots__`, with no line of its own to say so."""
_INVERSES = (
    *(("dumps", "loads"), ("dumps", "parse"), ("encode", "decode"), ("serialize", "deserialize")),
    *(
        ("to_", "from_"),
        ("escape", "unescape"),
        ("quote", "unquote"),
        ("pack", "unpack"),
        ("format_", "parse_"),
    ),
)


class RoundTrips:
    """Makes scripts that copy, pickle or serialise an object and read it back."""

    def __init__(self, catalogue: Catalogue, targets: Targets) -> None:
        self._catalogue, self._targets = catalogue, targets

    def of(self, pair: Pair) -> Iterator[tuple[list[str], Realism]]:
        steps = list(pair.script.steps)
        if any(
            read in step
            for step in steps[-1:]
            for read in ("pickle.", "copy.", *(f"{r}({w}(" for w, r in self._functions))
        ):
            return
        for held in held_by(pair):
            if "[" not in held.name and any(kind in self._catalogue.classes for kind in held.kinds):
                trips = list(self._by_methods(held.kinds))
                trips += [
                    f"{read}({write}({it}))" for write, read in self._functions for it in ("§", "{'key': §}")
                ]
                for trip, realism in (self._uses(held.kinds) | dict.fromkeys(trips, Realism.ALIKE)).items():
                    yield [*held.steps, trip.replace("§", held.name)], realism
        last = pair.base.seen[len(steps) - 1 : len(steps)]
        result = DIALECT.shape(last[0].facets.get("§", "0")) if last else ""
        if result in ("list", "dict") and steps[-1].endswith(")") and ".clear()" not in "".join(steps):
            # A result that is shared between calls, as a cache's is, comes back spoilt.
            yield [*steps[:-1], f"{operand(steps[-1])}.clear()", steps[-1]], Realism.UNUSUAL
        if result in ("str", "bytes"):
            yield from (([*steps[:-1], f"{read}({steps[-1]})"], Realism.ALIKE) for _, read in self._functions)

    def _uses(self, kinds: tuple[str, ...]) -> dict[str, Realism]:
        """Return the ways to use an object, each with its realism.

        An object that is built as before fails only for what it holds, which is better shown alone.
        """
        own = [target for target in self._targets.all if target.owner in kinds]
        is_reshaped = any(not it.lines or it.symbol.endswith(".__eq__") for it in own)
        is_rebuilt = is_reshaped or any(it.symbol.endswith("__") for it in own)
        bases = (self._base(name, kinds) for target in own for name in target.old_bases)
        memberships = {f"isinstance(§, {base})": Realism.ALIKE for base in bases if base}
        return (_COPIES if is_rebuilt else {}) | (_PROTOCOLS if is_reshaped else {}) | memberships

    def _base(self, name: str, kinds: tuple[str, ...]) -> str:
        """Return a reference to a base class that callers may rely on, or "".

        The project's own hierarchy is a promise only where `except` reads it.
        """
        if name in self._catalogue.classes:
            reference = self._catalogue.reference(self._catalogue.classes[name][0], name)
            return reference if "Exception" in kinds else ""
        return name if name in BUILTINS else ""

    @cached_property
    def _functions(self) -> list[tuple[str, str]]:
        functions, found = self._catalogue.functions, dict[str, str]()
        for name, read in self._inverse_names:
            references = [
                next(
                    (self._catalogue.reference(it.module, it.name) for it in functions[each] if not it.owner),
                    "",
                )
                for each in (name, read)
            ]
            if all(references) and references[0].rpartition(".")[0] in self._near_modules:
                found.setdefault(references[0], references[1])
        return list(found.items())[:3]

    @cached_property
    def _near_modules(self) -> set[str]:
        """Return the changed modules, those that name them, and their packages."""
        library, paths = self._targets.library, {target.path for target in self._targets.all}
        names = {it.name.rpartition(".")[2] for it in library if it.path in paths}
        modules = [it for it in library if it.path in paths or any(name in it.text for name in names)]
        return {it.name.rsplit(".", up)[0] for it in modules for up in range(it.name.count(".") + 1)}

    @cached_property
    def _inverse_names(self) -> list[tuple[str, str]]:
        names = self._catalogue.functions
        pairs = (
            (name, name.replace(write, read, 1))
            for write, read in _INVERSES
            for name in names
            if name.startswith(write)
        )
        return [(name, read) for name, read in pairs if read in names]

    def _by_methods(self, kinds: tuple[str, ...]) -> Iterator[str]:
        for name, read in self._inverse_names:
            if all(any(it.owner in kinds for it in self._catalogue.functions[each]) for each in (name, read)):
                yield f"type(§).{read}(§.{name}())"
