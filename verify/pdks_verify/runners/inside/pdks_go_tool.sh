# Runs a tool of a build. Before Go 1.20, -coverpkg links its packages into every test binary, where their
# `init` functions could change what a test does. Take out those that the binary would not hold otherwise.
for main; do :; done
case $1:$main in
*/compile:*/_testmain.go)
    tested=$(sed -nE 's/^[[:space:]]*_(x?test)? "([^"]*)"$/\2/p' "$main" | sed 's/_test$//' | head -n 1)
    awk -F '\t' -v binary="$tested.test" '
        FILENAME == ARGV[1] { if ($1 == binary) is_held["\"" $3 "\""] = 1; next }
        { split($0, words, /[ \t]+/) }
        words[2] ~ /^_cover[0-9]+$/ && !(words[3] in is_held) { is_dropped[words[2]] = 1; next }
        match($0, /, _cover[0-9]+[.]/) && (substr($0, RSTART + 2, RLENGTH - 3) in is_dropped) { next }
        { print }
    ' "$PDKS_GO_RECORD/holders" "$main" >"$main.kept" && mv "$main.kept" "$main"
    ;;
esac
exec "$@"
