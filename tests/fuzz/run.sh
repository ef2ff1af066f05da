#!/bin/sh
# run.sh BUILD TARGET [SECONDS | FILE]: replays a target's findings and seeds, then fuzzes it. With no time, that is a
# fixed number of runs from a fixed seed; a timed run keeps its corpus for the next. With a file, it runs only that.
set -eu
build=$(realpath "$1") target=$2 findings=$(realpath "$(dirname "$0")")/findings/$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
touch "$scratch/.fuzz-scratch"

if [ -f "${3:-}" ]; then
    file=$(realpath "$3")
    cd "$scratch" && "$build/$target" -timeout=25 "$file"
    exit
fi
if [ $# -gt 2 ]; then
    corpus=$build/corpus/$target length=-max_total_time=$3
else
    corpus=$scratch/corpus length="-runs=1000 -seed=1"
fi
[ -d "$findings" ] || findings=
mkdir -p "$corpus"
cd "$scratch"
log=$build/$target.log
if UBSAN_OPTIONS=print_stacktrace=1 "$build/$target" $length -max_len=16384 -timeout=60 -close_fd_mask=2 \
    -entropic_scale_per_exec_time=1 -dict="$build/seeds/words.dict" -artifact_prefix="$build/$target-" \
    "$corpus" "$build/seeds/$target" ${findings:+"$findings"} >"$log" 2>&1; then
    echo "fuzz $target: $(grep DONE "$log" | cut -f2), $(tail -n 1 "$log")"
else
    grep -v '^#[0-9]' "$log" | tail -n 60
    exit 1
fi
