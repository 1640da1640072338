"""Build the redactor that knows a project's own secrets, as well as those of the environment."""

import os

from pdks_core.redaction import Redactor
from pdks_core.secret_values import secret_values
from pdks_core.snapshot import Snapshot
from pdks_verify.settings import VerifySettings
from polydeukes.config.discovery import NAMES
from polydeukes.config.loading import load_if_valid


def redactor_for(snapshot: Snapshot, settings: VerifySettings | None = None) -> Redactor:
    """Build the redactor for a run with these `settings`.

    The configs of both sides count too, since a diff shows them.
    """
    texts = {(name, tree.text(name)) for tree in (snapshot.base, snapshot.head) for name in NAMES}
    configs = (load_if_valid(text.encode(errors="replace"), name) for name, text in texts if text)
    every = [settings or VerifySettings(), *(loaded.config.verify for loaded in configs if loaded)]
    values, in_code = secret_values(snapshot, (pair for each in every for pair in each.env.items()), NAMES)
    reviewers = (*every[0].proposers, *every[0].adversaries)
    key_names = tuple(each.api_key_env for each in reviewers if each.api_key_env)
    return Redactor(os.environ, key_names, values=values, values_in_code=in_code)
