"""Make up arguments and calls, from what tests pass, from type hints, and from how the code uses a value."""

import ast
from dataclasses import dataclass
from random import Random

from pdks_verify.differential.script import Realism
from pdks_verify.languages.python.analysis.modules import Definition, bound_by, last_name
from pdks_verify.languages.python.differential import hints
from pdks_verify.languages.python.differential.catalogue import Catalogue, Parameter, parameters_of
from pdks_verify.languages.python.differential.literals import KnownLiterals
from pdks_verify.languages.python.differential.steps import is_literal, kind_of, read_step

Made = tuple[str, Realism]
_SAMPLES = {
    "None": ["None"],
    "bool": ["True", "False"],
    "bytes": ["b'abc'", "b''"],
    "Decimal": ["decimal.Decimal('19.99')", "decimal.Decimal('0')", "decimal.Decimal('2.5')"],
    "Fraction": ["fractions.Fraction(1, 3)"],
    "date": ["datetime.date(2024, 2, 29)", "datetime.date(2023, 12, 31)"],
    "datetime": ["datetime.datetime(2024, 2, 29, 23, 30)"],
    "timedelta": ["datetime.timedelta(hours=36)", "datetime.timedelta(0)"],
    "Path": ["pathlib.Path('docs/notes.txt')"],
    "Callable": ["str", "bool", "lambda *given: given[0]"],
}
_TEXTS = ("abc", "Ada Lovelace", "a,b", "", "12")
_COLLECTIONS = ("list", "Sequence", "Collection", "Iterable", "Iterator", "set", "tuple")
_GUESSES = ("int", "str", "list[int]", "list[str]", "dict[str, int]")
_OPERATORS = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "pow": "**",
    "and": "&",
    "or": "|",
    "xor": "^",
    "lshift": "<<",
    "rshift": ">>",
    "matmul": "@",
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
}
SPECIAL_METHODS = {
    **{f"__{name}__": f"§ {sign} ¶" for name, sign in _OPERATORS.items()},
    **{f"__r{name}__": f"¶ {sign} §" for name, sign in _OPERATORS.items()},
    **{
        f"__{it}__": f"{it}(§)"
        for it in ("str", "repr", "len", "bool", "int", "float", "abs", "round", "reversed")
    },
    "__iter__": "list(§)",
    "__next__": "list(§)",
    "__hash__": "len({§, copy.copy(§)})",
    "__neg__": "-§",
    "__getitem__": "§[¶]",
    "__setitem__": "§[¶] = ¶",
    "__delitem__": "del §[¶]",
    "__contains__": "¶ in §",
}


