"""Ask the API probe what it would report, without running a proof."""

from pdks_verify.api.severity import weigh
from pdks_verify.execution.budget import NO_DEADLINE
from pdks_verify.intent import read_intent
from pdks_verify.languages.registry import LANGUAGES
from support.executors import open_executor


def weighed_breaks(repo):
    """Each break that is worth a finding, with its language."""
    with open_executor(repo) as executor:
        snapshot = executor.snapshot
        intent = read_intent(snapshot, None, False)
        for language in filter(None, (it.api(snapshot) for it in LANGUAGES)):
            facts = language.facts(language.breaks(NO_DEADLINE), NO_DEADLINE)
            yield from ((language, it) for it in (weigh(each, intent) for each in facts) if it)


def standings(repo):
    return ", ".join(f"{it.found.dotted} {it.severity.name}" for _, it in weighed_breaks(repo))
