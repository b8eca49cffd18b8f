#!/bin/sh
# Fuzz each reader through the analysis that follows it. Needs `cargo install cargo-fuzz`; stable Rust is enough.
#
# Usage: fuzz/run.sh [SECONDS [TARGET...]]     (default: 600 seconds each for onnx fix ort config profile cpp archive)
#
# A finding is saved in fuzz/artifacts/TARGET; replay it with `cargo fuzz run --sanitizer none TARGET FILE`, and keep
# it as a test beside the fix. The corpus in fuzz/corpus grows from run to run; remove it to seed it anew.
set -eu
cd "$(dirname "$0")/.."
seconds=${1:-600}
[ $# -gt 1 ] && shift || set -- onnx fix ort config profile cpp archive

# The same versions of the dependencies as the product has.
cp Cargo.lock fuzz/Cargo.lock

seed() {
    case $1 in
        # Every model that the unit tests build.
        onnx) ZOOSCAN_SEEDS="$PWD/$2" cargo test --quiet --lib ;;
        fix) ZOOSCAN_SEEDS="$PWD/$2" cargo test --quiet --lib --test cli ;;
        ort) cp tests/fixtures/ort/*.ort "$2" ;;
        archive) cp tests/fixtures/archives/* "$2" ;;
        *) cp "fuzz/seeds/$1"/* "$2" ;;
    esac
}

failed=0
for target; do
    corpus=fuzz/corpus/$target
    if [ ! -d "$corpus" ]; then
        mkdir -p "$corpus"
        seed "$target" "$corpus"
        # The tests build thousands of like models, and loading the corpus counts towards each run's time.
        cargo fuzz cmin --sanitizer none "$target" "$corpus" -- -max_len=32768
    fi
    cargo fuzz run --sanitizer none "$target" "$corpus" -- \
        -max_total_time="$seconds" -max_len=32768 -timeout=10 -rss_limit_mb=2048 || failed=$((failed + 1))
done
echo "$(($# - failed)) passed, $failed failed"
[ "$failed" -eq 0 ]
