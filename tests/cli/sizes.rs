//! Sizes given with `--dim` and `--input-shape`.
