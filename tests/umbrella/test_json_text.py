import json

import pytest

from polydeukes.json_text import JsonText, without_comments, without_trailing_commas

COMMENTED = [
    '// top\n{\n  "a": 1 // of a\n}\n',
    '{\n  "a": 1, // of a\n}\n',
    '{\n  "a": [1, 2,],\n}\n',
    '{\r\n  "a": "//", /* of a */\r\n  "b": "/*,}" // of b\r\n  // last\r\n}\r\n',
    '{\n  "a": 1 /* over\n  two lines */\n}',
    "{\n  // nothing yet\n}\n",
    '{ /* inline */ "a": 1 /* too */ }',
]


def parsed(document):
    return json.loads(without_trailing_commas(without_comments(document.text)))


@pytest.mark.parametrize("text", COMMENTED)
def test_what_is_put_among_comments_can_be_taken_out_again(text):
    before = JsonText(text)
    after = before.put(("new",), {"list": [1]})
    assert parsed(after) == after.data == {**before.data, "new": {"list": [1]}}
    assert after.without(("new",)).text == text


def test_a_comment_stays_on_the_line_that_it_is_about():
    assert JsonText('{\n  "a": 1 // of a\n}').put(("b",), 2).text == '{\n  "a": 1, // of a\n  "b": 2\n}'


@pytest.mark.parametrize("key", "abc")
@pytest.mark.parametrize(
    "text",
    [
        '{\n  // 1\n  "a": 1, // 2\n  "b": 2,\n  // 3\n  "c": 3 // 4\n}',
        '{ // 1\n  "a": 1 /* 2 */, "b": 2 // 3\n  , "c": 3, /* 4 */ }',
    ],
)
def test_no_removal_takes_a_comment_along(text, key):
    after = JsonText(text).without((key,))
    assert list(parsed(after)) == [each for each in "abc" if each != key]
    assert all(f"/ {number}" in after.text.replace("/*", "/") for number in "1234")
