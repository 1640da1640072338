"""How a difference is titled, which part of it a proof asserts, and which differences share a slot."""

import ast
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdks_verify.differential.difference import difference_of
from pdks_verify.differential.ranking import Ranker
from pdks_verify.differential.schedule import schedule_for, seconds_for_one_file
from pdks_verify.differential.script import ChangedSymbol, Observation, Pair, Raised, Script, ScriptRun
from pdks_verify.differential.titles import title_of
from pdks_verify.languages.python.differential.catalogue import Catalogue
from pdks_verify.languages.python.differential.dialect import DIALECT
from pdks_verify.languages.python.differential.phrasing import expression_of
from pdks_verify.languages.python.differential.proofs import Writer

FILLER = "lorem ipsum dolor sit amet " * 6
NESTED = "f(['--limit'], default='', show_default=True)" + ".within(lib.Context('command'))" * 3
ROW = {"id": 7, "name": "Ada Lovelace", "tags": ["maths", "engines"], "born": 1815}


def differing(was, now, steps=("f()",), original=(), lines=(2,)):
    def run(result):
        hits = tuple(("lib.py", line) for line in lines)
        last = {"error": result} if isinstance(result, Raised) else {"facets": {"§": repr(result)}}
        return ScriptRun(seen=(*[Observation()] * (len(steps) - 1), Observation(hits=hits, **last)))

    return difference_of(Pair(Script(tuple(steps), original=tuple(original)), run(was), run(now)), DIALECT)


def title(difference, symbol="f"):
    return title_of(difference, symbol, expression_of(difference))


def test_a_call_that_was_written_over_several_lines_is_titled_on_one():
    assert title_of(differing(1, 2), "f", "f(\n  [\n    1,\n  ],\n  2,\n)") == "f([1], 2): 1 → 2"


def test_a_varied_line_that_opens_a_callback_is_closed_in_the_title():
    old, new = (f"wait(() => {{\n  return run({it}, (x) => {{\n    go()\n  }})\n}})" for it in "12")
    assert title_of(differing(1, 2, [new, "f()"], [old, "f()"]), "f", "f()").startswith(
        "f() with run(2, (x) => {…}):"
    )


def assertion(difference, has_pytest=True):
    return Writer(Catalogue([]), has_pytest).write(difference, "it").splitlines()[-1].strip()


@pytest.mark.parametrize(
    ("steps", "original", "symbol", "expected"),
    [
        (["lib.f(1)"], [], "f", "lib.f(1)"),
        (["from lib import item", "f(item(1))"], ["f(1)"], "f", "f(item(1))"),
        ([NESTED], [NESTED], "f", NESTED),
        (["class Odd:\n    size = 1", "f(Odd())"], ["f(1)"], "f", "f(Odd())"),
        (["lib.row('a')"], [], "_pad", "_pad via lib.row('a')"),
        (["lib.Cart(2).size"], [], "Cart.__init__", "lib.Cart(2).size"),
        (["asyncio.run(lib.f(1))"], [], "f", "lib.f(1)"),
        (
            ["functools.partial(Client, port=1)(app).get('/')"],
            [],
            "Client.get",
            "Client(app, port=1).get('/')",
        ),
        (["list(itertools.islice(f(), 40))"], [], "f", "list(f())"),
        (["f(pathlib.Path(tempfile.mkdtemp()))"], [], "f", "f(tmp_path)"),
        (["text = 'a b'", "f(text)"], ["text = 'a'", "f(text)"], "f", "f('a b')"),
        (["rows = [1]", "rows.append(2)", "f(rows)"], [], "f", "f(rows) after rows.append(2)"),
        (
            [f"f(first, {ROW}, {FILLER!r}, width=-1)"],
            [f"f(first, {ROW}, {FILLER!r})"],
            "f",
            "f(first, …, width=-1)",
        ),
        (
            ["@option('--n', default=3)\ndef cli(n):\n    pass", "run(cli)"],
            ["@option('--n')\ndef cli(n):\n    pass", "run(cli)"],
            "Option.usage",
            "Option.usage via run(cli) with option('--n', default=3)",
        ),
    ],
)
def test_a_title_has_the_function_and_the_input_that_matters(steps, original, symbol, expected):
    assert title(differing(0, 5, steps, original), symbol) == f"{expected}: 0 → 5"


