#!/bin/sh
# Stands in for `go`. Each `go test` leaves a folder with its events, errors, directory and status.
[ -n "$PDKS_PROGRAM" ] || . "${0%/*}/variables"
if [ -f "$PDKS_RESULTS/changed-folders" ]; then
    . "$PDKS_TOOLS/pdks_go_cover.sh"
    case $1 in build | install | run) (record_program "$@") ;; esac
fi
[ -n "$PDKS_RECORD_TESTS" ] || exec "$PDKS_PROGRAM" "$@"
if [ "$1" = -C ] && [ "$3" = test ]; then
    cd "$2" || exit
    shift 2
fi
[ "$1" = test ] || exec "$PDKS_PROGRAM" "$@"
shift
if [ "$1" = -C ]; then
    cd "$2" || exit
    shift 2
fi

as_json=
for word; do
    case $word in -c | -n | -list | -list=* | -h | -help) exec "$PDKS_PROGRAM" test "$@" ;; esac
done
for word; do
    shift
    case $word in
    -failfast | --failfast | -failfast=* | -test.failfast) continue ;;
    -json | --json) as_json=1 ;;
    esac
    set -- "$@" "$word"
done

show() {
    [ -z "$as_json" ] || exec cat
    tab=$(printf '\t')
    sed -e '/^{.*"Action":/{' -e '/"Output":"/!d' -e 's/.*"Output":"//' -e 's/\(\\n\)\{0,1\}"[^"]*\("[A-Za-z]*":"[a-z-]*"\)\{0,1\}}$//' \
        -e "s/\\\\t/$tab/g" -e 's/\\"/"/g' -e '}'
}

# A `go test` that a test starts is that test's own business.
unset PDKS_RECORD_TESTS
record=$(mktemp -d "$PDKS_RESULTS/go-XXXXXX")
pwd -P >"$record/folder"
cover= toolexec=
[ ! -f "$PDKS_RESULTS/changed-folders" ] || prepare_tests "$@"
set -- ${cover:+"$cover"} ${toolexec:+"$toolexec"} "$@"
{
    "$PDKS_PROGRAM" test -json -failfast=false -exec "sh '$PDKS_TOOLS/pdks_go_binary.sh'" "$@" 2>"$record/errors"
    echo $? >"$record/status"
} | tee "$record/events" | show
cat "$record/errors" >&2
exit "$(cat "$record/status")"
