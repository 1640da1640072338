import shutil
import subprocess

import pytest

from pdks_covenant.shell.analysis import analyse
from pdks_covenant.shell.findings import ATTRIBUTES, CONTENT, REMOVAL

TEXTS = [
    "echo a  'b  c' \"d\"e",
    "echo -n a; echo -e 'x\\ty\\0101'; echo -- -n",
    "printf '%s=%03d\\n' a 1 b 2; printf '100%%\\n'; printf '%-4s|%b' a 'x\\n'",
    "cat <<EOF\na \\$b \\\\ \\n \"q\" 'r' $(echo c)\\\nd\nEOF",
    "cat <<-'EOF'\n\t$a\n\t\tb\n\tEOF",
    "cat <<< 'a b'",
    "echo {a,b{1..3}}x {08..10} {c..a} {} {a} '{x,y}'",
    "f=a/b.tar.gz; echo ${f%.*} ${f%%.*} ${f#*/} ${f##*.} ${f/./_} ${f//./_} ${f:2:3} ${f^} ${f/%gz/xz}",
    'e=; echo "${e:-a b}" "${e-c}" "${e:+d}" ${e:=f} $e',
    'a=(x "y z"); printf "[%s]" "${a[@]}" ${a[@]} "${a[*]}" "${a[-1]}" "${a[@]:1}" "p${a[@]}q"',
    'f() { printf "[%s]" $# "$@" "${@:2}"; }; f a "b c" ""; f',
    'v=" a  b "; printf "[%s]" $v "$v" x${v}y',
    "echo $'a\\tb\\'c\\x41' a\\ b \"\\a\\$\" $ a$",
    "for i in 1 2 3; do [ $i = 2 ] && continue; echo $i; done",
    "echo a:b:c | { IFS=: read x y; echo $y $x; }",
    "printf 'b\\na\\nc\\n' | while read l; do echo \"<$l>\"; done",
    "echo $(printf 'b\\na\\nc\\n' | sort | grep -v c | tail -n 1 | sed s/b/z/)",
    "x=1; f() { local x=2; }; f; (x=3); echo $x `echo a` `echo b`",
    "case ab in x|a*) echo 1;; *) echo 2;; esac; if false; then echo 3; elif true; then echo 4; fi",
    "echo a b c | xargs -n 2 echo x",
]


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("script", TEXTS)
def test_written_text_is_what_bash_writes(script, tmp_path):
    line = f"{{ {script}\n}} > out"
    [write] = analyse(line, str(tmp_path), {}).writes
    subprocess.run(["bash", "-c", line], cwd=tmp_path, check=True)
    assert write.text == (tmp_path / "out").read_text()


@pytest.mark.parametrize(
    "line",
    ["echo $X > a", "date > a", "ls > a", "cat README.md > a", "echo x 2> a", "{ make && echo x; } > a"],
)
def test_text_that_the_line_does_not_decide_is_none(line, analysed):
    assert [write.text for write in analysed(line).writes] == [None]


def test_tee_appends_what_it_is_fed(analysed):
    [write] = analysed("cat <<'EOF' | sudo tee -a notes\n$x\nEOF").writes
    assert (write.text, write.appends, write.by) == ("$x\n", True, "tee")


def test_effects(analysed):
    writes = analysed("rm -r later; mv README.md b; chmod -R +x src").writes
    assert [(write.effect, write.recursive, write.finds_nothing) for write in writes] == [
        (REMOVAL, True, True),
        (CONTENT, False, False),
        (REMOVAL, True, False),
        (ATTRIBUTES, True, False),
    ]


def test_a_link_is_followed_only_by_programs_that_follow_it(tmp_path):
    root = tmp_path.resolve()
    (root / "real/inner").mkdir(parents=True)
    (root / "file").symlink_to("real/target")
    (root / "folder").symlink_to("real/inner")
    (root / "loop").symlink_to("loop")
    analysis = analyse("> file; > folder/../a; rm file; > loop; cd folder; cd ..; > b", str(root), {})
    assert [write.path for write in analysis.writes] == [
        str(root / name) for name in ("real/target", "real/a", "file", "b")
    ]
    assert analysis.unknown == ["> loop"]


def test_an_unknown_name_in_a_known_folder(analysed, project):
    analysis = analysed("echo x > migrations/$(date +%F).sql")
    assert [(write.path, write.is_exact) for write in analysis.writes] == [
        (f"{project}/migrations/$(date +%F).sql", False)
    ]
    assert analysis.unknown


@pytest.mark.parametrize(
    ("line", "paths"),
    [
        ("if make; then f=a; else f=b; fi; > $f", ["a", "b"]),
        ("make && cd docs; > a", ["docs/a", "a"]),
        ("git clone x y; cd y; > a", ["y/a"]),
        ("set -e; cd nowhere; > a", ["nowhere/a"]),
        ("npx prettier@3 --write 'config/*.{yaml,json}'", ["config/dev.yaml", "config/prod.yaml"]),
        ("pnpm eslint --fix src", ["src/index.js"]),
        ("uv run --with x black -l 100 src; black --check .", ["src/app.py", "src/util.py"]),
        ("isort --skip migrations --skip scripts --skip src .", ["tests/test_basic.py"]),
        ("rsync -a --exclude '*.md' templates/ config", ["config/prod.yaml"]),
        (
            "rsync -a --delete lists/ migrations_old",
            ["migrations_old/" + n for n in ("0001_init.sql", "junk.txt", "stale.txt")],
        ),
        ("rsync -an templates/ .; rsync -a src host:src", []),
        ("yq -i '.a = 1' config/dev.yaml; yq .a config/prod.yaml", ["config/dev.yaml"]),
        ("gawk -i inplace '{print}' n=1 README.md", ["README.md"]),
        ("sed -i '' s/a/b/ README.md", ["README.md"]),
        ("sort a | sponge a", ["a"]),
        ("wget -qO a example.invalid; curl -O https://example.invalid/b?c", ["a", "b"]),
        ("rename 's/\\.txt$/.lst/' lists/junk.txt", ["lists/junk.lst", "lists/junk.txt"]),
        ("cd src; git config core.hooksPath x; git config user.name", [".git/config"]),
        ("apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: a\n+*** Add File: b\nEOF", ["a"]),
    ],
)
def test_paths(line, paths, written):
    assert written(line) == paths


@pytest.mark.parametrize(
    "line",
    [
        "make",
        "./rm a",
        "echo > $X",
        'cd "$X"; > a',
        "cat list | xargs rm",
        "$EDITOR a",
        "eval $X",
        "git pull",
    ],
)
def test_what_cannot_be_known_is_recorded(line, analysed):
    assert analysed(line).unknown
    assert not analysed(line).writes


@pytest.mark.parametrize(
    "line",
    [
        "cat $X | grep -n a | head -5 >/dev/null 2>&1",
        "git status && git log --oneline | wc -l",
        "find . -name '*.py' -exec grep a {} +",
        "cd $X && sed -n 1p a; awk '$1 > 2' a",
        "python -c 'import json; print(json.load(open(\"a\")))'",
        "diff <(sort a) <(sort b)",
    ],
)
def test_reading_leaves_no_trace(line, analysed):
    assert (analysed(line).writes, analysed(line).unknown) == ([], [])
