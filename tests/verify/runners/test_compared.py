import pytest

from pdks_verify.runners.compared import compare


@pytest.mark.parametrize(
    ("left", "right", "difference"),
    [
        ('"a, b"', '"b, a"', "text"),
        ('Err("no")', 'Err("never")', "text"),
        ("'1'", "1", "value"),
        ("[ 1, 2 ]", "[ 2, 1 ]", "order"),
        ("[]int{1, 2}", "[]int{2, 1}", "order"),
        ("(1, 2)", "(2, 1)", "value"),
        ("{ a: 1, b: 2 }", "{ a: 2, b: 1 }", "value"),
        ('{"a": 1}', '{"b": 1}', "value"),
        ("[1, 1, 2]", "[1, 2, 2]", "value"),
        ("[0.30000000000000004]", "[0.3]", "rounding"),
        ("10000000000", "10000000001", "value"),
        ("]] [", "[ ]]", "value"),
    ],
)
def test_printed_values_show_how_they_differ(left, right, difference):
    assert compare(left, right).difference == difference
