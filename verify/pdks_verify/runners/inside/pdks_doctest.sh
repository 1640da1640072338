# Runs the program of a doc-test, and keeps its counts before rustdoc deletes it.
. "$PDKS_TOOLS/pdks_cargo_cover.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

LLVM_PROFILE_FILE=$work/%m.profraw "$@"
status=$?
# The example's own functions are placed in the documented file, on lines that may hold other code.
own='^_R([^C]|NC)*C(s[0-9A-Za-z]*_)?8rust_out'
{
    "$PDKS_PROFDATA" merge -sparse "--no-function=$own" "$work"/*.profraw -o "$work/merged" &&
        export_lines "$work/merged" "$1" >"$(mktemp "$PDKS_COVERAGE/example-XXXXXX")"
} 2>/dev/null
exit "$status"
