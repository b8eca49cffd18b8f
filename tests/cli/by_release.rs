//! The graph and the kernels of each release.
