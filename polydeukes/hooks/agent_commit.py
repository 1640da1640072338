"""Judge an agent's commit, which may hold what scripts and other processes wrote unjudged."""

import os
from pathlib import Path

from pdks_core.git.diff import changed_paths
from pdks_core.git.objects import Tree, scratch_store
from pdks_core.git.repository import Repository
from pdks_core.git.revisions import find_commit
from pdks_core.git.uncommitted import staged_tree, working_tree
from pdks_covenant import reporting
from pdks_covenant.calls import SESSION, Request
from pdks_covenant.changes.from_trees import TreeChangeSet
from pdks_covenant.judge import Judge
from pdks_covenant.policy import Policy
from pdks_covenant.protection import Protection
from pdks_covenant.rulings import BLOCKED, SHELL_MOD, WITNESSED, Break, Judgment, Ruling
from pdks_covenant.valve import Valve, targets_of
from polydeukes.covenants.at_commit import keep_what_is_new
from polydeukes.hooks.places import read_line
from polydeukes.hooks.step import Step

# Such a rule is about who edits, and when, which a commit does not show.
_ABOUT_THE_MOMENT = {"transcript", "sidecar", "actor"}
_MERGED_IN = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "REVERT_HEAD^")


def judge_index(step: Step) -> None:
    """Judges what git is about to commit within the agent's call."""
    if not step.watch.state:
        step.watch.cover(step.full_policy)
    with scratch_store(Repository.discover(Path(step.project.root))) as store:
        judge_commit(step, staged_tree(store))


def judge_commit(step: Step, tree: Tree) -> None:
    """Blocks the step if the commit of this tree holds a change that is held, or breaks a blocking rule."""
    parents = _parents(tree)
    rulings = _held_changes(step, tree, parents) + _broken_rules(step, tree, parents)
    for ruling in (each for each in rulings if step.valve.lifts(each)):
        ruling.outcome = WITNESSED
    judgment = Judgment(rulings)
    reporting.redact(judgment)
    step.log(reporting.rows(judgment))
    blocked = [ruling for ruling in rulings if ruling.outcome == BLOCKED]
    if blocked:
        lines = [line for ruling in blocked for line in reporting.lines_of(ruling)]
        ways_out = dict.fromkeys(map(_way_out, blocked))
        step.reply.blocks.append("\n".join(["This commit is refused.", *lines, *ways_out]))


def report_broken_rules(step: Step) -> None:
    """Tells the person of blocking rules that the files written in this turn break."""
    if not step.project.git_dir or not _file_rules(step.policy).rules:
        return
    with scratch_store(Repository.discover(Path(step.project.root))) as store:
        tree = working_tree(store).tree
        judgment = Judgment(_broken_rules(step, tree, _parents(tree), since_ns=step.watch.state["since_ns"]))
    reporting.redact(judgment)
    if judgment.rulings:
        lines = [line for ruling in judgment.rulings for line in reporting.lines_of(ruling)]
        lead = "Files that changed in this turn break rules, so the agent cannot commit them:"
        step.reply.notices.append("\n".join([lead, *lines]))


def _parents(tree: Tree) -> list[Tree]:
    """HEAD's tree, and then those of the commits whose content is being brought in."""
    store, repository = tree.store, tree.store.repository
    squashed = repository.git_dir / "SQUASH_MSG"
    lines = squashed.read_text(errors="replace").splitlines() if squashed.is_file() else []
    names = [name for name in _MERGED_IN if read_line(str(repository.git_dir / name.rstrip("^")))]
    names += [line.split()[1] for line in lines if line.startswith("commit ")][:1]
    others = filter(None, (find_commit(repository, name) for name in names))
    return [store.tree_of(commit) for commit in (find_commit(repository, "HEAD"), *others)]


def _held_changes(step: Step, tree: Tree, parents: list[Tree]) -> list[Ruling]:
    top, root, watch = tree.store.repository.root, step.project.root, step.watch
    if not (touched := watch.touched_now()):
        return []
    new_to_each = ({path for pair in changed_paths(it, tree) for path in pair if path} for it in parents)
    paths = sorted(path for path in set.intersection(*new_to_each) if str(top / path) in touched)
    held = watch.held_now()
    if any(str(top / path) not in held for path in paths):
        # A file that is back as it was may have been staged in between.
        on_disk = working_tree(tree.store).tree.entries
        paths = [it for it in paths if str(top / it) in held or on_disk.get(it) != tree.entries.get(it)]
    protection, rulings = Protection(root, watch.state["entries"], on_disk=True), []
    for place in (str(top / path) for path in paths):
        name = os.path.relpath(place, root)
        headline = f"protected file {name} has changed since the user's last message"
        entry = held.get(place) or protection.entry_for(place) or name
        rulings.append(Ruling(BLOCKED, SHELL_MOD, entry, headline, [Break(headline, None)], paths=[name]))
    return rulings


def _broken_rules(step: Step, tree: Tree, parents: list[Tree], since_ns: int = 0) -> list[Ruling]:
    """Those that are broken against every parent, and that no person has allowed for that file."""
    policy = _file_rules(step.policy)
    if not policy.rules:
        return []
    sides = [TreeChangeSet(step.project.root, parent, tree) for parent in parents]
    judgment, *others = (_judge(step, policy, changes, since_ns) for changes in sides)
    if others:
        keep_what_is_new(judgment, others, sides)
    allowed = step.overrides.allowed()
    return [it for it in judgment.rulings if it.outcome == BLOCKED and not targets_of(it) <= allowed]


def _judge(step: Step, policy: Policy, changes: TreeChangeSet, since_ns: int) -> Judgment:
    changes.pairs = [pair for pair in changes.pairs if _changed_at(step, pair[1] or pair[0]) >= since_ns]
    request = Request(changes.request().calls, session=step.history)
    return Judge(policy, request, changes, step.now_ms, valve=Valve(None, None, 0)).judge()


def _changed_at(step: Step, path: str | None) -> int:
    """For a file that is gone, that of the nearest folder that is not."""
    place = Path(step.project.root, path or "")
    return next(it for it in (place, *place.parents) if os.path.lexists(it)).lstat().st_ctime_ns


def _file_rules(policy: Policy) -> Policy:
    rules = [
        rule.data
        for rule in policy.rules
        if rule.blocks
        and SESSION in rule.surfaces
        and rule.is_about_files
        and rule.reads.isdisjoint(_ABOUT_THE_MOMENT)
    ]
    return Policy({**policy.data, "rules": rules, "protected": []})


def _way_out(ruling: Ruling) -> str:
    if ruling.label == SHELL_MOD:
        return (
            "Commit the rest without it (`git restore --staged PATH`, and no `-a`), leave the file as it is, "
            "and tell the user. After their next message it can be committed."
        )
    return "Mend what breaks the rule. If the user wrote it, leave that file out of the commit and tell them."
