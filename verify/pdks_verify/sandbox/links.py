"""Lend the checkout's ignored paths to a copy where there are no bind mounts."""

import os
from pathlib import Path

from pdks_core.files import place_inside
from pdks_verify.sandbox.job import Job


def link_borrowed(job: Job) -> None:
    for relative in job.borrowed:
        source, target = job.checkout / relative, place_inside(job.folders.project, relative)
        if target.exists():
            continue
        if source.name == "node_modules":
            _link_packages(job, source, target)
        else:
            target.symlink_to(source, target_is_directory=source.is_dir())


def _link_packages(job: Job, source: Path, target: Path) -> None:
    """Workspace packages are links back into the project: those must lead into the copy."""
    target.mkdir()
    for package in source.iterdir():
        real = Path(os.path.realpath(package))
        if package.name.startswith("@") and not package.is_symlink():
            _link_packages(job, package, target / package.name)
        elif real.is_relative_to(job.checkout) and "node_modules" not in real.relative_to(job.checkout).parts:
            (target / package.name).symlink_to(job.folders.project / real.relative_to(job.checkout))
        else:
            (target / package.name).symlink_to(package, target_is_directory=package.is_dir())
