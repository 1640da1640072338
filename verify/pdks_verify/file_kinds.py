"""Tell tests, source, prose and generated files apart by their paths."""

import re

_TEST_FOLDER = re.compile(r"(^|/)(tests?|__tests__|__snapshots__|__mocks__|testdata|spec)/")
_TEST_NAME = re.compile(
    r"(^|/)(test_[^/]*\.py|tests?\.py|[^/]*_test\.(py|go)|tests\.rs"
    r"|([^/]*[._-](test|spec)|test(-[^/]*)?)\.[cm]?[jt]sx?)$"
)
_HARNESS = re.compile(
    r"(^|/)(conftest\.py|(site|user)customize\.py|\.?pytest\.(ini|toml)"
    r"|(jest|vitest)\.(config|setup|workspace)\.\w+)$"
)
_PROSE = re.compile(
    r"\.(md|markdown|rst|adoc)$|(^|/)(docs?/.*\.txt|README[^/]*|LICEN[CS]E[^/]*|CHANGE(LOG|S)[^/]*|AUTHORS)$"
)
_GENERATED = re.compile(
    r"(^|/)(package-lock\.json|pnpm-lock\.yaml|go\.sum|[^/]*\.lock|pylock[^/]*\.toml)$"
    r"|\.min\.(js|css)$|\.(js|css)\.map$|_pb2(_grpc)?\.pyi?$|\.pb\.go$"
)
_MANIFEST = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|[^/]*requirements[^/]*\.(txt|in)|requirements/[^/]*|Pipfile"
    r"|environment\.ya?ml|package\.json|go\.mod|Cargo\.toml)$"
)
_TOOLING = re.compile(
    r"^(docs?|examples?|bench(marks?|es)?|playground)/|(^|/)(\.[^/]+|(nox|dangerf|[gG]ulp|Grunt)file\.\w+$)"
    r"|(^|/)(setup\.py|(vite|eslint|prettier|rollup|webpack|tsup|tsdown|babel|build|postcss|tailwind"
    r"|playwright|cypress|commitlint|lint-staged|stylelint|knip)\.config(\.\w+)+)$"
)
_COMPILED_SOURCE = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd", ".rs")


def is_harness(path: str) -> bool:
    """A file that steers a test runner."""
    return _HARNESS.search(path) is not None


def is_test(path: str) -> bool:
    """A test, or a file that exists only to serve tests."""
    return bool(_TEST_FOLDER.search(path) or _TEST_NAME.search(path)) or is_harness(path)


def is_prose(path: str) -> bool:
    return _PROSE.search(path) is not None


def is_generated(path: str) -> bool:
    return _GENERATED.search(path) is not None


def is_tooling(path: str) -> bool:
    """A file that builds, lints, documents or demonstrates the project, which tests do not run."""
    return _TOOLING.search(path) is not None


def is_manifest(path: str) -> bool:
    return _MANIFEST.search(path) is not None


def is_compiled_source(path: str) -> bool:
    return path.endswith(_COMPILED_SOURCE)


def is_product(path: str) -> bool:
    """A file whose content can change what the project does."""
    return not (is_test(path) or is_prose(path) or "__pycache__/" in path)
