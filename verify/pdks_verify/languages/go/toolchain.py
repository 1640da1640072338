"""The Go toolchain and the modules that it has downloaded."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from pdks_verify.environment.checkout import Checkout
from pdks_verify.environment.needs import Needs, combine, stamp
from pdks_verify.environment.toolchain import ask, inherited, installed_program, program_needs

_WANTED_VERSION = re.compile(r"^(?:toolchain go|go )(\d[\w.]*)\s*$", re.MULTILINE)
_OFFLINE = {"GOTOOLCHAIN": "local", "GOPROXY": "off", "GOSUMDB": "off"}


def go_needs(checkout: Checkout) -> Needs:
    program = installed_program("go", checkout)
    if program is None:
        return Needs()
    try:
        settings = json.loads(ask(program, "env", "-json", GOTOOLCHAIN="local", GOWORK="off"))
        root, modules = Path(settings["GOROOT"]), Path(settings["GOMODCACHE"])
    except (ValueError, KeyError):
        return Needs()
    root = _downloaded_toolchain(checkout, modules, settings) or root
    variables = {**_OFFLINE, "GOROOT": str(root), **inherited("CGO_ENABLED", "GOEXPERIMENT")}
    variables |= {"GOFLAGS": settings.get("GOFLAGS", ""), "GOCACHE": "$PDKS_TEMP/go-build"}
    downloads: tuple[Path, ...] = ()
    if modules.is_absolute() and modules.is_dir():
        downloads, variables["GOMODCACHE"] = (modules,), str(modules)
    marks = (stamp(root / "VERSION"), *_download_marks(modules))
    own = Needs((), (root, root.resolve(), *downloads), variables, marks)
    real = root / "bin/go"
    # conda keeps the C compiler that its Go expects beside the program on PATH.
    beside = [program_needs(program)] if program.resolve() == real.resolve() or not real.exists() else []
    return combine([own, *(beside or [program_needs(real)])])


def _downloaded_toolchain(checkout: Checkout, modules: Path, settings: dict[str, str]) -> Path | None:
    """Return the release that the project asks for, if the user's own `go` has fetched it before."""
    head = checkout.snapshot.head
    platform = f"{settings.get('GOHOSTOS')}-{settings.get('GOHOSTARCH')}"
    for version in reversed(_WANTED_VERSION.findall(head.text("go.work") or head.text("go.mod") or "")):
        for release in (version, f"{version}.0"):
            folder = modules / f"golang.org/toolchain@v0.0.1-go{release}.{platform}"
            if folder.is_dir():
                return folder
    return None


def _download_marks(modules: Path) -> Iterator[str]:
    """Yield signs of change for the module cache.

    A downloaded version never changes, so only its arrival matters.
    """
    for folder, children, _ in os.walk(modules / "cache/download"):
        children[:] = sorted(name for name in children if name != "sumdb")
        if folder.endswith("@v"):
            yield f"{folder} {os.stat(folder).st_mtime_ns}"
