"""Build `dist/pdks-SYSTEM-PROCESSOR`: a shell script, followed by an archive of Python with pdks installed.

A real interpreter is packed, not a frozen program, since pdks starts its own Python in the sandbox.
"""

import hashlib
import json
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHON = "3.13"
# OpenSSL looks for certificates and settings below this path, so it must be one that only root can make.
BUILT_FOR = "/opt/polydeukes"
PROGRAMS = ("python", "python3", f"python{PYTHON}", "ruff")
KEPT = ("bin", "lib", "licenses", "pyvenv.cfg")
UNUSED = (
    *("*.a", "libpython*", "libtcl*", "libtk*", "tcl*", "tk*", "itcl*", "tdbc*", "thread*", "pkgconfig"),
    *("libreadline*", "libhistory*", "libgomp*", "terminfo"),
    *(f"python{PYTHON}/{name}" for name in ("config-*", "ensurepip", "idlelib", "tkinter", "turtledemo")),
    *(f"python{PYTHON}/lib-dynload/{name}" for name in ("readline.*", "_tkinter.*")),
    *(f"python{PYTHON}/site-packages/{name}" for name in ("pip", "pip-*", "*/direct_url.json")),
)
FOR_GIT_HOOKS = '#!/bin/sh\nexec "${0%/*}/python" -I -m polydeukes "$@"\n'


def install(folder: Path) -> None:
    packages = ("--channel", "conda-forge", "--override-channels", f"python={PYTHON}", "pip")
    create = ("create", "--quiet", "--yes", "--always-copy", "--relocate-prefix", BUILT_FOR)
    subprocess.run(["micromamba", *create, "--prefix", folder, *packages], check=True)
    pip = ("-I", "-m", "pip", "install", "--quiet", "--no-compile", "--no-warn-script-location")
    subprocess.run([folder / "bin/python", *pip, "--root-user-action=ignore", ROOT], check=True)
    # This keeps out the packages that a user has installed for another Python of the same version.
    (folder / "pyvenv.cfg").write_text("include-system-site-packages = false\n")
    for record in (folder / "conda-meta").glob("*.json"):
        licenses = Path(json.loads(record.read_text())["extracted_package_dir"], "info/licenses")
        if licenses.is_dir():
            shutil.copytree(licenses, folder / "licenses" / record.stem)


def trim(folder: Path) -> None:
    unwanted = [path for path in folder.iterdir() if path.name not in KEPT]
    unwanted += [path for path in (folder / "bin").iterdir() if path.name not in PROGRAMS]
    unwanted += [path for pattern in UNUSED for path in (folder / "lib").glob(pattern)]
    subprocess.run(["rm", "-rf", *unwanted], check=True)
    (folder / "bin/pdks").write_text(FOR_GIT_HOOKS)
    (folder / "bin/pdks").chmod(0o755)


def compile_modules(folder: Path) -> None:
    options = ("-q", "-f", "-j0", "-s", folder, "-p", BUILT_FOR, "--invalidation-mode=unchecked-hash")
    library = folder / f"lib/python{PYTHON}"
    subprocess.run([folder / "bin/python", "-I", "-m", "compileall", *options, library], check=True)


def pack(folder: Path, target: Path) -> None:
    """Write the executable and its checksum. Each build unpacks into a folder named after its content."""
    content = hashlib.sha256()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        content.update(bytes(path.relative_to(folder)) + b"\0" + path.read_bytes())
    name = content.hexdigest()[:16]
    script = (ROOT / "release/launcher.sh").read_text().replace("@NAME@", name)
    # The number is as long as its placeholder, so the script keeps its length.
    script = script.replace("@START@", f"{len(script) + 1:<7}")
    with target.open("wb") as file:
        file.write(script.encode())
        with tarfile.open(fileobj=file, mode="w|gz") as archive:
            archive.add(folder, name, filter=_anonymous)
    target.chmod(0o755)
    checksum = hashlib.sha256(target.read_bytes()).hexdigest()
    target.with_name(f"{target.name}.sha256").write_text(f"{checksum}  {target.name}\n")


def _anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    return entry.replace(uid=0, gid=0, uname="", gname="", mode=entry.mode & 0o755, deep=False)


def main() -> None:
    if not shutil.which("micromamba"):
        sys.exit("micromamba was not found. Install it: it fetches the Python that the executable carries.")
    target = ROOT / "dist" / f"pdks-{platform.system()}-{platform.machine()}".lower()
    target.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="pdks-binary-") as scratch:
        folder = Path(scratch, "python")
        for step in (install, trim, compile_modules):
            step(folder)
        pack(folder, target)
    print(f"{target.relative_to(ROOT)}: {target.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
