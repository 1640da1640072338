"""Run the static checks alone."""

import asyncio

from pdks_core.git.repository import Repository
from pdks_core.redaction import Redactor
from pdks_core.snapshot import Selection, take_snapshot
from pdks_verify.context import RunContext
from pdks_verify.intent import read_intent
from pdks_verify.sandbox.folders import scratch_folder
from pdks_verify.settings import VerifySettings
from pdks_verify.static.probe import probe


def inspect(repo, **fields):
    """Return the cases, and the inquiry with its notes and gaps."""
    with (
        scratch_folder() as scratch,
        take_snapshot(Repository.discover(repo.root), Selection(), scratch) as snapshot,
    ):
        context = RunContext(
            snapshot, VerifySettings(), scratch, Redactor({}), read_intent(snapshot, None, False), **fields
        )
        return asyncio.run(probe(context)), context


def faults(repo):
    """Return the path, the kind and the subject of each finding."""
    return {(case.place.path, *case.trial.proof.tests) for case in inspect(repo)[0]}
