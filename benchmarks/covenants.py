"""Time twenty rules over a large diff, and over one ten times as large."""

import json
import statistics
import tempfile
from pathlib import Path

from measuring import timed, use_own_tools
from support.command import INSTALLED
from support.repos import Repo
from support.rules import CONFIG, configure, custom

SIZES, LINES, REPEATS = (1000, 10_000), 100, 3
BANNED = (
    *(
        r"\b(print)\(",
        r"\b(eval|exec)\(",
        r"(TODO|FIXME)\b",
        r"^(import \*)",
        r"(password)\s*=",
        r"(time\.sleep)\(",
    ),
    *(r"except\s*(:)", r"(https?)://\S+", r"\b(assert) False"),
)


def twenty_rules():
    def added(number, pattern):
        steps = [{"op": "lines"}, {"op": "keyByPattern", "re": pattern}]
        extract = {side: [{"op": "source", "of": side}, *steps] for side in ("pre", "post")}
        extract["new"] = [{"op": "onlyIn", "of": "post", "notIn": "pre", "count": True}]
        scope = {"source": "target.path", "include": [r"\.py$"]}
        supply = {"pre": "empty", "post": "empty"}
        return custom(extract, {"op": "empty", "of": "new"}, f"declared-{number}", scope=scope, supply=supply)

    name = {"op": "keyByPattern", "re": r"(\w+)\.py$"}
    extract = {
        "this": [{"op": "source", "of": "target.path"}, name],
        "all": [{"op": "source", "of": "changes"}, {"op": "items"}, name],
    }
    return [
        *(added(number, pattern) for number, pattern in enumerate(BANNED)),
        *(
            {"id": f"short-{number}", "in": "**/*.py", "forbid": pattern}
            for number, pattern in enumerate(BANNED)
        ),
        custom(extract, {"op": "implies", "of": "this", "requires": "all"}, "companion"),
        {"id": "frozen", "immutable": "migrations/**"},
    ]


def measure(folder, files):
    def text(number):
        return "".join(f"    total_{line} = price_of(item, {number}) + tax\n" for line in range(LINES))

    repo = configure(Repo(folder / "project"), {"disciplines": twenty_rules()})
    repo.commit({f"pkg{n // 50}/m{n}.py": text(n).encode() for n in range(files)})
    ending = {True: "print(total)\n", False: "return total\n"}
    repo.write({f"pkg{n // 50}/m{n}.py": (text(n) + ending[n % 10 == 0]).encode() for n in range(files)})
    (folder / "diff").write_bytes(repo.diff())
    runs = []
    for _ in range(REPEATS):
        (repo.root / CONFIG).touch()
        with (folder / "diff").open("rb") as diff:
            runs.append(timed([INSTALLED, "covenant", "check", "--diff", "--json"], repo.root, stdin=diff))
    assert all(len(json.loads(output)["breaks"]) == files // 10 * 2 for _, _, output in runs)
    return statistics.median(run[0] for run in runs), max(run[1] for run in runs)


def main():
    use_own_tools()
    first = None
    for files in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            seconds, peak = measure(Path(folder), files)
        first = first or seconds
        print(f"20 rules, {files:,} files: {seconds:.2f} s, {peak:.0f} MB, {seconds / first:.1f}x the first")


if __name__ == "__main__":
    main()
