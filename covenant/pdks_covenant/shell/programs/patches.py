"""Model the programs that apply patches."""

from __future__ import annotations

from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.unknowns import UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall

_VALUED = "-p --strip -i --input -o --output -d --directory -r --reject-file -z --suffix -F --fuzz -B -D -V"


def patched_names(patch: str) -> list[tuple[str, str]]:
    """Return the old and the new name of each file, as its header spells them."""
    pairs = []
    lines = patch.split("\n")
    for line, following, third in zip(lines, [*lines[1:], ""], [*lines[2:], "", ""], strict=False):
        if (line[:4], following[:4], third[:2]) in (("--- ", "+++ ", "@@"), ("*** ", "--- ", "**")):
            pairs.append(
                (line[4:].partition("\t")[0].strip('" '), following[4:].partition("\t")[0].strip('" '))
            )
        elif line.startswith("rename from ") and following.startswith("rename to "):
            pairs.append(("a/" + line[12:], "b/" + following[10:]))
        elif line.startswith("diff --git a/") and following.startswith("old mode"):
            pairs.append((line.rpartition(" ")[2],) * 2)
    return pairs


def apply_patch(call: ProgramCall, patch: str, strip: str, *, reverse: bool, renames: bool) -> None:
    """Record the writes of a patch. Without a number in `strip`, only base names count."""
    if not is_known(patch):
        call.unknown()
    count = int(strip) if strip.isdecimal() and len(strip) < 5 else -1
    for pair in patched_names(patch):
        names = ["" if name == "/dev/null" else name.split("/", count)[-1] for name in pair]
        old, new = reversed(names) if reverse else names
        if old and (not new or (renames and old != new)):
            call.remove(old)
        if new:
            call.write(old if not renames and call.kind(old) and not call.kind(new) else new)


def _patch(call: ProgramCall) -> None:
    options = CommandOptions(call.args, _VALUED)
    if options.has("--dry-run -C --check"):
        return
    call.cwd = call.path(options.value("-d --directory", "."))
    if target := options.value("-o --output") or "".join(options.operands[:1]):
        call.write("" if target == "-" else target)
    else:
        patch = call.read(options.value("-i --input", "-"))
        apply_patch(
            call, patch, options.value("-p --strip"), reverse=options.has("-R --reverse"), renames=False
        )


def _apply_patch(call: ProgramCall) -> None:
    """Record the writes of a patch in Codex's format."""
    patch = call.args[0] if call.args else call.read()
    if UNKNOWN in patch:
        call.unknown()
    current = ""
    for line in patch.split("\n"):
        action, _, word = line.strip().partition(": ")
        if not line.startswith("*** "):
            continue
        if action in ("*** Delete File", "*** Move to"):
            call.remove(word if action == "*** Delete File" else current)
        if action in ("*** Add File", "*** Update File", "*** Move to"):
            call.write(current := word)


PROGRAMS = {"apply_patch": _apply_patch, "patch": _patch}
