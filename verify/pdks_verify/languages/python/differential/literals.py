"""The literals and arguments that the change, the changed code and the tests use."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from random import Random

from pdks_verify.languages.python.analysis.modules import last_name, module_in
from pdks_verify.languages.python.analysis.shapes import own_parts, statements
from pdks_verify.languages.python.analysis.targets import Targets
from pdks_verify.languages.python.differential.catalogue import Catalogue
from pdks_verify.languages.python.differential.steps import BUILTINS, ScriptStep, read_step

Value = str | int | float
_LONGEST_VALUE, _LONGEST_WORD = 200, 40
_NEAR, _EDITED = 1, 6
_PLANNING_SHARE = 0.1


class KnownLiterals:
    """The words and numbers that the change and its tests use."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.names = Counter[str]()
        """The identifiers of the changed code. Those on edited lines count most."""
        self.words = Counter[str]()
        self.numbers = Counter[float]()
        self.values: dict[str, dict[str, None]] = defaultdict(dict)
        """What is passed for a parameter of this name."""
        self.keywords: dict[str, dict[str, None]] = defaultdict(dict)
        self.arguments: dict[str, dict[str, None]] = defaultdict(dict)
        """What is passed, all told, to a function of this name."""
        self.texts: dict[str, None] = {}

    def learn_change(self, targets: Targets) -> None:
        snapshot = targets.snapshot
        for target in targets.budget.deadline(_PLANNING_SHARE).until(targets.all):
            sides = (
                (module_in(snapshot.head, target.path), target.edited),
                (targets.origin(target), target.old_edited),
            )
            for module, edited in sides:
                for function in (it.node for it in module.named(target.symbol)):
                    self._learn_code([function.args], _NEAR)
                    for node in statements(function):
                        if not isinstance(node, ast.Raise):
                            self._learn_code(own_parts(node), _EDITED if node.lineno in edited else _NEAR)
        for module in targets.library:
            constants = (node for node in module.node.body if isinstance(node, ast.Assign | ast.AnnAssign))
            for node in constants:
                name = last_name(node.targets[0] if isinstance(node, ast.Assign) else node.target)
                if name in self.names and node.value:
                    self._learn_code([node.value], _NEAR)
        for path in {target.cause[0] for target in targets.all if target.cause}:
            for hunk in getattr(snapshot.change_at(path), "hunks", ()):
                self._learn_edited_data(hunk.removed, hunk.added)

    def learn_script(self, steps: Iterable[ScriptStep]) -> None:
        """Learn a script's imports, and the arguments that it passes by way of a variable."""
        held: dict[str, str] = {}
        for step in steps:
            if step.is_import and not step.is_private:
                for name in step.binds - BUILTINS:
                    self._catalogue.imports.setdefault(name, step.source)
            for parameter, value in self._arguments_in(step) if not step.uses.isdisjoint(held) else ():
                if value in held:
                    self.values[parameter][held[value]] = None
            value = step.text(step.node.value) if isinstance(step.node, ast.Assign) else ""
            if len(step.binds) == 1 and value and self._stands_alone(value):
                held |= dict.fromkeys(step.binds, value)

    def _arguments_in(self, step: ScriptStep) -> Iterator[tuple[str, str]]:
        for call in step.calls:
            parameters = self._catalogue.callee(call) or []
            placed = zip((it.name for it in parameters if it.is_positional), call.args, strict=False)
            for parameter, value in (*placed, *((it.arg, it.value) for it in call.keywords if it.arg)):
                yield parameter, step.text(value)

    def learn_use(self, step: ScriptStep) -> None:
        for parameter, value in self._arguments_in(step):
            if self._stands_alone(value):
                self.values[parameter][value] = None
        for call in step.calls:
            name = last_name(call)
            self.keywords[name] |= dict.fromkeys(it.arg for it in call.keywords if it.arg)
            if self._stands_alone(f"dict({(given := ', '.join(step.arguments(call)))})"):
                self.arguments[name][given] = None
        texts = (site.node.value for site in step.sites if isinstance(site.node, ast.Constant))
        self.texts |= dict.fromkeys(
            it for it in texts if isinstance(it, str) and 0 < len(it) < _LONGEST_VALUE
        )

    def word(self, random: Random) -> str:
        return random.choices(list(self.words), list(self.words.values()))[0] if self.words else "a"

    def number(self, random: Random) -> float:
        """Return a number at or beside one in the code."""
        number = random.choices(list(self.numbers), list(self.numbers.values()))[0] if self.numbers else 2
        return number + random.choice((0, 0, 1, -1))

    def _stands_alone(self, source: str) -> bool:
        step = read_step(source) if len(source) < _LONGEST_VALUE else None
        if step is None or step.is_private:
            return False
        return all(
            it in self._catalogue.packages or it in self._catalogue.imports for it in step.uses - BUILTINS
        )

    def _learn_code(self, roots: Iterable[ast.AST], weight: int) -> None:
        for node in (node for root in roots for node in ast.walk(root)):
            if isinstance(node, ast.Name | ast.Attribute):
                self.names[last_name(node)] = max(self.names[last_name(node)], weight)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                for word in (node.value, *re.findall(r"\w{2,}", node.value)[:20]):
                    if 0 < len(word) <= _LONGEST_WORD:
                        self.words[word] = max(self.words[word], weight)
            elif (
                isinstance(node, ast.Constant)
                and isinstance(node.value, int | float)
                and abs(node.value) < 1e18
            ):
                self.numbers[node.value + 0] = max(self.numbers[node.value], weight)

    def _learn_edited_data(self, removed: Iterable[str], added: Iterable[str]) -> None:
        before, after = (
            set(re.findall(r"\d+\.\d+|\w+", re.sub(r"\\\w|\s#.*", " ", "\n".join(lines))))
            for lines in (removed, added)
        )
        for token in sorted(before | after):
            weight = _EDITED if token in before ^ after else _NEAR
            if re.fullmatch(r"[0-9]{1,18}(\.[0-9]+)?", token):
                self.numbers[float(token) if "." in token else int(token)] += weight
            else:
                self.words[token] += weight
