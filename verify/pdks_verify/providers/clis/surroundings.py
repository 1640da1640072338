"""What a CLI is given of this machine: nothing from the checkout, and no variable that is not its own."""

import os
import shutil
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from pdks_verify.environment.needs import link_chain
from pdks_verify.providers.clouds.addresses import NO_METADATA_LOOKUPS
from pdks_verify.providers.conversation import ProviderError

_FOR_ANY_PROGRAM = (
    *("HOME", "USER", "LOGNAME", "LANG", "LC_*", "TZ", "XDG_*", "DBUS_SESSION_BUS_ADDRESS"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_*", "NODE_EXTRA_CA_CERTS"),
    *("SYSTEMROOT", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAM*"),
)


class Surroundings:
    """Finds a CLI and chooses its variables, without using anything in the checkout."""

    def __init__(self, checkout: Path | None) -> None:
        start = (checkout or Path.cwd()).resolve()
        roots = (folder for folder in (start, *start.parents) if (folder / ".git").exists())
        self._checkout = start if checkout else next(roots, None)

    def require_outside(self, path: Path, what: str, fix: str) -> None:
        if self._is_in_checkout(path):
            raise ProviderError(f"{what} ({path}) is inside the checkout, where a change can alter it. {fix}")

    def find(self, program: str, package: str) -> Path:
        install = f"`npm install --global {package}`"
        found = shutil.which(program, path=self._search_path) or shutil.which(program)
        if found is None:
            raise ProviderError(f"`{program}` is not on PATH. Install it with {install}, and log in.")
        self.require_outside(Path(found), f"`{program}`", f"Use a copy outside it, as from {install}.")
        return Path(found).absolute()

    def variables(self, patterns: Iterable[str]) -> dict[str, str]:
        wanted = [pattern.upper() for pattern in (*_FOR_ANY_PROGRAM, *NO_METADATA_LOOKUPS, *patterns)]
        passed = {
            name: value
            for name, value in os.environ.items()
            if any(fnmatchcase(name.upper(), pattern) for pattern in wanted)
        }
        return NO_METADATA_LOOKUPS | passed | {"PATH": self._search_path}

    @property
    def _search_path(self) -> str:
        """Return PATH without the folders in the checkout.

        Ignored folders go too: node_modules holds what the change's package.json asked for.
        """
        folders = filter(os.path.isabs, os.get_exec_path())
        return os.pathsep.join(folder for folder in folders if not self._is_in_checkout(Path(folder)))

    def _is_in_checkout(self, path: Path) -> bool:
        """Return whether the path is in the checkout, or leads through a link in there."""
        if self._checkout is None:
            return False
        stops = [Path(os.path.realpath(stop.parent), stop.name) for stop in link_chain(path.absolute())]
        return any(stop.is_relative_to(self._checkout) for stop in (path.absolute(), *stops))