def test_a_long_text_is_cut_around_what_was_varied():
    steps, original = [f"f({FILLER + 'é ' + FILLER!r})"], [f"f({FILLER * 2!r})"]
    shown = title(differing(0, 5, steps, original))
    assert ("amet é lorem" in shown, len(shown) < 90) == (True, True)


@pytest.mark.parametrize(
    ("was", "now", "results", "check"),
    [
        ("ab", "ac", ": 'ab' → 'ac'", "f() == 'ab'"),
        ([1, 2], [2, 1], ": [1, 2] → [2, 1]", "f() == [1, 2]"),
        ([1, 2], [1, 2.0], ": [1, 2] → [1, 2.0]", "repr(f()[1]) == '2'"),
        ([0, 1], [0, 1.0, 2], ": [0, 1] → [0, 1.0, 2]", "f() == [0, 1]"),
        (ROW, {**ROW, "born": None}, ", at ['born']: 1815 → None", "f()['born'] == 1815"),
        (
            ROW,
            {**ROW, "tags": ["maths"]},
            ", at ['tags']: ['maths', 'engines'] → ['maths']",
            "'engines' in f()['tags']",
        ),
        (ROW, {**ROW, "key": 1}, ": no 'key' → has it", "'key' not in f()"),
        (f"{FILLER}is 15 now", f"{FILLER}is 16 now", "is 16 now'", "'is 15 now' in f()"),
    ],
)
def test_a_proof_asserts_only_the_part_that_differs(was, now, results, check):
    difference = differing(was, now)
    assert (title(difference).endswith(results), assertion(difference)) == (True, f"assert {check}")


def test_a_unittest_proof_asserts_the_same_part():
    assert assertion(differing(ROW, {**ROW, "key": 1}), has_pytest=False) == "self.assertNotIn('key', f())"


def test_a_proof_leaves_out_the_part_that_the_change_means_to_alter():
    usage = "Usage: tool [OPTIONS] with a width of 80 columns"
    meant = usage.replace("Usage", "Synopsis")
    difference = differing(usage, meant.replace("80", "0"))
    ranker = Ranker([], None, [differing(usage, meant)], Counter())
    check = assertion(replace(difference, meant=ranker.meant))
    assert eval(check.removeprefix("assert "), {"f": lambda: meant})


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(0, 2)
    | st.text("ab '\n", max_size=4).map("one two three four five {} six".format),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=5,
)


@given(VALUES, VALUES)
def test_a_proof_passes_on_base_and_fails_on_head(was, now):
    if difference := differing(was, now):
        check = ast.unparse(ast.parse(assertion(difference)).body[0].test)
        assert [eval(check, {"f": lambda it=it: it}) for it in (was, now)] == [True, False]


def crash(name, line):
    return Raised(name=name, frames=(("lib.py", line),))


@pytest.mark.parametrize(
    ("one", "other", "is_shared"),
    [
        (differing("a", "ab"), differing("c", "d"), True),
        (differing("a", "ab"), differing("ab", "a"), False),
        (differing("a", "a!"), differing("b", "b!", lines=(2, 3)), True),
        (differing(1, crash("KeyError", 9)), differing("a", crash("KeyError", 9), lines=(3,)), True),
        (differing("a", "ab"), differing("a", "ab", lines=(3,)), False),
        (differing("a", "ab"), differing("a", crash("KeyError", 2)), False),
        (differing("a", "ab"), differing("a", None), False),
        (differing(1, crash("KeyError", 8)), differing(1, crash("TypeError", 9)), True),
        (
            differing(1, 2, ["f(n=-1)"], ["f()"]),
            differing(1, crash("KeyError", 2), ["g(n=-1)"], ["g()"]),
            True,
        ),
    ],
)
def test_which_differences_have_one_cause(one, other, is_shared):
    ranker = ranker_with()
    assert ranker.share_a_cause(one, other) == ranker.share_a_cause(other, one) == is_shared


