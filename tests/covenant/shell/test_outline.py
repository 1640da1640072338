"""How commands and operators are grouped."""

from itertools import product

import pytest

from pdks_covenant.shell.analysis import analyse
from pdks_covenant.shell.syntax.nodes import Node, UnreadableError
from pdks_covenant.shell.syntax.outline import ScriptOutline


def shape(node):
    return id(node) if node.kind == "simple" else (node.kind, node.operators, list(map(shape, node.children)))


@pytest.mark.parametrize("ending", [[], [";"], ["&&"], ["|"]])
def test_a_flat_line_gets_the_tree_that_the_parser_builds(ending):
    for operators in product(("&&", "||", "|", ";"), repeat=4):
        outline = ScriptOutline()
        for following in [*([it] for it in operators), ending]:
            outline.add_node(Node("simple"))
            for piece in following:
                outline.add(piece)
        if ending in ([], [";"]):
            assert shape(outline.flat_tree()) == shape(outline.parsed_tree())
        else:
            with pytest.raises(UnreadableError):
                outline.tree()


@pytest.mark.parametrize("start", ["a | b | c", "(a) | b | c", "! a | b |& c"])
def test_what_follows_a_long_pipeline_is_no_part_of_it(tmp_path, start):
    line = f"{start} && cd /; pwd"
    assert {it.cwd for it in analyse(line, str(tmp_path), {}).commands if it.words == ["pwd"]} == {
        "/",
        str(tmp_path),
    }
