//! A set of operators as bits, so that looking at a node costs no hashing.

use crate::catalog::Op;

const WORD: usize = u64::BITS as usize;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::needs) struct OpSet([u64; Op::COUNT.div_ceil(WORD)]);

impl OpSet {
    pub fn insert(&mut self, op: Op) {
        self.0[op as usize / WORD] |= 1 << (op as usize % WORD);
    }

    pub fn contains(&self, op: Op) -> bool {
        self.0[op as usize / WORD] >> (op as usize % WORD) & 1 == 1
    }

    pub fn contains_any(&self, ops: &[Op]) -> bool {
        ops.iter().any(|&op| self.contains(op))
    }
}
