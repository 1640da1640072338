#!/bin/sh
# Stands in for `node`. A script that sets its own NODE_OPTIONS would drop ours, so they are added here.
if [ -z "$PDKS_PROGRAM" ]; then
    # Someone passed on PATH and none of our variables.
    PATH=$(printf %s "$PATH" | tr : '\n' | grep -vxF "${0%/*}" | paste -sd: -) exec node "$@"
fi
[ -n "$PDKS_RECORD_TESTS" ] || exec "$PDKS_PROGRAM" "$@"
case $NODE_OPTIONS in
*pdks_node_preload*) ;;
*) export NODE_OPTIONS="--require \"$PDKS_TOOLS/pdks_node_preload.cjs\" $NODE_OPTIONS" ;;
esac
previous= current=
for word; do
    previous=$current current=$word
    case $word in
    --test) ;;
    -*) continue ;;
    *)
        case $previous in --import | --require | -r | --*loader | --env-file*) continue ;; esac
        [ -f "$word" ] || continue
        # This is the script, and what follows is its own.
        grep -qs "[\"']node:test[\"']" "$word" || break
        ;;
    esac
    exec "$PDKS_PROGRAM" "$PDKS_TOOLS/pdks_node_test.cjs" "$@"
done
exec "$PDKS_PROGRAM" "$@"
