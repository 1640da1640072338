"""Refuse a config that asks for another version of pdks."""

from packaging.specifiers import InvalidSpecifier, SpecifierSet

import polydeukes
from pdks_core.errors import PdksError


def as_range(text: object) -> str:
    """Return `requires` as a range, in which a bare version is the oldest allowed."""
    if isinstance(text, str):
        written = f">={text}" if text[:1].isdigit() else text
        try:
            if SpecifierSet(written):
                return written
        except InvalidSpecifier:
            pass
    raise ValueError('should be a range of versions in quotes, such as ">=0.2"')


def check_version(data: object, name: str) -> None:
    """Raise if this pdks is outside the range.

    It comes before the other keys are checked, as a config for a later version may have keys that are new.
    """
    try:
        wanted = as_range(data.get("requires") if isinstance(data, dict) else None)
    except ValueError:
        return
    if not SpecifierSet(wanted).contains(polydeukes.__version__, prereleases=True):
        raise PdksError(
            f"{name} requires pdks {wanted}, and this is {polydeukes.__version__}.",
            "Install such a version, as `pdks docs install` explains.",
        )
