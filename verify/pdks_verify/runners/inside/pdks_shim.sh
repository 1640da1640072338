# Read by the command's own shell: put pdks_$PDKS_SHIMMED.sh first on PATH, under the program's name.
if PDKS_PROGRAM=$(command -v "$PDKS_SHIMMED"); then
    export PDKS_PROGRAM PDKS_SHIMS="$PDKS_TEMP/pdks-shims" PDKS_RECORD_TESTS=1
    mkdir "$PDKS_SHIMS"
    # A copy, as an installed package's files need not be executable.
    cp "$PDKS_TOOLS/pdks_$PDKS_SHIMMED.sh" "$PDKS_SHIMS/$PDKS_SHIMMED"
    chmod +x "$PDKS_SHIMS/$PDKS_SHIMMED"
    PATH="$PDKS_SHIMS:$PATH"
fi
