//! What function calls have cost so far. Calls multiply their bodies, so a small file can stand for a vast graph.

use bumpalo::Bump;

use crate::load::{LoadError, MAX_INLINED_NODES};

/// Bounds the names, values and attributes that calls make, and so their memory.
const MAX_HELD_BYTES: usize = 512 * MAX_INLINED_NODES;
/// Bounds the encoding that calls go through, and so their time. It is protobuf's own limit on a model.
const MAX_DECODED_BYTES: usize = 2 << 30;

#[derive(Default)]
pub(super) struct Expansion {
    pub(super) nodes: usize,
    /// Besides the arena, which keeps its own count.
    pub(super) held_bytes: usize,
    pub(super) decoded_bytes: usize,
}

impl Expansion {
    pub(super) fn check(&self, arena: &Bump) -> Result<(), LoadError> {
        let within = self.nodes <= MAX_INLINED_NODES
            && self.held_bytes + arena.allocated_bytes() <= MAX_HELD_BYTES
            && self.decoded_bytes <= MAX_DECODED_BYTES;
        if within { Ok(()) } else { Err(LoadError::TooManyInlinedNodes) }
    }
}
