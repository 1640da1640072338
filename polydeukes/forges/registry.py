"""List the forges, one row for each."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from pdks_core.errors import PdksError
from polydeukes.forges import github, github_event, gitlab
from polydeukes.forges.forge import Forge, ForgeEvent

Variables = Mapping[str, str]


@dataclass(frozen=True)
class ForgeKind:
    """How to recognise one forge's CI, read its event and connect to it."""

    sign: str
    """The variable that its CI sets."""
    read_event: Callable[[Variables], ForgeEvent]
    connect: Callable[[ForgeEvent, Variables], Forge]


FORGES = {
    "github": ForgeKind("GITHUB_EVENT_PATH", github_event.read_event, github.GitHub),
    "gitlab": ForgeKind("GITLAB_CI", gitlab.read_event, gitlab.GitLab),
}


def kind_of(name: str | None = None) -> ForgeKind:
    """Return the forge with this name; with no name, the forge whose CI this is."""
    if name is None:
        name = next((name for name, kind in FORGES.items() if os.environ.get(kind.sign)), None)
        if name is None:
            raise PdksError(
                "This is not a run of GitHub Actions or GitLab CI.", "Use `pdks verify --base REF`."
            )
    if name not in FORGES:
        raise PdksError(f"There is no forge {name!r}.", f"Use one of: {', '.join(FORGES)}.")
    return FORGES[name]


def open_forge(name: str | None = None, number: int | None = None) -> Forge:
    kind = kind_of(name)
    event = kind.read_event(os.environ)
    return kind.connect(event if number is None else replace(event, number=number), os.environ)
