//! Providers that take a node and then fail.
