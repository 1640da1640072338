import json

import pytest

from support.command import pdks


class Project:
    """A repository, asked through `pdks memory`."""

    def __init__(self, repo):
        self.repo, self.root = repo, repo.root
        self.index = repo.root / ".polydeukes/memory.db"

    def track(self, files, **settings):
        if settings:
            self.repo.write({"polydeukes.config.json": json.dumps({"memory": settings})})
        self.repo.write(files).git("add", "-A")
        return self

    def run(self, *arguments, cwd="."):
        return pdks(self.repo, "memory", *arguments, cwd=cwd)

    def ask(self, *arguments):
        return self.run(*arguments, "--json").json

    def hits(self, *query):
        return self.ask("search", *query)["results"]

    def found(self, *query):
        return [hit["id"] for hit in self.hits(*query)]

    def refusal(self, *arguments):
        run = self.run(*arguments)
        assert (run.code, run.out) == (2, ""), run
        return run.err


@pytest.fixture
def project(repo):
    return Project(repo)
