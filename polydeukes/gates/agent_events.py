"""A host's event, as the gates' events."""

from __future__ import annotations

import os

from pdks_covenant.gates.occasion import MAIN_ACTOR, Occasion, commits, is_commit
from polydeukes.hosts import event as events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.gates.keeper import Keeper
    from polydeukes.hooks.step import Step

_MOST_FILES = 25
_QUIET = ("-q", "--quiet", "-f")
_SPELLED_OUT = {"-qb": "-b", "-qc": "-c"}


def occasion_of(step: Step, event: str, **more: str) -> Occasion:
    found = Occasion(event, MAIN_ACTOR if event == "stop" else step.event.agent_type or MAIN_ACTOR, **more)
    found.agent_id = "" if event == "stop" else step.event.agent_id
    return found


def keep_tool_call(step: Step, keeper: Keeper) -> None:
    is_before, waiting = step.event.name == events.BEFORE, keeper.facts.gates["events"]
    if step.action.is_edit and step.event.name != events.FAILED:
        event = "pre_edit" if is_before else "post_edit"
        for path in step.edited_paths() if event in waiting else ():
            if is_before or os.path.lexists(os.path.join(step.project.root, path)):
                keeper.keep(occasion_of(step, event, path=path))
    elif step.action.is_shell:
        (_before_command if is_before else _after_command)(step, keeper)


def _of_command(step: Step, event: str) -> Occasion:
    occasion = occasion_of(step, event, line=step.action.line)
    occasion.analysis = step.analysis
    return occasion


def _before_command(step: Step, keeper: Keeper) -> None:
    keeper.keep(_of_command(step, "pre_command"), protections_only=not step.is_at_home)
    was_refused = any(ruling.outcome == "blocked" for ruling in keeper.rulings)
    if not was_refused and step.is_at_home and commits(step.analysis) and not _commits_elsewhere(step):
        keeper.facts.branch = _branch_at_commit(step, keeper.facts.branch)
        keeper.keep(_of_command(step, "pre_commit"))


def _branch_at_commit(step: Step, present: str) -> str:
    """The line may first switch branches, or commit in another worktree."""
    from polydeukes.hooks.git_marks import branch_of, is_branch
    from polydeukes.hooks.places import Project

    switched: dict[str, str] = {}
    for command in (each for each in step.analysis.commands if each.words[:1] == ["git"]):
        place = Project(os.path.realpath(command.cwd)) if command.cwd else step.project
        if is_commit(command):
            is_linked = place.common_dir == step.project.common_dir and place.git_dir != step.project.git_dir
            return switched.get(place.git_dir, branch_of(place) if is_linked else present)
        match [_SPELLED_OUT.get(word, word) for word in command.words[1:] if word not in _QUIET]:
            case ["checkout", "-b" | "-B", name, *_] | ["switch", "-c" | "-C" | "--create", name, *_]:
                switched[place.git_dir] = name
            case ["checkout" | "switch", name] if is_branch(place, name):
                switched[place.git_dir] = name
    return present


def _commits_elsewhere(step: Step) -> bool:
    """Only for plain `git -C dir add|commit` in a repository that shares nothing with this one."""
    from polydeukes.hooks.places import Project

    analysis, here = step.analysis, step.project
    return not analysis.unread and all(
        command.is_plain
        and command.written.startswith("git ")
        and command.words[1:2] in (["add"], ["commit"])
        and "--git-dir" not in command.written
        and command.cwd is not None
        and not os.path.join(os.path.realpath(command.cwd), "").startswith(here.root + os.sep)
        and Project(os.path.realpath(command.cwd)).common_dir not in ("", here.common_dir)
        for command in analysis.commands
    )


def _after_command(step: Step, keeper: Keeper) -> None:
    waiting = keeper.facts.gates["events"]
    if step.began_ns and not waiting.keys().isdisjoint(("pre_edit", "post_edit")):
        _edits_by_command(step, keeper, step.began_ns)
    if waiting.keys().isdisjoint(("post_command", "post_commit")):
        return
    occasion = _of_command(step, "post_command")
    occasion.exit_code = (
        None if step.action.args.get("run_in_background") else step.host.exit_code(step.event)
    )
    keeper.keep(occasion)
    committed = any(is_commit(it) and it.decides_exit for it in step.analysis.commands)
    if "post_commit" in waiting and committed and occasion.exit_code == 0 and not _commits_elsewhere(step):
        keeper.facts.look_at(lambda worktree: worktree.lines_of_commit("HEAD"))
        keeper.keep(_of_command(step, "post_commit"))


def _edits_by_command(step: Step, keeper: Keeper, began_ns: int) -> None:
    """By the files' own times, which spares every command a fingerprint before it runs."""
    places = {path: os.path.join(step.project.root, path) for path in keeper.facts.changed() or ()}
    paths = [
        path
        for path, place in places.items()
        if os.path.isfile(place) and os.lstat(place).st_ctime_ns >= began_ns
    ]
    if len(paths) > _MOST_FILES:
        step.reply.context.append(
            f"This command changed {len(paths)} files, too many to put before the edit gates."
        )
        return
    for occasion in (
        occasion_of(step, event, path=path) for path in paths for event in ("pre_edit", "post_edit")
    ):
        occasion.can_block = False
        keeper.keep(occasion)
