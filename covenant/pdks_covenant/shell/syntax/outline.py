"""Collect a script's keywords and operators, and build the tree that tree-sitter-bash makes of them."""

from __future__ import annotations

from pdks_covenant.shell import limits
from pdks_covenant.shell.syntax.nodes import Node, UnreadableError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node as Parsed

_COMMAND_ENDS = ("c", "fi", "done", "esac", "}", ")")
_FLAT_OPERATORS = {"&&", "||", "|", ";"}


class ScriptOutline:
    """A script with a placeholder for each simple command."""

    def __init__(self) -> None:
        self.nodes: dict[int, Node] = {}
        """What each placeholder stands for, by its offset."""
        self._tails: dict[int, Node] = {}
        """The redirections of each compound command, by the offset of its end."""
        self._negated: set[int] = set()
        self._pieces: list[str] = []
        self._size = 0

    def add(self, piece: str) -> None:
        if self._size > limits.OUTLINE_LENGTH:
            raise UnreadableError
        self._pieces.append(piece)
        self._size += len(piece) + 1

    def add_node(self, node: Node, placeholder: str = "c") -> None:
        self.nodes[self._size] = node
        self.add(placeholder)

    def negate_next(self) -> None:
        """Negate the next command, outside the outline.

        The grammar binds `!` too tightly, and refuses it before a group.
        """
        self._negated ^= {self._size}

    def close(self, closer: str, tail: Node) -> None:
        if closer != ")":
            self.end_line()
        self.add(closer)
        self._tails[self._size - 1] = tail

    def end_line(self) -> None:
        if self._pieces and self._pieces[-1] in _COMMAND_ENDS:
            self.add(";")

    def tree(self) -> Node:
        if self._pieces in (["c"], ["c", ";"]) and not self._negated:
            return self.nodes[0]
        return self.flat_tree() or self.parsed_tree()

    def flat_tree(self) -> Node | None:
        """Return the tree if the script is only commands and operators. Loading the parser takes longer."""
        pieces = self._pieces
        if self._negated or set(pieces[::2]) != {"c"} or not set(pieces[1::2]) <= _FLAT_OPERATORS:
            return None
        if pieces[-1] not in ("c", ";"):
            return None
        statements, start, nodes = [], 0, list(self.nodes.values())
        operators = [*pieces[1::2], ";"][: len(nodes)]
        for end in (at for at, operator in enumerate(operators) if operator == ";"):
            statements.append(_joined(nodes[start : end + 1], operators[start:end], set()))
            start = end + 1
        return Node("sequence", statements)

    def parsed_tree(self) -> Node:
        from pdks_covenant.shell.syntax.binding import bash_parser

        root = bash_parser().parse(" ".join(self._pieces).encode()).root_node
        if root.has_error:
            raise UnreadableError
        return self._sequence(root.children)

    def _sequence(self, parsed: list[Parsed]) -> Node:
        statements: list[Node] = []
        for child in parsed:
            if child.is_named:
                statements.append(self._statement(child))
            elif child.type == "&" and statements:
                statements.append(Node("background", [statements.pop()]))
        return Node("sequence", statements)

    def _statement(self, parsed: Parsed) -> Node:
        kind = parsed.type
        if kind in ("list", "pipeline"):
            return self._chain(parsed)
        if parsed.start_byte in self._negated:
            self._negated.remove(parsed.start_byte)
            return Node("negation", [self._statement(parsed)])
        if kind == "command":
            # A stray keyword parses as a command or as an argument.
            if parsed.end_byte - parsed.start_byte != 1:
                raise UnreadableError
            return self._placeholder(parsed)
        if kind == "function_definition":
            node = self._placeholder(parsed)
            node.children = [self._statement(parsed.children[-1])]
            return node
        node = self._compound(parsed)
        if tail := self._tails.get(parsed.end_byte):
            node.redirects, node.source = tail.redirects, tail.source
        return node

    def _placeholder(self, parsed: Parsed) -> Node:
        if parsed.start_byte not in self.nodes:
            raise UnreadableError
        return self.nodes[parsed.start_byte]

    def _chain(self, parsed: Parsed) -> Node:
        """Group the commands anew, since the grammar reads `a | b | c && d` as `a | (b | c && d)`."""
        commands, operators, negated = list[Node](), list[str](), set[int]()
        pending = [parsed]
        while pending:
            piece = pending.pop()
            if piece.type in ("list", "pipeline"):
                pending += piece.children[::-1]
            elif not piece.is_named:
                operators.append(piece.type.replace("|&", "|"))
            else:
                if piece.start_byte in self._negated and operators[-1:] != ["|"]:
                    self._negated.remove(piece.start_byte)
                    negated.add(len(commands))
                commands.append(self._statement(piece))
        return _joined(commands, operators, negated)

    def _compound(self, parsed: Parsed) -> Node:
        kind, children = parsed.type, parsed.children
        if kind == "compound_statement":
            return self._sequence(children)
        if kind == "subshell":
            return Node("subshell", [self._sequence(children)])
        if kind == "if_statement":
            return Node("if", self._clauses(children))
        if kind == "while_statement":
            condition, body = self._sequence(children[:-1]), self._sequence(children[-1].children)
            return Node(children[0].type, [condition, body])
        node = self._placeholder(parsed)
        if kind == "for_statement":
            node.children = [self._sequence(children[-1].children)]
        elif kind == "case_statement":
            node.children = [self._case_item(child) for child in children if child.type == "case_item"]
        else:
            raise UnreadableError
        return node

    def _case_item(self, parsed: Parsed) -> Node:
        node = self._placeholder(parsed)
        node.children = [self._sequence(parsed.children[2:])]
        return node

    def _clauses(self, children: list[Parsed]) -> list[Node]:
        groups: list[list[Parsed]] = []
        for child in children:
            for piece in child.children if child.type in ("elif_clause", "else_clause") else [child]:
                if piece.type in ("if", "then", "elif", "else"):
                    groups.append([])
                else:
                    groups[-1].append(piece)
        return [self._sequence(group) for group in groups]


def _joined(commands: list[Node], operators: list[str], negated: set[int]) -> Node:
    """Join commands into pipelines, and those into a chain. `negated` has the pipelines' first commands."""
    chain, start = Node("chain"), 0
    chain.operators = [operator for operator in operators if operator != "|"]
    for end in (at for at, operator in enumerate([*operators, ""]) if operator != "|"):
        link = Node("pipeline", commands[start : end + 1]) if end > start else commands[start]
        chain.children.append(Node("negation", [link]) if start in negated else link)
        start = end + 1
    return chain if chain.operators else chain.children[0]
