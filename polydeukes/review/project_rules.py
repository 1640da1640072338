"""The rules in `ai/rules/`: on disk for `pdks rules check`, and as base has them for verify's proposers."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pdks_core.errors import PdksError
from pdks_core.git.objects import Tree
from pdks_core.git.repository import Repository
from pdks_core.git.revisions import deepen_hint, find_commit
from pdks_covenant.gates.config.rule_format import read_rules
from pdks_covenant.gates.rule_files import in_scope, rule_paths
from pdks_covenant.gates.worktree import Worktree
from pdks_covenant.workspace import Workspace

Rule = dict[str, Any]


def rules_on_disk(root: str, folder: str) -> list[Rule]:
    texts = {path: Workspace(root).read(path) for path in rule_paths(root, folder)}
    return read_rules(texts, lambda check: os.path.exists(os.path.join(root, check)))


def changed_on_branch(root: str, candidates: Sequence[str]) -> list[str]:
    """Return the files changed since the closest merge base with any candidate, uncommitted work included."""
    repository = Repository.discover(Path(root))
    if repository.ask("branch", "--show-current") in candidates:
        return []
    tips = [find_commit(repository, name) or find_commit(repository, f"origin/{name}") for name in candidates]
    base = repository.ask("merge-base", "HEAD", *filter(None, tips)) if any(tips) else None
    if base is None:
        fix = deepen_hint(repository) or "Name it with --base, or set `base_branch`."
        raise PdksError(f"This branch has no base among: {', '.join(candidates)}.", fix)
    worktree = Worktree(root, str(repository.root))
    return [*worktree.numstat("diff", base), *worktree.changed()]


class RulesOfBase:
    """Looks up the written rules for some files, as base has them."""

    def __init__(self, base: Tree, folder: str) -> None:
        paths = (
            path for path in base.entries if path.rpartition("/")[0] == folder and path.endswith(".yaml")
        )
        self._rules = read_rules({path: base.text(path) for path in paths})

    def __call__(self, paths: Sequence[str]) -> list[str]:
        return [f"- {rule['id']}: {rule['description']}" for rule in in_scope(self._rules, paths)]
