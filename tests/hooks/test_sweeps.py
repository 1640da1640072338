"""A formatter, `sed -i` or `chmod -R` over files among which some are protected."""

import pytest

from support.hooks import Agent
from support.rules import CONFIG, configure

FILES = {
    ".github/workflows/ci.yml": "name: ci\n",
    ".claude/settings.json": '{"hooks": "pdks hook claude-code"}\n',
    "db/migrations/one.py": "x = 1\n",
    "locked.json": '{"name": "shop"}\n',
    "package.json": '{"version": "1.0"}\n',
    "src/a.py": "",
}


@pytest.fixture
def agent(repo):
    rules = {"protectedPaths": [".github/workflows", "**/migrations/**", "locked.json"]}
    return Agent(configure(repo, rules).write(FILES))


def test_a_line_that_only_passes_over_protected_files_is_let_through(agent):
    lines = [
        "npx prettier --write .",
        "npx prettier --write . && cat locked.json .github/workflows/ci.yml",
        "prettier -w '**/*.{json,yml}' .github",
        "prettier -w *",
        "biome check --write .",
        "ruff format && ruff check --fix db",
        "find . -name '*.py' | xargs black",
        "chmod -R u+w .",
        "chmod -R u+rwX,go+r .",
        "sed -i 's/1\\.0/1.1/' *.json",
        "sed -i -E -e 's|version +x|y|g; /absent/d' -e 's/ *$//' *.json",
        'for f in *.json; do sed -i "s/$OLD/new/" "$f"; done',
        "find . -name '*.json' -exec sed -i s/version/v/ {} +",
    ]
    assert [line for line in lines if agent.ask(line).code] == []


def test_one_that_names_them_or_is_known_to_change_them_is_blocked(agent):
    (agent.repo.root / "alias").symlink_to(".github/workflows")
    lines = [
        "prettier --write .github/workflows",
        "prettier --write alias",
        "prettier --write '.github/workflows/*.yml'",
        "cd .github/workflows && prettier -w .",
        "prettier --write src locked.json",
        "f=locked.json; prettier -w $f",
        "ruff format db/migrations",
        "find db/migrations -name '*.py' | xargs black",
        f"sed -i s/absent/x/ {CONFIG}",
        "sed -i s/shop/store/ *.json",
        "sed -i 's/absent/x/;s/SHOP/x/I' *.json",
        "sed -i /hook/d .claude/*",
        "sed -i '/absent/!d' *.json",
        "sed -i '1,$d' *.json",
        "sed -i -n s/absent/x/p *.json",
        "chmod -R u+x db/migrations",
        "chmod -R a-r .",
        "chmod -R u+w,go-r .",
        "chmod -R 000 .",
        "truncate -s 0 *.json",
        "rm *.json",
    ]
    assert [line for line in lines if "protected path" not in agent.ask(line).err] == []


def test_a_formatter_is_blocked_by_a_protected_file_that_it_is_sure_to_change(agent):
    def is_blocked(text, settings=""):
        agent.repo.write({"db/migrations/one.py": text, "pyproject.toml": settings})
        return bool(agent.ask("ruff format .").code)

    assert is_blocked("f( 1 )\n")
    assert not is_blocked("f( 1 )\n", "[tool.ruff]\nextend-exclude = ['**/m*']\n")
    assert not any(map(is_blocked, ["f('( 1 )')\n", "f(  # a\n    1\n)\n", "f( 1 )  # fmt: skip\n", "f( 1"]))


def test_a_protected_file_that_a_sweep_did_change_is_reported(agent):
    assert agent.ask("npx prettier --write .").code == 0
    agent.repo.write({"locked.json": "{}\n"})
    reply = agent.after()
    assert "locked.json" in reply.out + reply.err
