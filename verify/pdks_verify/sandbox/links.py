"""Lend the checkout's ignored paths to a copy where there are no bind mounts."""

import os
from pathlib import Path

from pdks_core.files import place_inside
from pdks_verify.sandbox.job import Job

PACKAGE_CACHES = (".cache", ".tmp", ".vite", ".vite-temp", ".vitest")
"""Folders of node_modules that tools write to. Each run has its own."""


def installed_packages(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if entry.name not in PACKAGE_CACHES)


def link_borrowed(job: Job) -> None:
    for relative in job.borrowed:
        source, target = job.checkout / relative, place_inside(job.folders.project, relative)
        if target.exists():
            continue
        if source.name == "node_modules" and source.is_dir():
            _link_packages(job, source, target)
        else:
            target.symlink_to(source, target_is_directory=source.is_dir())


def _link_packages(job: Job, source: Path, target: Path) -> None:
    """Link each package, and point those that are links into the project at the copy."""
    target.mkdir()
    for package in installed_packages(source):
        leads_to = package
        if package.is_symlink():
            linked = Path(os.path.normpath(source / os.readlink(package)))
            if linked.is_relative_to(job.checkout):
                leads_to = job.folders.project / linked.relative_to(job.checkout)
        elif package.is_dir() and (package.name.startswith("@") or package.name == ".bin"):
            _link_packages(job, package, target / package.name)
            continue
        (target / package.name).symlink_to(leads_to, target_is_directory=package.is_dir())
