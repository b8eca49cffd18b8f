#!/usr/bin/env bash
# The wheel installs with pip, and outside the checkout its command and its Python package work. The crate's
# archive and the sdist hold all that a build reads.
set -euo pipefail
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The wheel's own profile takes minutes, so it builds only one small dependency here, which shows that it is valid.
profile=$(python -c 'import tomllib; print(tomllib.load(open("pyproject.toml", "rb"))["tool"]["maturin"]["profile"])')
cargo build --quiet --locked --profile "$profile" --package rustc-hash

maturin build --quiet --profile release --locked --out "$scratch/wheels"
python -m venv --without-pip "$scratch/venv"
pip --python "$scratch/venv" install --quiet --disable-pip-version-check --no-index "$scratch"/wheels/zooscan-*.whl
cp -r tests/zoo "$scratch/models"
(cd "$scratch" && venv/bin/zooscan scan models --out report >/dev/null)
grep -q 'FusedConv' "$scratch/report/required_operators.config"
grep -q 'vision/mobilenet_v2.onnx' "$scratch/report/index.html"
# The package needs nothing else; the test borrows pandas.
"$scratch/venv/bin/python" -I -c 'import zooscan; assert zooscan.binary().is_file()'
libraries=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
(cd "$scratch" && PYTHONPATH=$libraries venv/bin/python "$root/tests/external/support/package_use.py" "$root/docs/python.md")

cargo package --quiet --locked --allow-dirty --no-verify --target-dir "$scratch"
maturin sdist --out "$scratch/package"
for archive in "$scratch"/package/zooscan-*.crate "$scratch"/package/zooscan-*.tar.gz; do
    unpacked=$(mktemp -d -p "$scratch")
    # With new times, so that cargo does not take the files for those of an earlier build.
    tar -xf "$archive" -C "$unpacked" --strip-components=1 --touch
    cargo check --quiet --locked --manifest-path "$unpacked/Cargo.toml" --target-dir "$root/target"
done

echo "5 passed, 0 failed"
