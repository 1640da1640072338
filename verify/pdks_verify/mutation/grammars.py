"""One row per language: which nodes can be edited, and what to write so that the edit compiles."""

from dataclasses import dataclass, replace

from pdks_verify.file_kinds import language_of


def _kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


@dataclass(frozen=True, kw_only=True)
class EditRules:
    """Says how to edit one language. In a template, `CODE` stands for what is replaced."""

    closures: frozenset[str]
    """The nodes with a body that runs later, besides the grammar's functions."""
    blocks: frozenset[str]
    """The nodes whose children are statements."""
    choices: frozenset[str]
    """The branches, each with a `condition`."""
    effects: frozenset[str]
    """The nodes that, as a statement, are there only for their effect."""
    omitted: str
    """Where an unused name is an error, the statement stays, in a branch that is never taken."""
    results: tuple[tuple[str, str], ...]
    """A pattern for a function's declared result, and what to return instead. The first match counts."""
    trap: str
    """Raises an error before a statement."""
    value_trap: str = ""
    """Raises an error before a function's body that is one expression."""
    omits_rebinding: bool = False
    """Whether `name = value` can be left out: the name is declared elsewhere, and has a value."""
    refuses_unused_names: bool = False
    returns_last_value: bool = False


_NEGATED = "!(CODE)"
_NEVER = "if (false) { CODE }"
_SCRIPT = EditRules(
    closures=_kinds("arrow_function function_expression generator_function"),
    blocks=_kinds("statement_block switch_case switch_default"),
    choices=_kinds("if_statement ternary_expression"),
    effects=_kinds(
        "call_expression await_expression yield_expression assignment_expression update_expression "
        "augmented_assignment_expression throw_statement"
    ),
    omitted="/* omitted */;",
    results=((r"^: boolean$", _NEGATED), (r"^(?!.*\b(void|never)\b)", "undefined")),
    trap='JSON.parse("trap"); CODE',
    value_trap='(JSON.parse("trap"), CODE)',
    omits_rebinding=True,
)
_JAVA = EditRules(
    closures=_kinds("lambda_expression"),
    blocks=_kinds("block constructor_body switch_block_statement_group"),
    choices=_kinds("if_statement ternary_expression"),
    effects=_kinds("method_invocation assignment_expression update_expression throw_statement"),
    omitted=_NEVER,
    results=(("^boolean$", _NEGATED), ("^(int|long|double|float)$", "0"), ("^[A-Z]", "null")),
    trap="if (true) throw new Error(); CODE",
)
_RULES = {
    "JavaScript": _SCRIPT,
    "TypeScript": _SCRIPT,
    "Go": EditRules(
        closures=_kinds("func_literal"),
        blocks=_kinds("block statement_list"),
        choices=_kinds("if_statement"),
        effects=_kinds("call_expression assignment_statement inc_statement dec_statement"),
        omitted="if false { CODE }",
        results=(
            (r"(^|[ (])error\)?$|^(\*|\[\]|map\[)", "nil"),
            (r"(^|[ (])bool\)?$", _NEGATED),
            (r"^(u?int|float)\d*$", "0"),
            ("^string$", '""'),
        ),
        trap='if true { panic("trap") }; CODE',
        omits_rebinding=True,
        refuses_unused_names=True,
    ),
    "Rust": EditRules(
        closures=_kinds("closure_expression"),
        blocks=_kinds("block"),
        choices=_kinds("if_expression match_pattern"),
        effects=_kinds(
            "call_expression try_expression await_expression assignment_expression compound_assignment_expr"
        ),
        omitted="if false { CODE }",
        results=(
            ("^bool$", _NEGATED),
            ("^Option<", "None"),
            (r"^fmt::Result$|^[\w:]*Result<\(\)[,>]", "Ok(())"),
            (r"^[iu](\d+|size)$", "0"),
            ("^String$", "String::new()"),
            ("^Vec<", "Vec::new()"),
        ),
        trap='if true { panic!("trap") } CODE',
        omits_rebinding=True,
        returns_last_value=True,
    ),
    "Java": _JAVA,
    "C#": replace(
        _JAVA,
        closures=_kinds("lambda_expression local_function_statement accessor_declaration"),
        blocks=_kinds("block switch_section"),
        choices=_kinds("if_statement conditional_expression"),
        effects=_kinds(
            "invocation_expression await_expression assignment_expression postfix_unary_expression "
            "throw_statement"
        ),
        results=(("^bool$", _NEGATED), ("^(?!void$).", "default")),
        trap="if (true) throw new System.Exception(); CODE",
        value_trap="true ? throw new System.Exception() : CODE",
    ),
    "Kotlin": EditRules(
        closures=_kinds("lambda_literal anonymous_function getter setter"),
        blocks=_kinds("block"),
        choices=_kinds("if_expression"),
        effects=_kinds("call_expression assignment throw_expression"),
        omitted=_NEVER,
        results=(("^Boolean$", _NEGATED), ("^(Int|Long)$", "0"), ("^String$", '""'), (r"\?$", "null")),
        trap="if (true) throw Error(); CODE",
        value_trap="if (true) throw Error() else CODE",
    ),
    "PHP": EditRules(
        closures=_kinds("anonymous_function arrow_function"),
        blocks=_kinds("compound_statement colon_block case_statement default_statement"),
        choices=_kinds("if_statement else_if_clause conditional_expression"),
        effects=_kinds(
            "function_call_expression member_call_expression scoped_call_expression assignment_expression "
            "augmented_assignment_expression update_expression throw_expression"
        ),
        omitted="/* omitted */;",
        results=(
            ("^bool$", _NEGATED),
            ("^(int|float)$", "0"),
            ("^string$", "''"),
            ("^array$", "[]"),
            (r"^$|^\?", "null"),
        ),
        trap="throw new \\Error(); CODE",
        value_trap="(throw new \\Error()) ?: (CODE)",
    ),
    "Ruby": EditRules(
        closures=_kinds("lambda"),
        blocks=_kinds("body_statement block_body then else do begin ensure"),
        choices=_kinds("if elsif unless if_modifier unless_modifier conditional"),
        effects=_kinds("call assignment operator_assignment yield"),
        omitted="nil",
        results=(("", "nil"),),
        trap='raise "trap"; CODE',
        value_trap='(raise "trap"; CODE)',
    ),
}


def rules_of(path: str) -> EditRules | None:
    return _RULES.get(language_of(path) or "")
