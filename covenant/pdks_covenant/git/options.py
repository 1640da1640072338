"""Read the options of git's subcommands as git reads them."""

from __future__ import annotations

from pdks_covenant.shell.options import CommandOptions

# `m/message=` is `-m` or `--message`, with a value. After `?`, the value is optional and must be attached.
# Options that decide nothing here are listed too, as they decide what an abbreviation stands for.
_MERGING = (
    "stat summary log? squash commit edit cleanup= ff ff-only verify verify-signatures autostash s/strategy= "
    "X/strategy-option= S/gpg-sign? allow-unrelated-histories signoff v/verbose q/quiet progress"
)
_FETCHING = (
    "all a/append upload-pack= f/force t/tags p/prune dry-run k/keep depth= shallow-since= shallow-exclude= "
    "deepen= unshallow update-shallow refmap= o/server-option= negotiation-tip= show-forced-updates "
    "set-upstream recurse-submodules? ipv4 ipv6"
)
_PICKING = (
    "quit continue abort skip cleanup= n/no-commit e/edit s/signoff m/mainline= rerere-autoupdate strategy= "
    "X/strategy-option= S/gpg-sign?"
)
_SWITCHING = (
    "guess q/quiet recurse-submodules? progress m/merge conflict= d/detach t/track? f/force orphan= "
    "overwrite-ignore ignore-other-worktrees"
)
_OPTIONS = {
    "add": (
        "n/dry-run v/verbose i/interactive p/patch e/edit f/force u/update renormalize N/intent-to-add A/all "
        "ignore-removal refresh ignore-errors ignore-missing sparse chmod= pathspec-from-file="
    ),
    "am": (
        "i/interactive n/no-verify 3way q/quiet s/signoff u/utf8 k/keep keep-non-patch m/message-id keep-cr "
        "c/scissors quoted-cr= whitespace= ignore-space-change ignore-whitespace directory= exclude= "
        "include= C/= p/= patch-format= reject resolvemsg= continue r/resolved skip abort quit retry "
        "show-current-patch? allow-empty committer-date-is-author-date ignore-date rerere-autoupdate "
        "S/gpg-sign? empty="
    ),
    "branch": (
        "v/verbose q/quiet t/track? u/set-upstream-to= unset-upstream color? r/remotes contains abbrev? "
        "a/all d/delete m/move c/copy l/list show-current create-reflog edit-description f/force merged "
        "column? sort= points-at= i/ignore-case recurse-submodules format="
    ),
    "checkout": f"{_SWITCHING} b/= B/= overlay 2/ours 3/theirs p/patch pathspec-from-file= pathspec-file-nul",
    "checkout-index": "a/all f/force q/quiet n/no-create u/index stdin temp prefix= stage=",
    "cherry-pick": f"{_PICKING} ff allow-empty allow-empty-message keep-redundant-commits empty=",
    "clean": "q/quiet n/dry-run f/force i/interactive e/exclude=",
    "clone": (
        "o/origin= b/branch= u/upload-pack= c/config= j/jobs= depth= template= reference= filter= "
        "separate-git-dir= shallow-since= shallow-exclude="
    ),
    "commit": (
        "q/quiet v/verbose F/file= author= date= m/message= c/reedit-message= C/reuse-message= fixup= "
        "squash= reset-author trailer= s/signoff t/template= e/edit cleanup= status S/gpg-sign? a/all "
        "i/include interactive p/patch o/only n/no-verify dry-run short branch ahead-behind porcelain long "
        "z/null amend post-rewrite u/untracked-files? pathspec-from-file= pathspec-file-nul allow-empty "
        "allow-empty-message"
    ),
    "fetch": (
        f"{_FETCHING} v/verbose q/quiet progress atomic m/multiple j/jobs= prefetch P/prune-tags "
        "write-fetch-head u/update-head-ok refetch negotiate-only filter= auto-maintenance auto-gc stdin"
    ),
    "gc": "q/quiet prune? cruft aggressive auto force keep-largest-pack",
    "init": "b/initial-branch= template= separate-git-dir= object-format=",
    "merge": (
        f"{_MERGING} m/message= F/file= into-name= abort quit continue rerere-autoupdate overwrite-ignore"
    ),
    "prune": "n/dry-run v/verbose progress expire=",
    "pull": f"{_MERGING} {_FETCHING} r/rebase? j/jobs?",
    "push": (
        "v/verbose q/quiet repo= all branches mirror d/delete tags n/dry-run porcelain f/force "
        "force-with-lease? force-if-includes recurse-submodules= thin receive-pack= exec= u/set-upstream "
        "progress prune verify follow-tags signed? atomic o/push-option= ipv4 ipv6"
    ),
    "read-tree": "n/dry-run v/verbose q/quiet empty trivial aggressive reset prefix= index-output=",
    "rebase": (
        "onto= keep-base verify q/quiet v/verbose n/no-stat signoff committer-date-is-author-date "
        "reset-author-date ignore-date C/= ignore-whitespace whitespace= f/force-rebase ff continue skip "
        "abort quit edit-todo show-current-patch apply m/merge i/interactive rerere-autoupdate empty= "
        "keep-empty autosquash update-refs S/gpg-sign? autostash x/exec= allow-empty-message "
        "r/rebase-merges? fork-point s/strategy= X/strategy-option= root reschedule-failed-exec "
        "reapply-cherry-picks"
    ),
    "reflog": "n/dry-run rewrite updateref verbose expire= expire-unreachable= stale-fix all single-worktree",
    "reset": (
        "q/quiet refresh mixed soft hard merge keep recurse-submodules? p/patch N/intent-to-add "
        "pathspec-from-file= pathspec-file-nul"
    ),
    "restore": (
        "s/source= S/staged W/worktree ignore-unmerged overlay q/quiet recurse-submodules? progress m/merge "
        "conflict= 2/ours 3/theirs p/patch pathspec-from-file= pathspec-file-nul"
    ),
    "revert": f"{_PICKING} reference",
    "rm": "n/dry-run q/quiet cached f/force ignore-unmatch sparse pathspec-from-file= pathspec-file-nul",
    "stash": "k/keep-index S/staged p/patch q/quiet u/include-untracked a/all m/message= index",
    "submodule": "q/quiet f/force all init remote recursive checkout merge rebase j/jobs= depth= b/branch=",
    "switch": f"{_SWITCHING} c/create= C/force-create= discard-changes",
    "symbolic-ref": "q/quiet d/delete short recurse m/=",
    "tag": "l/list d/delete v/verify a/annotate m/message= F/file= s/sign u/local-user= f/force",
    "update-ref": "m/= deref stdin create-reflog",
    "worktree": "f/force b/= B/= orphan d/detach checkout lock reason= q/quiet track guess-remote",
}


