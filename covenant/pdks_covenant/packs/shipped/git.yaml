# Git commands that lose uncommitted work, stashes, commits or a remote's history.
name: git
rules:
  - id: reset
    commands:
      - { run: git reset, options: [--hard, --merge] }
      - { run: git read-tree, options: --reset, without: --dry-run }
      - { run: [git merge, git rebase, git cherry-pick, git revert, git am], options: [--abort, --skip] }
    check: uncommitted_changes
    would: discard uncommitted changes
    instead: >-
      Use `git stash -u`, which leaves a clean tree and keeps them; `git stash -u && git reset --hard REV`
      also moves the branch. While files are in conflict, git stashes only after `git add -u`.

  - id: restore
    commands:
      - { run: [git checkout, git switch] }
      - { run: git restore, without: --staged }
      - { run: git restore, options: --worktree }
      - { run: git checkout-index, options: --force, without: [--prefix, --temp] }
      - { run: git rm, options: --force, without: [--cached, --dry-run] }
      - { run: [git apply, patch], options: [-R, --reverse], without: [--cached, --check, --dry-run] }
    check: uncommitted_changes
    would: discard uncommitted changes
    instead: >-
      Use `git stash push -u -- PATH`, which reverts the files and keeps the changes. While files are in
      conflict git cannot stash, so start the line with `cp PATH "$(mktemp -d)" &&`.

  - id: clean
    commands:
      - { run: git clean, without: --dry-run }
    check: untracked_files
    would: delete files that git cannot bring back
    instead: >-
      Name what should go, as in `git clean -fdx -- build`, or first move the rest aside with
      `mv PATH "$(mktemp -d)"` and tell the user where it is.

  - id: stash
    commands:
      - { run: [git stash drop, git stash clear] }
      - { run: [git update-ref, git reflog delete], operands: [refs/stash*, stash*], without: --dry-run }
    check: stashes
    would: drop stashed work
    instead: Leave it, or keep it first with `git branch BACKUP stash@{0} && git stash drop`.

  - id: branch
    commands:
      - { run: git branch, options: [-D, -M, -C, --force] }
      - { run: git tag, options: --delete }
      - { run: git update-ref }
    check: unmerged_commits
    would: lose commits that no other branch, tag or remote has
    instead: >-
      Merge or push them, or keep them first with `git tag BACKUP BRANCH && git branch -D BRANCH`. If they
      were
      merged on the remote, run `git fetch` in a call of its own.

  - id: commits
    commands:
      - { run: git reset, options: [--hard, --keep, --merge] }
      - { run: [git checkout, git switch, git fetch, git pull] }
      - { run: git worktree add, options: -B }
      - { run: git rebase, options: --onto }
    check: unmerged_commits
    would: leave behind commits that no other branch, tag or remote has
    instead: Keep them first with `git branch BACKUP`, which may stand before `&&` in the same line.

  - id: worktree
    commands:
      - { run: git worktree remove }
      - { run: [git submodule deinit, git submodule update], options: --force }
    check: other_checkouts
    would: destroy work in another checkout
    instead: >-
      First commit there, or move the files out with `mv PATH "$(mktemp -d)"` and tell the user where they
      are. No stash or commit takes ignored files. Keep commits with `git -C PATH branch BACKUP`.

  - id: prune
    commands:
      - { run: git reflog expire, without: --dry-run, options: [--expire=now, --expire=all, --expire=0*,
          --expire=*second*, --expire=*minute*, --expire=*hour*, --expire-unreachable=now,
          --expire-unreachable=all, --expire-unreachable=0*] }
      - { run: [git reflog delete, git reflog drop, git prune], without: --dry-run }
      - { run: git gc, options: [--prune=now, --prune=all, --prune=0*, --prune=*second*, --prune=*minute*,
          --prune=*hour*] }
      - { run: [git gc, git maintenance, git reflog expire], config: [gc.*expire*=now, gc.*expire*=all,
          gc.*expire*=0*] }
    check: reflog
    would: destroy what git keeps for undoing mistakes
    instead: Use `git gc`, which keeps it for some weeks.

  - id: rewrite
    commands:
      - { run: [git filter-branch, git filter-repo, git-filter-repo, bfg], without: [--analyze, --dry-run] }
      - { run: git lfs migrate import, without: --no-rewrite }
      - { run: java, options: -jar, operands: "*bfg*" }
    would: rewrite the repository's history, and every commit after the first that it changes
    instead: Ask the user to do that in a fresh clone. To stop tracking a file, use `git rm --cached PATH`.

  - id: force-push
    commands:
      - { run: git push }
    check: overwritten_branches
    would: overwrite a remote's history
    instead: >-
      Use `git pull --rebase && git push`. On a branch that holds only your own work,
      `git push --force-with-lease --force-if-includes origin BRANCH` is safe.

  - id: remote-delete
    commands:
      - { run: git push }
    check: deleted_branches
    would: delete from a remote
    instead: >-
      Leave that to the user. A branch that is merged there may go, after `git fetch` in a call of its own.

  - id: forge
    commands:
      - { run: [gh repo delete, glab repo delete] }
      - { run: [gh repo sync, git send-pack], options: --force }
      - { run: gh release delete, options: --cleanup-tag }
      - { run: gh api, valued: [-X, --method], options: [-X=DELETE, --method=DELETE],
          operands: "*/git/refs/*" }
    would: delete or overwrite history on the forge
    instead: Leave that to the user.
