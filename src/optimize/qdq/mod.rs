//! The qdq passes.
