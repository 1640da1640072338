#!/bin/sh
# Cargo runs no test once any fails to compile. Build a program that fails in its place, so that the rest run.
case " $* " in *" --test "*) ;; *) exec "$@" ;; esac
[ "$PPID" = "$PDKS_CARGO_PROCESS" ] || exec "$@"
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
