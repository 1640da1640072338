import json

import pytest

from pdks_verify.languages.javascript.builds import missing_build
from pdks_verify.languages.javascript.detection import detect_projects
from pdks_verify.languages.javascript.manager_needs import nearest_release
from pdks_verify.languages.javascript.proofs import command_for_file
from pdks_verify.languages.javascript.scripts import script_for_tests
from pdks_verify.languages.javascript.snippets import command_for_snippet
from pdks_verify.runners.projects import nearest, with_dependents


class Files:
    """The part of a tree that detection reads. A dict stands for a file of JSON."""

    def __init__(self, files):
        self.entries = {path: it if isinstance(it, str) else json.dumps(it) for path, it in files.items()}
        self.text = self.entries.get

    def __contains__(self, path):
        return path in self.entries


def package(test=None, **fields):
    return {**fields, "scripts": {**fields.get("scripts", {}), **({"test": test} if test else {})}}


def commands(files):
    return [it.command for it in detect_projects(Files(files)) if it.command]


def reached(files, path):
    projects = detect_projects(Files(files))
    folders = with_dependents([nearest(projects, path).folder], projects)
    return sorted(it.folder for it in projects if it.command and it.folder in folders)


def workspace(root, member="vitest run", **others):
    built = {"main": "dist/index.js", "scripts": {"build": "tsc"}}
    return {
        "package.json": {"workspaces": ["packages/*", "examples/*"], **root},
        "packages/core/package.json": package(member, name="@shop/core", **built),
        "packages/app/package.json": package(member, name="app", dependencies={"@shop/core": "workspace:*"}),
        "packages/cli/package.json": package(member, name="cli"),
        "examples/one/package.json": package("jest", dependencies={"app": "*"}),
        **others,
    }


MEMBERS = [f"cd ./packages/{name} && npm test" for name in ("core", "app", "cli")]


@pytest.mark.parametrize(
    ("scripts", "chosen"),
    [
        ({"test": "mocha"}, "test"),
        ({"test": "node run.js"}, "test"),
        ({"test": "tsc --noEmit"}, "test"),
        ({"test": "jest --watchAll", "test:unit": "jest"}, "test"),
        ({"test": 'echo "Error: no test specified" && exit 1'}, None),
        ({"test": "exit 1"}, "test"),
        ({"test": "bunx playwright test"}, None),
        ({"test": "npm test"}, None),
        ({"test": "npm run build && cross-env CI=1 npx playwright test", "build": "vite build"}, None),
        ({"test": "pnpm e2e", "e2e": "pnpm exec cypress run"}, None),
        ({"test": "nodemon --exec mocha"}, None),
        ({"test": "ava --watch"}, None),
        ({"test": "run-s test:*", "test:e2e": "playwright test", "test:unit": "vitest"}, "test:unit"),
        ({"test:unit": "vitest", "test:e2e": "playwright test"}, "test:unit"),
        ({"test": "eslint .", "test:unit": "vitest"}, "test:unit"),
    ],
)
def test_the_script_for_tests_ends_and_needs_no_browser(scripts, chosen):
    assert script_for_tests(scripts) == chosen


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"package.json": "[not json"}, []),
        (
            {"package.json": {"scripts": 1, "workspaces": 2, "dependencies": 3}, "pnpm-workspace.yaml": "["},
            [],
        ),
        ({"package.json": {}, "test/a.js": 'require("node:test")'}, ["node --test"]),
        ({"package.json": {"devDependencies": {"mocha": "11"}}, "test/a.js": ""}, ["npx --no-install mocha"]),
        ({"web/package.json": package("vitest"), "backend/app.py": ""}, ["cd ./web && npm test"]),
        ({"package.json": package("cd web && yarn test"), "web/package.json": package("cypress run")}, []),
        (workspace(package("bun run --filter app test"), member="playwright test"), []),
        ({"package.json": package("jest"), ".yarnrc.yml": ""}, ["yarn test"]),
        ({"package.json": package("jest"), ".yarnrc.yml": "nodeLinker: node-modules"}, ["npm test"]),
        ({"package.json": package("jest", devEngines={"packageManager": {"name": "pnpm"}})}, ["pnpm test"]),
        *(
            ({f"{folder}/package.json": package("jest")}, [])
            for folder in ("examples/a", "test/app", "src/__fixtures__/a", "templates/a", "playground")
        ),
    ],
)
def test_a_package_has_a_command_if_it_has_tests(files, expected):
    assert commands(files) == expected


