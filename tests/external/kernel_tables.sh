#!/bin/sh
# The committed kernel tables are what the published wheels give. Downloads two wheels for each release, once.
if python -B tools/generate_kernels.py --check; then
    echo "1 passed, 0 failed"
else
    echo "0 passed, 1 failed"
    exit 1
fi
