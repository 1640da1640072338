import random
from collections import ChainMap

import pytest

from pdks_core.errors import PdksError
from pdks_core.yaml12 import parse_yaml
from support.command import pdks
from support.rules import configure


def test_own_keys_win_and_then_the_first_source():
    chance = random.Random(3)
    for _ in range(100):
        lines, wanted = [], {}
        for number in range(5):
            own = dict.fromkeys(chance.sample("abcd", chance.randrange(3)), number)
            sources = chance.sample(list(wanted), min(number, chance.randrange(3)))
            aliases = ", ".join(f"*{name}" for name in sources)
            pairs = [f"{key}: {number}" for key in own]
            pairs.append(f"<<: {aliases}" if len(sources) == 1 else f"<<: [{aliases}]")
            chance.shuffle(pairs)
            lines.append(f"m{number}: &m{number} {{{', '.join(pairs)}}}")
            wanted[f"m{number}"] = dict(ChainMap(own, *map(wanted.get, sources)))
        assert parse_yaml("\n".join(lines), "f").data == wanted, lines


def test_a_key_has_the_line_where_its_value_is_written():
    document = parse_yaml("a: &a\n  x: 1\n  y: 1\nb:\n  <<: *a\n  y: 2\n", "f")
    assert [document.line_of(at) for at in (("b",), ("b", "x"), ("b", "y"))] == [4, 2, 6]


def test_a_quoted_merge_key_is_an_ordinary_key():
    assert parse_yaml('{"<<": {"a": 1}}', "f").data == {"<<": {"a": 1}}


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("a: &a 1\nb:\n  <<: *a\n", "f:3: `<<` merges only mappings"),
        ("a: &a {}\nb:\n  <<: [[*a]]\n", "f:3: `<<` merges only mappings"),
        ("a: &a {}\nb:\n  <<: *a\n  <<: *a\n", r"f:4: the key `<<` is already on line 3\. List them in one"),
        ("a: &a {<<: *a}", "refers to itself"),
    ],
)
def test_a_bad_merge_names_its_line(text, says):
    with pytest.raises(PdksError, match=says):
        parse_yaml(text, "f")


def test_a_chain_of_double_merges_is_not_exponential():
    chain = [f"m{at}: &m{at} {{<<: [*m{at - 1}, *m{at - 1}]}}" for at in range(1, 80)]
    assert parse_yaml("\n".join(["m0: &m0 {a: 1}", *chain]), "f").data["m79"] == {"a": 1}


def test_a_merged_rule_blocks_and_a_fault_names_the_anchors_line(repo):
    text = (
        "disciplines:\n  - &a\n    id: a\n    forbid: x\n    enforce: block\n  - {<<: *a, id: b, forbid: y}\n"
    )
    configure(repo, text).commit()
    repo.write({"f": "y\n"}).git("add", "f")
    run = pdks(repo, "covenant", "check", "--staged", "--enforce", "block")
    assert (run.code != 0, "discipline 'b'" in run.out + run.err) == (True, True)
    run = pdks(configure(repo, text.replace("block", "blok")), "config", "check")
    assert ":5: disciplines[1].enforce ('b')" in run.out + run.err
