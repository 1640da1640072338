"""Remove from a line the literal data that it feeds to its commands."""


def without_stdin_data(line: str) -> str:
    if "<<" not in line:
        return line
    from pdks_covenant.shell import limits
    from pdks_covenant.shell.syntax.script import ScriptReader

    if len(line) > limits.LINE_LENGTH:
        return line
    reader = ScriptReader(line, limits.AnalysisBudget(), [])
    try:
        reader.script()
    except limits.ExhaustedError:
        return line
    if reader.unread:
        return line
    kept, at = [], 0
    for start, end in sorted(reader.literal_data):
        kept.append(line[at:start])
        at = max(at, end)
    return "".join(kept) + line[at:]
