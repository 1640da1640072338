"""Decide which untracked files are the project's own."""

from pdks_core.state import STATE_FOLDER


def own_untracked(untracked: list[str]) -> tuple[list[str], tuple[str, ...]]:
    """Return the project's untracked files, and the folders left out: environments and other repositories."""
    folders = set()
    for path in untracked:
        if path.endswith("/"):
            folders.add(path)
        elif path.endswith(("/pyvenv.cfg", "/.rustc_info.json")):
            folders.add(path.rpartition("/")[0] + "/")
        elif (at := f"/{path}".find("/node_modules/")) >= 0:
            folders.add(path[:at] + "node_modules/")
    left_out = (*sorted(folders), f"{STATE_FOLDER}/")
    return [path for path in untracked if not path.startswith(left_out)], left_out[:-1]
