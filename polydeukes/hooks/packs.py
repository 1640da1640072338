"""Put a tool call before the packs. Their checks load only for a call that some rule may concern."""

from __future__ import annotations

import os

from pdks_covenant.packs.relevance import rules_for_line, rules_for_paths
from pdks_covenant.rulings import Judgment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.rulings import Ruling
    from polydeukes.hooks.call import HookCall

_GLOB_KEYS = ("glob", "include", "include_pattern")
_CONTEXT_KEYS = {"-A": "-A", "after": "-A", "-B": "-B", "before": "-B", "-C": "-C", "context": "-C"}


def concerns_a_pack(call: HookCall) -> bool:
    """Say whether a rule may concern what the call reads."""
    return bool(rules_for_paths(call.policy.packs["rules"], "read", _reads(call)))


def judge_packs(call: HookCall) -> Judgment:
    rulings = _of_line(call) if call.action.is_shell else _of_tool(call)
    if any(ruling.headline for ruling in rulings):
        from polydeukes.hooks.pack_surroundings import settle

        for ruling in rulings:
            settle(call, ruling)
    return Judgment(rulings)


def _of_line(call: HookCall) -> list[Ruling]:
    packs, analysis = call.policy.packs, call.analysis
    if call.action.is_foreign_shell:
        from pdks_covenant.judge import analyse_line

        # Git and most other programs are called the same way in any shell.
        analysis = analyse_line(call.action.line, call.project.root, call.event.cwd, is_bash=True)
    if not rules_for_line(packs["rules"], analysis):
        return []
    from pdks_covenant.packs.judging import judge_line
    from polydeukes.hooks.pack_surroundings import CallSurroundings

    return judge_line(packs, CallSurroundings(call), analysis)


def _of_tool(call: HookCall) -> list[Ruling]:
    packs, action = call.policy.packs, call.action
    on_reads = rules_for_paths(packs["rules"], "read", _reads(call))
    on_edits = rules_for_paths(packs["rules"], "edit", call.edited_paths())
    if not (on_reads or on_edits):
        return []
    from pdks_covenant.packs.judging import judge_scene
    from pdks_covenant.packs.scene import Scene
    from polydeukes.hooks.pack_surroundings import CallSurroundings
    from polydeukes.hosts.translators import has_whole_text

    scene = Scene(CallSurroundings(call), packs["lists"])
    scene.reads, scene.edits = _reads(call), action.changes()
    is_whole = action.is_edit and has_whole_text(action.args)
    scene.replaced = [it for it in scene.edits if is_whole or (it.kind == "delete" and not it.other_path)]
    scene.search = _search(call)
    return judge_scene(on_reads + on_edits, scene)


def _search(call: HookCall) -> list[str]:
    """Return a command that prints at least the lines that a search tool does; nothing for any other tool."""
    tool, args = call.event.tool.lower(), call.event.args
    is_search = (tool.startswith("grep") or tool == "rg") and isinstance(args, dict)
    if not is_search or not isinstance(args.get("pattern"), str) or args.get("multiline"):
        return []
    flags = [f"{flag}{args[key]}" for key, flag in _CONTEXT_KEYS.items() if args.get(key)]
    flags += ["-l"] if args.get("output_mode") in ("files_with_matches", "count") else []
    # Some hosts ignore case unasked.
    return ["rg", "-i", *flags, "-e", args["pattern"]]


def _reads(call: HookCall) -> list[str]:
    """Return what a tool reads, and the names that a search's glob picks in a folder, such as `.env*`."""
    paths, args = call.action.reads(), call.event.args
    globs = [args.get(key) for key in _GLOB_KEYS] if paths and isinstance(args, dict) else []
    picked = [it.rpartition("/")[2] for it in globs if isinstance(it, str) and not it.startswith("!")]
    names = [name for it in picked for name in (it, it.strip("*")) if name]
    return paths + [os.path.join(path, name) for path in paths for name in names if os.path.isdir(path)]
