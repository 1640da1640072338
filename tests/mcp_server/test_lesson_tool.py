from support.rules import configure


def test_an_agent_adds_a_lesson_and_finds_it(served):
    lesson = {"text": "Sales promised free shipping at fifty.", "paths": ["shop.py::fee"]}
    assert "outside the project" in served.refusal("memory_add", **lesson | {"paths": ["../x"]})
    assert "lint-first" in served.refusal("memory_add", **lesson)
    configure(served.repo, {})
    text, added = served.ask("memory_add", **lesson)
    assert (added["path"] in text, added["paths"]) == (True, lesson["paths"])
    assert lesson["text"] in served.ask("memory_precedent", paths=["shop.py"])[0]
