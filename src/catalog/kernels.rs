//! CPU kernels per runtime release.
