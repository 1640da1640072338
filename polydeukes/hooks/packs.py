"""Put a tool call before the packs. Their checks load only for a call that some rule may concern."""

from __future__ import annotations

from pdks_covenant.packs.relevance import rules_for_line, rules_for_paths
from pdks_covenant.rulings import Judgment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.rulings import Ruling
    from polydeukes.hooks.call import HookCall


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
    on_reads = rules_for_paths(packs["rules"], "read", action.reads())
    on_edits = rules_for_paths(packs["rules"], "edit", call.edited_paths())
    if not (on_reads or on_edits):
        return []
    from pdks_covenant.packs.judging import judge_scene
    from pdks_covenant.packs.scene import Scene
    from polydeukes.hooks.pack_surroundings import CallSurroundings

    scene = Scene(CallSurroundings(call), packs["lists"])
    scene.reads, scene.edits = action.reads(), action.changes()
    return judge_scene(on_reads + on_edits, scene)