def reading(arguments, was, now, lines=(2,)):
    return differing(was, now, [f"box = wrap({arguments})", "box.read()"], lines=lines)


def ranker_with(*own):
    spots = frozenset({("lib.py", 2), ("lib.py", 3)})
    intent = SimpleNamespace(declares=lambda _: False, same_behaviour="", text="")
    return Ranker([ChangedSymbol("f", ("lib.py", 2), spots, spots)], intent, own, Counter())


@pytest.mark.parametrize(
    ("other", "is_shared"),
    [
        (reading("ready(0.1), lambda: -1", -1, 0.1), True),
        (reading('ready(""), lambda last: last or 0.5', 0.5, ""), True),
        (reading("ready('a'), lambda: 7", "a", 7), False),
        (reading("ready('a'), lambda: 7", 7, None), False),
        (reading("ready('a'), lambda: 7", 7, "a", lines=(3,)), False),
    ],
)
def test_results_that_hand_back_the_same_arguments_have_one_cause(other, is_shared):
    one, ranker = reading("ready(0), lambda: 0.5", 0.5, 0), ranker_with()
    assert ranker.share_a_cause(one, other) == ranker.share_a_cause(other, one) == is_shared


@pytest.mark.parametrize(
    ("own", "other", "is_expected"),
    [
        (reading("'a'", None, "a"), reading("0", None, 0), True),
        (reading("'a'", None, "a"), reading("0, fallback=0.5", 0.5, 0), True),
        (reading("'a', 'b'", "b", "a"), reading("3, 0.5", 0.5, 3), True),
        pytest.param(
            reading("'a', 'b'", "b", "a"), reading("None, 'b'", "b", None), False, id="an empty value"
        ),
        pytest.param(reading("''", 5, ""), reading("0", 5, 0), False, id="the test is of a boundary"),
        pytest.param(reading("'a'", None, "a"), reading("50", 0, 50), False, id="base had a result"),
        pytest.param(reading("'a'", None, "a"), reading("50", None, 49), False, id="head works one out"),
        pytest.param(reading("'a'", "a", None), reading("3", 3, None), False, id="a value is lost"),
        pytest.param(reading("'a'", None, "a"), reading("3", None, 3, (2, 3)), False, id="another path"),
    ],
)
def test_a_literal_that_plays_no_part_makes_no_difference_new(own, other, is_expected):
    assert ranker_with(own).explanation(other) == ("its own tests" if is_expected else "")


def test_a_small_budget_or_a_busy_machine_leaves_more_for_the_trials():
    usual, small, busy = schedule_for(60, 2), schedule_for(10), schedule_for(60, 0.3)
    assert 0.5 < small.confirming < busy.confirming < usual.confirming == 0.8
    assert list(vars(schedule_for(0, 0)).values()) == sorted(vars(small).values())


def test_a_runner_that_is_slow_to_start_ends_the_search_in_time_for_a_trial():
    assert schedule_for(60, 2, seconds_for_one_file(30, 100)) == schedule_for(60, 2)
    slow = schedule_for(60, 2, seconds_for_one_file(12, 1))
    assert slow.exploring < slow.exploring_in_vain == 1 - 2 * 12 / 60


def test_where_no_trial_fits_only_a_surprise_ends_the_search_early():
    usual, hopeless = schedule_for(60, 2), schedule_for(60, 0.3, 30)
    assert hopeless.exploring < usual.exploring < usual.exploring_in_vain == hopeless.exploring_in_vain
