from fnmatch import fnmatchcase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pdks_core.globs import path_matcher

TOP, DEEP, HIDDEN = "private/algo.py", "src/private/a/b.py", "private/.cache/.key"
OTHERS = ["privateer/a.py", "src/private.py", "top.snap", "src/a/x.snap", "app/[id]/page.ts", "bin/private"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("private", [TOP, DEEP, HIDDEN, "bin/private"]),
        ("private/", [TOP, DEEP, HIDDEN]),
        ("**/private/**", [TOP, DEEP, HIDDEN]),
        ("**/private", [TOP, DEEP, HIDDEN, "bin/private"]),
        ("./private", [TOP, HIDDEN]),
        ("/private", [TOP, HIDDEN]),
        ("/private/", [TOP, HIDDEN]),
        ("private/*", [TOP, HIDDEN]),
        ("{private,x}/**", [TOP, HIDDEN]),
        ("/{private,x}", [TOP, HIDDEN]),
        ("src/**/private", [DEEP]),
        ("src/priv*/", [DEEP]),
        ("*.{snap,ts}", ["top.snap", "src/a/x.snap", "app/[id]/page.ts"]),
        ("src/*.snap", ["src/a/x.snap"]),
        ("/*.snap", ["top.snap"]),
        ("./**/*.snap", ["top.snap", "src/a/x.snap"]),
        ("app/[id]", ["app/[id]/page.ts"]),
        ("./app/[id]/", ["app/[id]/page.ts"]),
        ("./", [TOP, DEEP, HIDDEN, *OTHERS]),
        ("Private", []),
        ("!private", []),
    ],
)
def test_what_a_pattern_matches(pattern, expected):
    assert list(filter(path_matcher([pattern]), [TOP, DEEP, HIDDEN, *OTHERS])) == expected


def test_no_pattern_matches_nothing():
    assert not path_matcher([])(TOP)


NAMES = ["a", "b", ".a", "a.b", "[a]", "{a,b}", "{{a}}", "a b", "!a", "a\\b", "é"]
WILDCARDS = ["*", "**", "?", "*.b", "a*", "a**", "[ab]", "[!a]"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(NAMES + WILDCARDS), min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "/"]),
)
def test_all_that_fnmatch_or_a_prefix_matches_is_matched(body, ending):
    paths = [*NAMES, *(f"{a}/{b}{rest}" for a in NAMES for b in NAMES for rest in ("", "/a", "/a/a.b"))]
    expected = [path for path in paths if fnmatchcase(path, body + ending) or path.startswith(f"{body}/")]
    assert list(filter(path_matcher([body + ending]), expected)) == expected
