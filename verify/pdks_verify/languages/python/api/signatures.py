"""Find a way of calling a function that fitted its old parameters, and does not fit the new ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from inspect import Parameter, Signature

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


@dataclass(frozen=True)
class CallShape:
    """A call without its values."""

    positional: int
    keywords: tuple[str, ...] = ()


@dataclass(frozen=True)
class Misfit:
    """A call that fits the old signature and not the new one."""

    shape: CallShape
    parameter: str
    what: str
    """To follow the parameter's name."""
    is_silent: bool = False
    """The call is accepted, but a value lands in another parameter."""


def first_misfit(old: Signature, new: Signature) -> Misfit | None:
    return next(filter(None, (misfit(old, new, shape) for shape in shapes(old))), None)


def misfit(old: Signature, new: Signature, shape: CallShape) -> Misfit | None:
    if not fits(old, shape):
        return None
    before, after = positional_names(old), positional_names(new)
    is_refused = not fits(new, shape)
    for index, name in enumerate(before[: shape.positional]):
        if name in after and after.index(name) != index:
            what = f"moved from position {index + 1} to {after.index(name) + 1}"
            return Misfit(shape, name, what, is_silent=not is_refused)
    return Misfit(shape, *_why_refused(old, new, shape)) if is_refused else None


def fits(signature: Signature, shape: CallShape) -> bool:
    try:
        signature.bind(*range(shape.positional), **dict.fromkeys(shape.keywords))
    except TypeError:
        return False
    return True


def positional_names(signature: Signature) -> list[str]:
    return [name for name, each in signature.parameters.items() if each.kind in _POSITIONAL]


def _why_refused(old: Signature, new: Signature, shape: CallShape) -> tuple[str, str]:
    before, after, now = positional_names(old), positional_names(new), new.parameters
    kinds = {each.kind for each in now.values()}
    surplus = [] if Parameter.VAR_POSITIONAL in kinds else [*before, "*args"][len(after) : shape.positional]
    lost = [name for name in before[: shape.positional] if name not in after] if surplus else []
    for name in (*shape.keywords, *lost, *surplus):
        if name in now and now[name].kind is Parameter.POSITIONAL_ONLY and name in shape.keywords:
            return name, "is now positional-only"
        if name in now and now[name].kind is Parameter.KEYWORD_ONLY and name not in shape.keywords:
            return name, "is now keyword-only"
        if name not in now and (name not in shape.keywords or Parameter.VAR_KEYWORD not in kinds):
            heir = after[before.index(name)] if name in before[: len(after)] else name
            return name, "was removed" if heir in (name, *old.parameters) else f"was renamed to `{heir}`"
    given = {*after[: shape.positional], *shape.keywords}
    missing = [name for name, each in now.items() if _is_required(each) and name not in given]
    return (missing[0], "is now required") if missing else (next(iter(shape.keywords), "*args"), "changed")


def shapes(old: Signature) -> Iterator[CallShape]:
    """Yield the ways to call a signature.

    The likeliest first. By convention, `_x` is not for callers, and `__x` is not to be named.
    """
    parameters, positional = old.parameters, positional_names(old)
    least = sum(_is_required(parameters[name]) for name in positional)
    named = tuple(name for name, each in parameters.items() if _is_required(each) and name not in positional)
    yield CallShape(least, named)
    for name, each in parameters.items():
        is_named = each.kind in (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
        if is_named and name not in named and not name.startswith("_"):
            start = positional.index(name) if name in positional[:least] else least
            if not any(other.startswith("_") for other in positional[start:least]):
                yield CallShape(start, tuple(dict.fromkeys((*positional[start:least], name, *named))))
    for count in range(least + 1, len(positional) + 1):
        if positional[count - 1].startswith("_") and not positional[count - 1].startswith("__"):
            return
        yield CallShape(count, named)
    if any(each.kind is Parameter.VAR_POSITIONAL for each in parameters.values()):
        yield CallShape(len(positional) + 1, named)


def _is_required(parameter: Parameter) -> bool:
    return parameter.default is Parameter.empty and parameter.kind not in _VARIADIC
