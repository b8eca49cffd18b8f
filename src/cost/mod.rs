//! Work, bytes and memory by node.
