//! What function calls have cost so far. Calls multiply their bodies, so a small file can stand for a vast graph.

use bumpalo::Bump;

use crate::load::{LoadError, MAX_INLINED_NODES};

/// Enough for a tree of calls that ends in [`MAX_INLINED_NODES`] functions of one node.
const MAX_CALLS: usize = 2 * MAX_INLINED_NODES;
/// Bounds the names, values and attributes that calls make, and so their memory.
const MAX_HELD_MB: usize = 512;
/// Bounds the encoding that calls go through, and so their time. It is protobuf's own limit on a model.
const MAX_DECODED_GB: usize = 2;

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    /// Those that remain once every call has given way to its body.
    pub(super) nodes: usize,
    pub(super) calls: usize,
}

#[derive(Default)]
pub(super) struct Expansion {
    pub(super) size: Size,
    /// Besides the arena, which keeps its own count.
    pub(super) held_bytes: usize,
    pub(super) decoded_bytes: usize,
}

impl Size {
    pub(super) fn check(self) -> Result<(), LoadError> {
        within(self.nodes, MAX_INLINED_NODES, "nodes")?;
        within(self.calls, MAX_CALLS, "calls")
    }
}

impl Expansion {
    pub(super) fn check(&self, arena: &Bump) -> Result<(), LoadError> {
        self.size.check()?;
        let held_bytes = self.held_bytes + arena.allocated_bytes();
        within(held_bytes.div_ceil(1_000_000), MAX_HELD_MB, "MB of names, values and attributes")?;
        within(self.decoded_bytes.div_ceil(1 << 30), MAX_DECODED_GB, "GB of encoding")
    }
}

fn within(amount: usize, limit: usize, unit: &'static str) -> Result<(), LoadError> {
    if amount <= limit { Ok(()) } else { Err(LoadError::ExpandsTooFar { limit, unit }) }
}
