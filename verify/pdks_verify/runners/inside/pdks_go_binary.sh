# Runs one package's test binary. A panic ends the process, so start it again for the tests that are left.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

profile= kept=
if [ -n "$PDKS_GO_RECORD" ] && cut -f 2 "$PDKS_GO_RECORD/holders" | grep -qxF "$(pwd -P)"; then
    kept=$(mktemp -d "$PDKS_GO_RECORD/binary-XXXXXX")
    pwd -P >"$kept/folder"
    for word; do
        case $word in -test.coverprofile=*) profile=${word#*=} ;; esac
    done
    if [ -z "$profile" ]; then
        profile=$work/profile binary=$1
        shift
        set -- "$binary" "-test.coverprofile=$profile" "$@"
    fi
fi
# `go test` puts the toolchain's folder first, which would hide the programs that a test builds.
[ -z "$PDKS_GO_RECORD" ] || PATH=$PDKS_SHIMS:$PATH

restarts=0
run() {
    { "$@" 2>&1; echo $? >"$work/status"; } | tee "$work/raw"
    # Since Go 1.20, ^V marks the lines that the testing package itself prints.
    tr '\026' '\n' <"$work/raw" >"$work/log"
    [ -z "$kept" ] || grep -aFf "$PDKS_RESULTS/changed-names" "$profile" >"$kept/profile-$restarts" 2>/dev/null
}

run "$@"
first_status=$(cat "$work/status")

pattern=.
for word; do
    case $word in -test.run=*) pattern=${word#*=} ;; esac
done
case $pattern in */*) subtests=/${pattern#*/} ;; *) subtests= ;; esac

while [ $restarts -lt 50 ] && ! grep -aqxE 'PASS|FAIL|panic: test timed out.*' "$work/log"; do
    sed -nE 's/^--- (PASS|FAIL|SKIP): ([^ ]+) .*/\2/p' "$work/log" >"$work/ended"
    # With no verdict at all, it was the last test to start that ended the process.
    [ -s "$work/ended" ] || sed -nE 's/^=== (RUN|CONT) +([^ /]+).*/\2/p' "$work/log" | tail -n 1 >"$work/ended"
    [ -s "$work/ended" ] || break
    [ -f "$work/left" ] || "$1" "-test.list=${pattern%%/*}" 2>/dev/null | grep -E '^(Test|Example|Fuzz)[^ ]*$' >"$work/left"
    grep -vxFf "$work/ended" "$work/left" >"$work/rest" || break
    mv "$work/rest" "$work/left"
    restarts=$((restarts + 1))
    run "$@" "-test.run=^($(paste -s -d '|' "$work/left"))\$$subtests"
done
exit "$first_status"
