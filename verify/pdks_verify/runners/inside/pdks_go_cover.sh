# Read by pdks_go.sh in a measured run: ask `go list` which changed packages each program holds.
newline='
'

# Sets $packages to the packages among these arguments and $settings to the flags that decide which
# files are built, one word a line. Sets $own_cover if the project measures coverage itself.
read_arguments() {
    packages= settings= own_cover= output= flag= is_list_closed=
    for word; do
        if [ -n "$flag" ]; then
            word=$flag=$word flag=
        fi
        case $word in --?*) word=${word#-} ;; esac
        case $word in -test.*) word=-${word#-test.} ;; esac
        case $word in -*) is_list_closed=$packages ;; esac
        case $word in
        -args | --) break ;;
        -asmflags | -bench | -benchtime | -blockprofile | -blockprofilerate | -buildmode | -compiler | -count | \
            -covermode | -coverpkg | -coverprofile | -cpu | -cpuprofile | -exec | -fuzz | -fuzzminimizetime | \
            -fuzztime | -gccgoflags | -gcflags | -installsuffix | -ldflags | -memprofile | -memprofilerate | -mod | \
            -modfile | -mutexprofile | -mutexprofilefraction | -o | -outputdir | -overlay | -p | -parallel | -pgo | \
            -pkgdir | -run | -shuffle | -skip | -tags | -timeout | -toolexec | -trace | -vet) flag=$word ;;
        -tags=* | -mod=* | -modfile=* | -overlay=* | -race | -msan | -asan) settings=$settings$word$newline ;;
        -cover*) own_cover=$word ;;
        -o=*) output=$word ;;
        -*) ;;
        *)
            [ -z "$is_list_closed" ] || break
            packages=$packages$word$newline
            ;;
        esac
    done
}

# Runs `go list` on the packages in the first argument, one a line. Further arguments are flags.
list() (
    words=$settings$1 IFS=$newline
    shift
    set -f
    cd -P . && "$PDKS_PROGRAM" list -e "$@" $words 2>/dev/null
)

# Prints a line for each changed package in each program whose name matches the first argument: the
# program's name and folder, then the package's. Further arguments go to `go list`.
list_holders() {
    names=$1
    shift
    template='{{if not .Standard}}{{.ImportPath}}{{"\t"}}{{.Dir}}{{if eq .Name "main"}}{{"\t"}}{{.ImportPath}}'
    listing=$(list "$packages" "$@" -deps -f "$template"'{{"\t"}}{{join .Deps "\t"}}{{end}}{{end}}') || return
    printf '%s\n' "$listing" | awk -F '\t' -v OFS='\t' -v names="$names" '
        function plain(name) { sub(/ \[.*/, "", name); return name }
        NR == FNR { is_changed[ENVIRON["PDKS_PROJECT"] $0] = 1; next }
        ($2 "/") in is_changed && $1 !~ /[.]test$|_test \[/ { folder[plain($1)] = $2 }
        $1 ~ names { for (i = 3; i <= NF; i++) if (plain($i) in folder) print $1, $2, plain($i), folder[plain($i)] }
    ' "$PDKS_RESULTS/changed-folders" -
}

# A program that is built to be run writes no coverage, so what it holds may have run unseen.
record_program() {
    action=$1
    shift
    read_arguments "$@"
    # `go build ./...` before the tests only checks that everything compiles.
    [ "$action" != build ] || [ -n "$output" ] || [ -z "$PDKS_RECORD_TESTS" ] || return 0
    [ "$action" != run ] || packages=${packages%%"$newline"*}
    list_holders . >>"$PDKS_RESULTS/programs"
}

# Fills $record, and sets $cover and $toolexec to the flags that instrument the changed packages, if any.
prepare_tests() {
    read_arguments "$@"
    case "$own_cover $*" in -cover=false* | *" -fuzz"*) return ;; esac
    list_holders '[.]test$' -test >"$record/listed" || return
    mv "$record/listed" "$record/holders"
    folders=$(while IFS= read -r folder; do printf '%s\n' "$PDKS_PROJECT$folder"; done <"$PDKS_RESULTS/changed-folders")
    list "$folders" -find -f '{{range .IgnoredGoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}' >"$record/excluded"
    export PDKS_GO_RECORD="$record"
    # A test may start `go` with few variables.
    export -p | grep -E '^export PDKS_(PROGRAM|PROJECT|RESULTS|TOOLS)=' >"$PDKS_SHIMS/variables"
    # With other flags, the project's own profile and percentages would change.
    case " $GOFLAGS" in *" -cover"*) return ;; esac
    [ -z "$own_cover" ] && [ -s "$record/holders" ] || return
    cover=-coverpkg=$(cut -f 3 "$record/holders" | sort -u | paste -s -d , -)
    case $("$PDKS_PROGRAM" version) in
    *" go1.1"[0-9][.\ ]*) toolexec="-toolexec=sh '$PDKS_TOOLS/pdks_go_tool.sh'" ;;
    esac
}