@pytest.mark.parametrize(
    "script",
    [
        *(None, "pnpm -r test", "eslint . && pnpm --filter './packages/*' run test", "turbo run test"),
        *("npm test --workspaces", "yarn workspaces foreach -A run test", "nx run-many -t test"),
        "npx lerna run test",
    ],
)
def test_members_run_one_by_one_where_the_root_only_starts_them(script):
    assert commands(workspace(package(script))) == MEMBERS


@pytest.mark.parametrize(
    "files",
    [
        workspace(package("vitest"), member=None),
        workspace(package("vitest run --config ./vitest.config.ts")),
        workspace(package("vitest"), **{"vitest.config.ts": "test: { projects: ['packages/*'] }"}),
        workspace(package("jest", jest={"projects": ["<rootDir>/packages/*"]}), member="jest"),
        workspace(package("mocha 'packages/*/test/*.js'"), member="mocha"),
        workspace(package("pnpm -r test", scripts={"pretest": "pnpm build", "build": "pnpm -r build"})),
        workspace(package("jest && pnpm -r test")),
        {"package.json": package("mocha && cd web && npm test"), "web/package.json": package("vitest")},
        {"package.json": package("mocha"), "lib/esm/package.json": {"type": "module"}},
    ],
)
def test_no_test_runs_twice_where_the_root_runs_them_all(files):
    assert commands(files) == ["npm test"]
    assert {tuple(reached(files, path)) for path in files} == {("",)}


@pytest.mark.parametrize(
    "root",
    [
        package("mocha"),
        package("jest server/"),
        package("jest", jest={"roots": ["<rootDir>/server"]}),
        package("jest", jest={"testPathIgnorePatterns": ["/node_modules/", "/web/"]}),
    ],
)
def test_a_package_that_the_root_leaves_out_has_its_own_command(root):
    files = {"package.json": root, "web/package.json": package("jest")}
    assert commands(files) == ["npm test", "cd ./web && npm test"]


@pytest.mark.parametrize(
    "listing",
    [
        {},
        {"package.json": {"workspaces": {"packages": ["./packages/**/"]}}},
        {"package.json": {}, "pnpm-workspace.yaml": "packages:\n  - packages/*\n  - '!**/test/**'\n"},
        {"package.json": {}, "lerna.json": {"packages": ["packages/*"]}},
    ],
)
def test_a_change_reaches_its_package_and_those_that_use_it(listing):
    files = workspace({}, **listing)
    assert reached(files, "packages/app/a.ts") == ["packages/app"]
    assert reached(files, "packages/core/a.ts") == ["packages/app", "packages/core"]
    assert reached(files, "tsconfig.json") == ["packages/app", "packages/cli", "packages/core"]


def test_a_package_may_be_used_by_its_path_and_have_no_tests():
    files = {"web/package.json": package("jest", dependencies={"a": "file:../lib"}), "lib/package.json": {}}
    assert reached(files, "lib/a.js") == ["web"]


BY_SCRIPT = "npm run build && npx --no-install mocha --require old ./a.test.ts"