@dataclass
class Inventor:
    """Makes up values and calls from hints, defaults and the literals that were seen."""

    catalogue: Catalogue
    literals: KnownLiterals
    random: Random

    def call(self, entry: Definition) -> tuple[list[str], Realism] | None:
        """Build a call to this function with generated arguments."""
        if not entry.owner:
            callee = self.catalogue.reference(entry.module, entry.name)
            arguments, realism = self.arguments(parameters_of(entry), entry)
            return ([f"{callee}({arguments})"], realism) if callee else None
        subject, realism = self.instance(entry.owner)
        if not subject or entry.name in ("__init__", "__new__", "__post_init__"):
            return ([subject], realism) if subject else None
        use, of_use = self.use("subject", entry.name, entry)
        return [f"subject = {subject}", use], max(realism, of_use)

    def use(self, subject: str, member: str, definition: Definition | None) -> Made:
        """Return a step that uses this member of an object."""
        if member in SPECIAL_METHODS:
            first, *rest = SPECIAL_METHODS[member].split("¶")
            others = ("2", "0", "-3", "0.5", "'a'", subject, repr(self.literals.word(self.random)))
            step = first.replace("§", subject) + "".join(
                self.random.choice(others) + it.replace("§", subject) for it in rest
            )
            return step, Realism.ALIKE
        if definition is None or definition.decorators & {"property", "cached_property", "setter"}:
            return f"{subject}.{member}", Realism.ALIKE
        known = list(self.literals.arguments.get(member, ()))
        if known and self.random.random() < 0.5:
            return f"{subject}.{member}({self.random.choice(known)})", Realism.ALIKE
        arguments, realism = self.arguments(parameters_of(definition), definition)
        return f"{subject}{f'.{member}' * (member != '__call__')}({arguments})", realism

    def arguments(self, parameters: list[Parameter], user: Definition | None, depth: int = 0) -> Made:
        given, realism = [], Realism.ALIKE
        for parameter in parameters:
            is_required = parameter.default is None and not parameter.is_variadic
            is_placed = parameter.is_positional and parameter.default is None
            if is_required or (self.random.random() < 0.3 and (is_placed or parameter.is_keyword)):
                value, of_value = self.value(parameter, user, depth)
                given.append(value if is_placed else f"{parameter.name}={value}")
                realism = max(realism, of_value)
        given.sort(key=lambda text: text.partition("=")[0].isidentifier() and "=" in text)
        return ", ".join(given), realism

    def value(self, parameter: Parameter, user: Definition | None = None, depth: int = 0) -> Made:
        known = list(self.literals.values.get(parameter.name, ()))
        hint = parameter.hint if not hints.is_anything(parameter.hint) else None
        hint = (
            hint
            or _hint_from_default(parameter.default)
            or (_hint_from_use(parameter.name, user) if user else None)
        )
        if known and self.random.random() < (0.5 if hint else 0.85):
            return _borrowed(self.random.choice(known), parameter)
        for each in filter(None, (hint, _hint_from_default(parameter.default))):
            if (made := self._of_type(each, depth))[0]:
                return made
        guess = self._of_type(_hint(self.random.choice(_GUESSES)), depth)[0]
        return guess, Realism.UNUSUAL if hints.is_anything(parameter.hint) else Realism.ODD

    def _of_type(self, hint: ast.expr, depth: int) -> Made:
        """Make a value of this type, or an empty result if none can be made."""
        chosen, random = self.random.choice(hints.alternatives(hint) or [hint]), self.random
        name, inner = hints.name_of(chosen), hints.arguments_of(chosen)
        if name in ("int", "float"):
            number = random.choice(
                (0, 1, 2, 3, 10, self.literals.number(random), self.literals.number(random))
            )
            return repr(int(number) if name == "int" else number + random.choice((0.0, 0.5))), Realism.ALIKE
        if name == "str":
            return repr(
                random.choice((*_TEXTS, *(self.literals.word(random) for _ in range(3))))
            ), Realism.ALIKE
        if name in _SAMPLES or (name == "Literal" and inner):
            return random.choice(_SAMPLES.get(name) or list(map(ast.unparse, inner))), Realism.ALIKE
        if depth > 2:
            return "", Realism.ODD
        if name in self.catalogue.aliases:
            return self._of_type(self.catalogue.aliases[name], depth + 1)
        if name in (*_COLLECTIONS, "dict", "Mapping"):
            return self._collection(name, inner, depth + 1)
        return self.instance(name, depth + 1)

    def _collection(self, name: str, inner: list[ast.expr], depth: int) -> Made:
        is_mapping, count = name in ("dict", "Mapping"), self.random.choice((0, 1, 2, 3, 3))
        is_record = name == "tuple" and inner and hints.name_of(inner[-1]) != "Ellipsis"
        usual = (
            [_hint("str"), _hint("int")] if is_mapping else [_hint(self.random.choice(("int", "int", "str")))]
        )
        kinds = inner if is_record else (inner[: 1 + is_mapping] or usual) * count
        made = [self._of_type(kind, depth) for kind in kinds]
        items = [text or "1" for text, _ in made]
        realism = max((each for _, each in made), default=Realism.ALIKE)
        if is_mapping:
            return "{" + ", ".join(map("{}: {}".format, items[::2], items[1::2])) + "}", realism
        wrapper = {"Iterator": "iter", "set": "set", "tuple": "tuple"}.get(name)
        return f"{wrapper}([{', '.join(items)}])" if wrapper else f"[{', '.join(items)}]", realism

    def instance(self, name: str, depth: int = 0) -> Made:
        module, node = self.catalogue.classes.get(name, (None, None))
        if not (module and node and (reference := self.catalogue.reference(module, name))):
            return "", Realism.ODD
        if any(last_name(base).endswith(("Enum", "Flag")) for base in node.bases):
            members = sorted(
                it for each in node.body if isinstance(each, ast.Assign) for it in bound_by(each)
            )
            return f"{reference}.{self.random.choice(members or ['name'])}", Realism.ALIKE
        known = list(self.literals.arguments.get(name, ()))
        if known and self.random.random() < 0.5:
            return f"{reference}({self.random.choice(known)})", Realism.ALIKE
        arguments, realism = self.arguments(self.catalogue.constructor(name), None, depth)
        return f"{reference}({arguments})", realism


def _hint(source: str) -> ast.expr:
    return ast.parse(source, mode="eval").body


def _hint_from_default(default: ast.expr | None) -> ast.expr | None:
    is_telling = default is not None and is_literal(default) and ast.unparse(default) != "None"
    return _hint(type(ast.literal_eval(default)).__name__) if default and is_telling else None


def _hint_from_use(name: str, user: Definition) -> ast.expr | None:
    def is_it(node: ast.AST) -> bool:
        return isinstance(node, ast.Name) and node.id == name

    for node in ast.walk(user.node):
        children = list(ast.iter_child_nodes(node))
        if not any(map(is_it, children)):
            continue
        if isinstance(node, ast.Attribute) and (
            kind := next((it for it in (dict, list, str) if hasattr(it, node.attr)), None)
        ):
            return _hint(kind.__name__)
        if isinstance(node, ast.For | ast.comprehension) or (
            isinstance(node, ast.Call) and last_name(node) in ("sum", "sorted")
        ):
            return _hint("list")
        is_ordered = any(
            isinstance(it, ast.Lt | ast.LtE | ast.Gt | ast.GtE | ast.Sub | ast.Div | ast.FloorDiv)
            for it in children
        )
        constants = (it.value for it in children if isinstance(it, ast.Constant))
        if is_ordered or (
            isinstance(node, ast.BinOp | ast.Compare) and any(type(it) in (int, float) for it in constants)
        ):
            return _hint("int")
    return None


def _borrowed(source: str, parameter: Parameter) -> Made:
    """Return a value that was seen for this parameter's name.

    It was passed under the same name, but perhaps to another function, or to see it refused.
    """
    step = read_step(source)
    kind = kind_of(step.node.value) if step and isinstance(step.node, ast.Expr) else ""
    is_ruled_out = kind and hints.allows(parameter.hint, kind) is False
    return source, Realism.ODD if is_ruled_out else Realism.ALIKE
