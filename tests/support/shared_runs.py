"""Let tests reuse one another's sandboxed runs, as pdks reuses its own within one repository.

Every report still comes from a real run, filed under pdks's own key: tree, command, seed, sandbox and
environment. Model replies are never shared, and a command that keeps no cache still runs everything.
"""

from pdks_verify.execution.cache import Cache
from pdks_verify.execution.executor import Executor


class _AlsoShared:
    def __init__(self, own, shared):
        self.own, self.shared = own, shared

    def get(self, key):
        found = self.own.get(key)
        return self.shared.get(key) if found is None else found

    def put(self, key, value):
        self.own.put(key, value)
        self.shared.put(key, value)


def share_runs(monkeypatch, folder):
    set_up = Executor.__init__

    def set_up_sharing(executor, *arguments, **options):
        set_up(executor, *arguments, **options)
        if executor._cache._folder is not None:
            executor._cache = _AlsoShared(executor._cache, Cache(folder))

    monkeypatch.setattr(Executor, "__init__", set_up_sharing)
