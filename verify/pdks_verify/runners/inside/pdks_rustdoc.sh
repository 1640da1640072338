#!/bin/sh
# Stands in for `rustdoc` in a measured run, so that the code that only examples run is counted too.
case " $* " in *" --target "* | *" --test-runtool"*) exec "$PDKS_RUSTDOC" "$@" ;; esac
[ "$PPID" = "$PDKS_CARGO_PROCESS" ] || exec "$PDKS_RUSTDOC" "$@"
echo measured >"$PDKS_COVERAGE/doc-tests"
exec "$PDKS_RUSTDOC" "$@" -C instrument-coverage --test-runtool sh --test-runtool-arg "$PDKS_TOOLS/pdks_doctest.sh"
