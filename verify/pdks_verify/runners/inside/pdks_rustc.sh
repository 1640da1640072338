#!/bin/sh
# Runs the compiler on a crate of the workspace.
[ "$PPID" = "$PDKS_CARGO_PROCESS" ] || exec "$@"

if [ -n "$PDKS_COVERAGE" ]; then
    name= folder= suffix= before=
    for word; do
        case $before in --crate-name) name=$word ;; --out-dir) folder=$word ;; esac
        case $word in extra-filename=*) suffix=${word#*=} ;; esac
        before=$word
    done
    if [ -n "$folder" ]; then
        printf '%s\t%s\t%s\n' "$PWD" "$folder" "$name$suffix" >>"$PDKS_TEMP/pdks-crates"
        # Another platform may have no runtime that writes the counts.
        case " $* " in *" --target "*) ;; *) set -- "$@" -C instrument-coverage ;; esac
    fi
fi

# Cargo runs no test once any fails to compile. Build a program that fails in its place, so that the rest run.
case " $* " in *" --test "*) ;; *) exec "$@" ;; esac
"$@" && exit

failing=$(mktemp -d)/failing.rs
echo 'fn main() { println!("pdks: did not compile"); std::process::exit(101) }' >"$failing"
for word; do
    shift
    case $word in
    --test) ;;
    -*) set -- "$@" "$word" ;;
    *.rs) set -- "$@" "$failing" ;;
    *) set -- "$@" "$word" ;;
    esac
done
exec "$@" --cap-lints allow
