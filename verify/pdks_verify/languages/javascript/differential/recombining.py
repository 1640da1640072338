"""Put together the calls of different tests, as users do with schemas, parsers and other builders."""

from random import Random

from tree_sitter import Node

from pdks_core.languages import text_of
from pdks_verify.languages.javascript.differential.known_values import InputValues
from pdks_verify.languages.javascript.differential.steps import read_step
from pdks_verify.languages.javascript.differential.syntax import parts_of


def recombined(call: Node, inputs: InputValues, random: Random) -> str | None:
    """Return another call in this one's place: a known one, or this with a layer more or less around it."""
    text, donor = text_of(call), read_step(random.choice(inputs.building_calls or [""]))
    ways = [text + it for it in random.choices(inputs.chained_calls, k=2)] if inputs.chained_calls else []
    if donor:
        ways += [donor.source, *(donor.replacing(it, text) for it in donor.building_calls[:1])]
    inner = (it for part in parts_of(call) for it in parts_of(part) if it.type == "call_expression")
    ways += [text_of(it) for it in inner][:1]
    return random.choice(ways) if ways else None
