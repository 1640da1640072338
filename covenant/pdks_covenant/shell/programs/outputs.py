"""Model the programs that write only where an option or an operand tells them to."""

from __future__ import annotations

from pdks_covenant.shell.options import CommandOptions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall

_OUTPUT_OPTIONS = {
    "base64": "-o --output",
    "iconv": "-o --output",
    "pandoc": "-o --output",
    "shuf": "-o --output",
    "tree": "-o",
}
# These may write elsewhere too.
_MAIN_OUTPUT_OPTIONS = {"cc": "-o", "clang": "-o", "g++": "-o", "gcc": "-o", "openssl": "-out -keyout"}
# Name: (options that take a value). The second operand is the output.
_SECOND_OPERAND = {"json.tool": "--indent", "xxd": "-c -g -l -s -o -n"}
_CURL_OUTPUTS = "-o --output -D --dump-header -c --cookie-jar --trace --trace-ascii --stderr"
_CURL_VALUED = (
    "--output-dir -H --header -d --data --data-raw --data-binary -X -u -A -e -F -T -w -m -b -x -K -r"
)


def _write_all(call: ProgramCall, words: list[str]) -> None:
    for word in words:
        if word != "-":
            call.write(word)


def _output_option(call: ProgramCall) -> None:
    names = _OUTPUT_OPTIONS[call.name]
    _write_all(call, CommandOptions(call.args, names + " -f -t -I -P").values(names))


def _main_output_option(call: ProgramCall) -> None:
    names = _MAIN_OUTPUT_OPTIONS[call.name].split()
    _write_all(call, [call.args[at] for at in range(1, len(call.args)) if call.args[at - 1] in names])
    call.unknown()


def _second_operand(call: ProgramCall) -> None:
    _write_all(call, CommandOptions(call.args, _SECOND_OPERAND[call.name]).operands[1:2])


def _remote_names(options: CommandOptions) -> list[str]:
    urls = [word.partition("?")[0].partition("://")[2] for word in options.operands if "://" in word]
    return [url.partition("/")[2].rpartition("/")[2] or "index.html" for url in urls]


def _curl(call: ProgramCall) -> None:
    options = CommandOptions(call.args, f"{_CURL_OUTPUTS} {_CURL_VALUED}")
    call.cwd = call.path(options.value("--output-dir", "."))
    _write_all(call, options.values(_CURL_OUTPUTS))
    if options.has("-J --remote-header-name -K --config"):
        call.unknown()
    elif options.has("-O --remote-name --remote-name-all"):
        _write_all(call, _remote_names(options))


def _wget(call: ProgramCall) -> None:
    outputs = "-O --output-document -o --output-file -a --append-output"
    options = CommandOptions(call.args, outputs + " -P --directory-prefix -t -T -U --header -i")
    _write_all(call, options.values(outputs))
    if options.has("-r --recursive -m --mirror -i --content-disposition"):
        call.unknown()
    elif not options.has("-O --output-document --spider"):
        for name in _remote_names(options):
            word = options.value("-P --directory-prefix", ".") + "/" + name
            call.write(word + ".1" if call.kind(word) and not options.has("-N -c") else word)


def _line_endings(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-c --convmode", attached="-i")
    if options.has("-n --newfile"):
        _write_all(call, options.operands[1::2])
    elif not options.has("-i --info"):
        for word in options.operands:
            call.change(word)


def _yq(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-o -p -I --indent --output-format --input-format --from-file")
    operands = [word for word in options.operands if word not in ("e", "eval", "ea", "eval-all")]
    if options.has("-i --inplace --in-place") and operands:
        call.change(operands[0 if options.has("--from-file") or len(operands) == 1 else 1])


def _sd(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-f --flags -n")
    for word in () if options.has("-p --preview") else options.operands[2:]:
        call.change(word)


def _split(call: ProgramCall) -> None:
    operands = CommandOptions(call.args, "-a -b -C -l -n -t").operands
    call.write(("".join(operands[1:2]) or "x") + "aa")
    call.unknown()


def _sqlite3(call: ProgramCall) -> None:
    database, *statements = [word for word in call.args if not word.startswith("-")] or [":memory:"]
    verbs = {piece.split()[0].lower() for text in statements for piece in text.split(";") if piece.split()}
    if database != ":memory:" and verbs & {
        "alter",
        "create",
        "delete",
        "drop",
        "insert",
        "replace",
        "update",
    }:
        call.write(database)
    if not verbs or not verbs <= {"select", ".tables", ".schema", ".dump"}:
        call.unknown()


PROGRAMS = {
    **dict.fromkeys(_OUTPUT_OPTIONS, _output_option),
    **dict.fromkeys(_MAIN_OUTPUT_OPTIONS, _main_output_option),
    **dict.fromkeys(_SECOND_OPERAND, _second_operand),
    "curl": _curl,
    "dos2unix": _line_endings,
    "sd": _sd,
    "split": _split,
    "sqlite3": _sqlite3,
    "unix2dos": _line_endings,
    "wget": _wget,
    "yq": _yq,
}