class GitOptions(CommandOptions):
    """A subcommand's options. `given` has each under its full long name: commit's `-n` is `--no-verify`."""

    def __init__(self, subcommand: str, args: list[str]) -> None:
        self._names: dict[str, str] = {}
        valued, attached = [], []
        for entry in _OPTIONS.get(subcommand, "").split():
            letter, _, word = entry.rstrip("=?").rpartition("/")
            name = f"--{word}" if word else f"-{letter}"
            if letter:
                self._names[f"-{letter}"] = name
            if word:
                self._names |= {name: name, _opposite(name): _opposite(name)}
            if entry.endswith("="):
                valued.append(name)
            elif entry.endswith("?"):
                attached.append(name)
        words = ["--" if word == "--end-of-options" else word for word in args]
        super().__init__(words, " ".join(valued), attached=" ".join(attached))

    def is_on(self, name: str) -> bool:
        """Return whether the option is given, and no later option takes it back."""
        said = [given for given, _ in self.given if given in (name, _opposite(name))]
        return said[-1:] == [name]

    def any_on(self, names: str) -> bool:
        return any(map(self.is_on, names.split()))

    def _full_name(self, typed: str) -> str:
        typed = typed.replace("--no-no-", "--", 1)
        if typed in self._names or not typed.startswith("--"):
            return self._names.get(typed, typed)
        meant = [name for name in self._names if name.startswith(typed)]
        return meant[0] if len(meant) == 1 else typed


def _opposite(name: str) -> str:
    return "--" + name.removeprefix("--no-") if name.startswith("--no-") else "--no-" + name[2:]
