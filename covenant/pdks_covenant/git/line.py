"""Follow a shell line's switches and new worktrees, to tell where each of its git commands may run."""

from __future__ import annotations

import os
from functools import cached_property

from pdks_covenant.git.commands import GitCommand, git_commands, named_git_dir
from pdks_covenant.git.position import Position
from pdks_covenant.git.switches import PREVIOUS, branch_made, switch_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from pdks_covenant.git.position import Checkout
    from pdks_covenant.git.switches import Switch
    from pdks_covenant.shell.findings import Analysis, Command

_MOST_QUESTIONS = 12
_MOST_MOVES = 50


class _Move:
    """A command that changes the branch of the checkout at `top`, or makes that checkout."""

    def __init__(self, command: Command, top: str, before: list[Position], *, is_sure: bool) -> None:
        self.command = command
        self.top = top
        self.before = before
        """Where it may run."""
        self.is_sure = is_sure
        self.branches: dict[str, None] = {}
        """Where it may lead."""


class GitLine:
    """The git commands of one line.

    `checkout_of` finds a command's checkout on disk. `if_failing` reads the line again, as it would go if
    the given commands failed.
    """

    def __init__(
        self,
        analysis: Analysis,
        checkout_of: Callable[[Command], Checkout],
        if_failing: Callable[[list[Command]], Analysis],
    ) -> None:
        self.commands = git_commands(analysis)
        self._analysis = analysis
        self._checkout_of = checkout_of
        self._if_failing = if_failing
        self._questions_left = _MOST_QUESTIONS
        self._moves: list[_Move] = []
        self._new_branches: list[str] = []
        self._new_repositories: list[str] = []

    @cached_property
    def positions(self) -> dict[Command, list[Position]]:
        """Return where each command may run, likeliest first.

        One in a repository that the line makes has none.
        """
        found = {}
        for command in self.commands:
            found[command] = self._positions_of(command)
            if command is not self.commands[-1] and len(self._moves) < _MOST_MOVES:
                self._follow(command, found[command])
        return found

    def _positions_of(self, command: Command) -> list[Position]:
        checkout, top = self._checkout_of(command), self._top_of(command)
        if top in self._new_repositories and top != checkout.top:
            return []
        if len(self._moves) >= _MOST_MOVES:
            anywhere = self._position(checkout, checkout.branch).local_branches()
            return [self._position(checkout, branch) for branch in (checkout.branch, *anywhere)]
        found, passed = list[Position](), list[_Move]()
        for move in (move for move in reversed(self._moves) if move.top == top):
            found += [self._position(move.before[0].checkout, branch) for branch in move.branches]
            passed.append(move)
            if self._one_succeeds_before(passed, command):
                break
        else:
            if top == checkout.top:
                found.append(self._position(checkout, checkout.branch))
            elif not self._needs_its_folder(command):
                found += passed[-1].before
        return list({(it.checkout.git_dir, it.branch): it for it in found}.values())

    def _position(self, checkout: Checkout, branch: str) -> Position:
        return Position(checkout, branch, list(self._new_branches))

    def _one_succeeds_before(self, moves: list[_Move], command: Command) -> bool:
        if self._analysis.unread:
            return False
        if command.needs(moves[-1].command):
            return True
        self._questions_left -= 1
        if self._questions_left < 0 or not command.is_reached:
            return False
        sure = [move.command.written for move in moves if move.is_sure]
        otherwise = self._if_failing([move.command for move in moves]).commands
        reached = {it.is_reached for it in otherwise if it.written == command.written}
        return reached == {False} or any(it.always_runs for it in otherwise if it.written in sure)

    def _needs_its_folder(self, command: Command) -> bool:
        """Return whether it runs only if its folder exists.

        After a failed `cd`, it would run where the shell was.
        """
        earlier = self._analysis.commands
        return command.git_options.has("-C") or any(
            command.needs(other) for other in earlier if other.words[0] in ("cd", "pushd")
        )

    def _top_of(self, command: Command) -> str:
        made = [*(move.top for move in self._moves), *self._new_repositories]
        around = [] if named_git_dir(command) else [top for top in made if _is_within(command.cwd, top)]
        return max([self._checkout_of(command).top, *around], key=len)

    def _follow(self, command: Command, positions: list[Position]) -> None:
        git = GitCommand(command)
        switches = [switch_of(git, position) for position in positions]
        if first := next(filter(None, switches), None):
            top = _joined(command.cwd, first.folder) if first.folder else self._top_of(command)
            move = _Move(command, top, positions, is_sure=all(it and it.is_sure for it in switches))
            for position, switch in zip(positions, switches, strict=True):
                move.branches |= dict.fromkeys(self._branches_after(command, position, switch))
            self._moves.append(move)
        self._new_branches += filter(None, [branch_made(git)])
        if git.does("init", "clone"):
            self._new_repositories += filter(None, [_folder_made(git)])

    def _branches_after(self, command: Command, position: Position, switch: Switch | None) -> list[str]:
        if switch is None:
            return [position.branch]
        if switch.branch != PREVIOUS:
            return [switch.branch]
        moves = [move for move in self._moves if move.top == self._top_of(command)]
        if not moves:
            return [position.checkout.previous_branch]
        left = [before.branch for before in moves[-1].before]
        is_proven = self._one_succeeds_before(moves[-1:], command)
        return left if is_proven else [*left, position.checkout.previous_branch]


def _folder_made(git: GitCommand) -> str | None:
    if git.subcommand == "init":
        return _joined(git.cwd, [*git.operands, "."][0])
    if not git.operands:
        return None
    source, *folder = git.operands
    return _joined(
        git.cwd, folder[0] if folder else os.path.basename(source.rstrip("/")).removesuffix(".git")
    )


def _joined(cwd: str | None, folder: str) -> str:
    return os.path.realpath(os.path.join(cwd or "", folder))


def _is_within(path: str | None, folder: str) -> bool:
    return path is not None and os.path.join(path, "").startswith(os.path.join(folder, ""))
