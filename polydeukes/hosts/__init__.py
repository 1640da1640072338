"""Describe each agent host: what it sends, how it is answered, and how our hooks are registered.

A host is a folder here and a row in `registry.py`. The folder holds:

- `__init__.py`, with `HOST`, an instance of a subclass of `base.Host`. Every hook call loads it.
- `adapter.py`, with `ADAPTER`, an instance of a subclass of `base_adapter.Adapter`.
- `journal.py`, with `header_of` and `entries`, if the host names `journal_folders`.
"""
