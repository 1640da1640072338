#!/bin/sh
# pdks with its own Python, in the archive that follows this script. The first run unpacks it.
case $XDG_CACHE_HOME in /*) pdks_cache=$XDG_CACHE_HOME ;; *) pdks_cache=${HOME:?}/.cache ;; esac
pdks_home=$pdks_cache/polydeukes/program/@NAME@
[ -x "$pdks_home/bin/python" ] || (
    mkdir -p "${pdks_home%/*}" && staging=$(mktemp -d "$pdks_home.XXXXXX") || exit
    trap 'rm -rf "$staging"' EXIT
    trap 'exit 1' HUP INT TERM
    # Hooks start side by side. Of those that unpack, one moves its copy into place.
    tail -c +@START@ "$0" | tar -xzf - --no-same-owner -C "$staging" &&
        mv "$staging/@NAME@" "${pdks_home%/*}/" 2>/dev/null
    [ -x "$pdks_home/bin/python" ]
) || {
    echo "pdks could not unpack itself into $pdks_home. Check the download against its checksum, and delete" \
        "that folder. If it is read-only or the disk is full, set XDG_CACHE_HOME to another." >&2
    exit 127
}
exec "$pdks_home/bin/python" -I -c 'from polydeukes.cli.main import start; start()' "$@"
