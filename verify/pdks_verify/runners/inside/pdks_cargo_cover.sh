# Read by pdks_cargo.sh and pdks_doctest.sh: measure which lines run, with LLVM's tools.

# Sets $PDKS_COVERAGE to the folder for this run's counts, if the toolchain can write and read them.
start_measuring() {
    case "$RUSTFLAGS $CARGO_ENCODED_RUSTFLAGS" in *instrument-coverage* | *profile-generate*) return ;; esac
    [ "$LLVM_PROFILE_FILE" = "$PDKS_TEMP/pdks-profiles/%m.profraw" ] || return
    case $1 in +*) set -- "$1" ;; *) set -- ;; esac
    about=$("${RUSTC:-rustc}" "$@" -vV 2>/dev/null) && libraries=$("${RUSTC:-rustc}" "$@" --print target-libdir) || return
    ls "$libraries" | grep -q profiler_builtins || return
    major=$(echo "$about" | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
    for tool in "${libraries%/lib}/bin/llvm-cov" "llvm-cov-$major" "$PDKS_LLVM_COV"; do
        export PDKS_COV="$tool" PDKS_PROFDATA="${tool%llvm-cov*}llvm-profdata${tool##*llvm-cov}"
        "$PDKS_COV" --version 2>/dev/null | grep -q "LLVM version $major[.]" || continue
        command -v "$PDKS_PROFDATA" >/dev/null || continue
        export PDKS_COVERAGE="$record"
        measure_doc_tests "${RUSTDOC:-${libraries%/lib/rustlib/*}/bin/rustdoc}"
        return
    done
}

# rustdoc deletes each example's program once it has run. Since Rust 1.88, it lets a tool run it.
measure_doc_tests() {
    "$1" --test-runtool sh --version >/dev/null 2>&1 || return
    cp "$PDKS_TOOLS/pdks_rustdoc.sh" "$PDKS_SHIMS/pdks-rustdoc"
    chmod +x "$PDKS_SHIMS/pdks-rustdoc"
    export PDKS_RUSTDOC="$1" RUSTDOC="$PDKS_SHIMS/pdks-rustdoc"
}

# Prints the changed files' lines as LCOV, from a merged profile and the programs that follow it.
export_lines() {
    merged=$1
    shift
    while IFS= read -r path; do set -- "$@" "$PDKS_PROJECT/$path"; done <"$PDKS_RESULTS/changed-files"
    "$PDKS_COV" export -format=lcov -skip-functions "-instr-profile=$merged" "$@"
}

finish_measuring() {
    set --
    while IFS=$(printf '\t') read -r start folder name; do
        printf '%s\n' "$start"
        sed -n 's/^\(.*\):$/ \1/p' "$folder/$name.d"
        for program in "$folder/$name" "$folder/lib$name.so" "$folder/lib$name.dylib"; do
            [ ! -f "$program" ] || set -- "$@" ${1:+-object} "$program"
        done
    done <"$PDKS_TEMP/pdks-crates" >"$record/sources"
    # A run of doc-tests alone builds no program and writes no counts of its own.
    : >"$PDKS_TEMP/pdks-empty.proftext"
    find "$PDKS_TEMP/pdks-profiles" "$PDKS_TEMP/pdks-empty.proftext" -type f >"$PDKS_TEMP/pdks-profile-list"
    "$PDKS_PROFDATA" merge -sparse -f "$PDKS_TEMP/pdks-profile-list" -o "$PDKS_TEMP/pdks.profdata" &&
        { [ $# = 0 ] || export_lines "$PDKS_TEMP/pdks.profdata" "$@"; } >"$record/lines" &&
        echo measured >"$record/measured"
} 2>/dev/null
