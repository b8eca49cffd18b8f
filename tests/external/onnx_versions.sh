#!/usr/bin/env bash
# The audit's table of operator versions is the one that the installed onnx package gives.
set -euo pipefail

python tools/generate_onnx_versions.py --check
echo "1 passed, 0 failed"
