#!/bin/sh
# Starts pdks for Claude Code from a registration that serves every project, and stays silent in those with no config.
# Usage: launch.sh plugin|user EVENT|mcp

scope=$1 event=$2

has_config() {
    [ -e "$1/polydeukes.config.yaml" ] || [ -e "$1/polydeukes.config.yml" ] || [ -e "$1/polydeukes.config.json" ]
}

# A config that goes during a session, as on an old branch, leaves its rules behind.
had_config() {
    [ -n "$CLAUDE_CODE_SESSION_ID" ] || return
    for rules in "$1/.git/polydeukes-hooks/policies/$CLAUDE_CODE_SESSION_ID".* \
        "$1/.polydeukes/hooks/policies/$CLAUDE_CODE_SESSION_ID".*; do
        [ -e "$rules" ] && return
    done
}

borrows_config() {
    [ -f "$1/.git" ] && read -r _ main <"$1/.git" || return
    case $main in /*) ;; *) main=$1/$main ;; esac
    has_config "${main%/.git/worktrees/*}"
}

find_project() {
    cd -P "${CLAUDE_PROJECT_DIR:-.}" 2>/dev/null || return
    root=$PWD
    until has_config "$root" || borrows_config "$root" || had_config "$root"; do
        [ -n "$root" ] || return
        root=${root%/*}
    done
}

# Claude Code shows a server that exits as a failure, so this one stays, with no tools.
serve_nothing() {
    while read -r request; do
        case $request in
        *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"polydeukes","version":"0"}}' ;;
        *) result='{}' ;;
        esac
        id=$(printf '%s\n' "$request" | sed -nE 's/.*"id": *("[^"]*"|[0-9]+).*/\1/p')
        [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
    done
}

if ! find_project; then
    if [ "$event" = mcp ]; then serve_nothing; else cat >/dev/null; fi
    exit 0
fi

PATH=$PATH:$root/.venv/bin
[ "$event" = mcp ] && exec pdks mcp

PDKS_SCOPE=$scope pdks hook claude-code
status=$?
case $status in 0 | 2) exit $status ;; esac

how='pipx install . in a clone of Polydeukes (it is not on PyPI)'
case $event in
PreToolUse)
    readers='Read|Grep|Glob|LSP|WebFetch|WebSearch|ToolSearch|Agent|AskUserQuestion|ExitPlanMode'
    grep -Eq "\"tool_name\": *\"($readers)\", *\"tool" && exit 0
    echo "pdks is missing or crashed, so only the read tools work. Ask the user to install it: $how" >&2
    exit 2
    ;;
SessionStart)
    said='This project checks agents with Polydeukes, and its program pdks is missing or crashed.'
    echo "{\"systemMessage\": \"$said Until you install it, the agent can only read: $how\"}"
    ;;
*) [ $status = 127 ] || exit 1 ;;
esac
