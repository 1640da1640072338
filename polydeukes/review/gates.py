"""What gates ask of a run of verify."""

from typing import TYPE_CHECKING

from pdks_core.errors import PdksError
from pdks_core.git.revisions import lies_within_branch
from pdks_core.snapshot import Snapshot
from pdks_verify.context import RunContext
from pdks_verify.intent import read_intent
from pdks_verify.settings import VerifySettings
from pdks_verify.verdict import Status
from polydeukes.config.discovery import NAMES
from polydeukes.config.schema import Config

if TYPE_CHECKING:
    from polydeukes.review.run import VerifyOptions


def apply_rules(context: RunContext, config: Config) -> None:
    if not any(proposer.model for proposer in context.settings.proposers):
        return
    from polydeukes.review.project_rules import RulesOfBase

    try:
        context.rules_for = RulesOfBase(context.rulebook, config.rules.path)
    except PdksError as error:
        context.notes.add(f"The proposers got none of the rules in {config.rules.path}: {error}")


def is_relaxed(
    snapshot: Snapshot, options: "VerifyOptions", configured: VerifySettings, used: VerifySettings
) -> bool:
    """Whether flags asked for less than the config does. An agent must not open a gate that way."""
    own_configs = [snapshot.repository.root / name for name in NAMES]
    reviewers = (*used.proposers, *used.adversaries)
    return (
        options.afresh
        or (not options.request and _skips_commits(snapshot, options.selection.base))
        or (options.intent is not None and _takes_word_back(snapshot, options))
        or (options.config is not None and options.config.resolve() not in own_configs)
        or any(each not in reviewers for each in (*configured.proposers, *configured.adversaries))
        or used.budget < configured.budget
        or Status(used.fail_on).rank < Status(configured.fail_on).rank
    )


def _takes_word_back(snapshot: Snapshot, options: "VerifyOptions") -> bool:
    """The commits promise the same behaviour, and the stated intent does not."""
    committed, stated = (read_intent(snapshot, it, options.same_behaviour) for it in (None, options.intent))
    return bool(committed.same_behaviour) and not stated.same_behaviour


def _skips_commits(snapshot: Snapshot, named: str | None) -> bool:
    """A verdict attests a whole tree. Its base may be another branch, but no commit of its own."""
    repository, base, head = snapshot.repository, snapshot.base_commit, snapshot.head_commit
    if not (named and base and head):
        return False
    ref = repository.ask("rev-parse", "--verify", "-q", "--symbolic-full-name", "--end-of-options", named)
    if (
        ref
        and ref.rpartition("/")[2]
        != (repository.ask("symbolic-ref", "-q", "HEAD") or "HEAD").rpartition("/")[2]
    ):
        return False
    try:
        return lies_within_branch(repository, base, head)
    except PdksError:
        return False
