"""Use tree-sitter to pick the files that a language's real parser should look at."""

from pdks_core.languages import grammar_of, parse


def first_error_line(path: str, text: str) -> int | None:
    grammar = grammar_of(path)
    node = parse(grammar, text) if grammar else None
    if node is None or not node.has_error:
        return None
    while not node.is_error and (inner := next((it for it in node.children if it.has_error), None)):
        node = inner
    return node.start_point[0] + 1
