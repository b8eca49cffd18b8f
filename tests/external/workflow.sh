#!/bin/sh
# The example workflow passes actionlint, which must be on PATH.
if actionlint pipelines/github-nightly.yml; then
  echo "1 passed, 0 failed"
else
  echo "0 passed, 1 failed"
  exit 1
fi
