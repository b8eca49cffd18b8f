#!/usr/bin/env bash
# The wheel installs with pip, and its zooscan scans a zoo outside the checkout. The crate's archive holds all that a build reads.
set -euo pipefail
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

maturin build --quiet --release --locked --out "$scratch/wheels"
python -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet --disable-pip-version-check --no-index "$scratch"/wheels/zooscan-*.whl
cp -r tests/zoo "$scratch/models"
(cd "$scratch" && venv/bin/zooscan scan models --out report >/dev/null)
grep -q 'FusedConv' "$scratch/report/required_operators.config"
grep -q 'vision/mobilenet_v2.onnx' "$scratch/report/index.html"

cargo package --quiet --locked --allow-dirty --no-verify
tar -xf target/package/zooscan-*.crate -C "$scratch"
cargo check --quiet --locked --manifest-path "$scratch"/zooscan-*/Cargo.toml --target-dir "$root/target"

echo "2 passed, 0 failed"