@pytest.mark.parametrize(
    ("check", "proof"),
    [
        (
            "node_modules/.bin/mocha --import=tsx -R dot t.ts",
            "node_modules/.bin/mocha --import=tsx ./a.test.ts",
        ),
        (
            "npx eslint . && npm run lint && esbuild 'a b.ts' && TZ=UTC npx mocha",
            "esbuild 'a b.ts' && env TZ=UTC npx --no-install mocha ./a.test.ts",
        ),
        ("npx mocha --config 'a$|b'", "npx --no-install mocha --config 'a$|b' ./a.test.ts"),
        ("npm test", BY_SCRIPT),
        ("npx jest", "npx --no-install jest --coverage=false --runTestsByPath ./a.test.ts"),
        ("npm test && npx jest", BY_SCRIPT),
        (
            "c=$(mktemp -t a) && echo 'a; b' > $c && npx mocha --config \"$c\" 2>&1",
            "c=$(mktemp -t a) && echo 'a; b' > $c && npx --no-install mocha --config \"$c\" ./a.test.ts",
        ),
        ("cd other && npx mocha", BY_SCRIPT),
        ("make fixtures | tee log && npx mocha", BY_SCRIPT),
    ],
)
def test_a_proof_follows_a_check_that_starts_the_framework_itself(check, proof):
    files = {"package.json": package("npm run build && mocha --require old", scripts={"build": "tsc"})}
    assert command_for_file("a.test.ts", Files(files), [check]) == proof


def test_a_member_is_tested_from_the_root_if_the_only_check_starts_the_framework_there():
    tree = Files({"package.json": package("vitest"), "app/package.json": package("vitest")})
    start = "npx --no-install vitest run --coverage.enabled=false"
    assert command_for_file("app/a.test.ts", tree, ["npx vitest"]) == f"{start} ./app/a.test.ts"
    checks = ["npx vitest", "cd app && npm test"]
    assert command_for_file("app/a.test.ts", tree, checks) == f"cd ./app && {start} ./a.test.ts"


def test_a_snippet_gets_the_checks_config_but_not_its_builds():
    tree = Files({"package.json": package("vitest")})
    assert command_for_snippet("a.test.ts", tree, ["c=mine.mjs && tsc && npx vitest --config $c"]) == (
        'c=mine.mjs && node "$PDKS_TOOLS/pdks_snippet.cjs" vitest compiled --config $c'
    )


def test_a_check_that_needs_no_yarn_spares_proofs_and_snippets_too():
    tree = Files({"package.json": package("vitest"), ".yarnrc.yml": "enableTelemetry: false"})
    for command_for in (command_for_file, command_for_snippet):
        assert command_for("a.test.ts", tree, []).startswith("yarn ")
        assert "yarn" not in command_for("a.test.ts", tree, ["node_modules/.bin/vitest run"])


def test_tests_and_proofs_get_the_builds_that_the_workspace_runs_first():
    turbo = {"turbo.json": {"tasks": {"test": {"dependsOn": ["^build"]}}}}
    files = workspace(package("turbo test"), **turbo)
    start = "cd ./packages/app && npm --prefix ../core run build && "
    assert commands(files) == [MEMBERS[0], f"{start}npm test", MEMBERS[2]]
    assert command_for_file("packages/app/a.test.ts", Files(files)).startswith(f"{start}npx")
    files = workspace(package("npm run build && pnpm -r test", scripts={"build": "pnpm -r build"}))
    proof = command_for_file("packages/app/a.test.ts", Files(files))
    assert proof.startswith("cd ./packages/app && npm --prefix ../.. run build && npx")


@pytest.mark.parametrize(
    "message",
    [
        'Error: Failed to resolve entry for package "@shop/core". The package may have incorrect main',
        "Error: Cannot find module 'node_modules/@shop/core/dist/index.js'.",
        "Cannot find module '@shop/core' from 'a.test.js'",
    ],
)
def test_a_missing_build_names_the_set_up_that_makes_it(message):
    files = workspace({})
    remedy = "add `npm --prefix ./packages/core run build` to verify.setup"
    assert missing_build(Files(files), message).endswith(remedy)
    assert missing_build(Files({**files, "packages/core/dist/index.js": ""}), message) is None


def test_the_nearest_release_stands_in_for_a_missing_one():
    available = ["9.2.0", "9.15.1", "10.1.0"]
    chosen = [nearest_release(it, available) for it in ("9.2.0", "9.4.0", "8.0.0")]
    assert chosen == available
