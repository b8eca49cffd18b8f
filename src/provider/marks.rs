//! A quick way to see that a whole class of nodes meets a condition, as most classes meet most conditions.
//!
//! A class has a *mark* for each state that one of its operands lacks, and for each type, rank and size that one has. A
//! condition lists the marks that put it in doubt. It is evaluated only for a class that has one of them.

/// The first words are for operands: input 0, input 1, the other inputs, and the outputs.
pub(super) const OTHER_INPUTS: usize = 2;
pub(super) const OUTPUTS: usize = 3;
/// Bit N of this word stands for a tensor of up to 2^N bytes.
pub(super) const BYTES: usize = 4;
pub(super) const UNKNOWN_BYTES: u64 = 1;
pub(super) const NODE: usize = 5;

/// In a word for operands, these follow the bits of the states. The type numbered 0 is one that is not known.
pub(super) const TYPES: Scale = Scale { first: 16, count: 32 };
pub(super) const RANKS: Scale = Scale { first: 48, count: 16 };

/// In the word for the node. Every class has the first mark.
pub(super) const ANY: u64 = 1;
pub(super) const FLOAT: u64 = 2;
pub(super) const QUANTISED: u64 = 4;
pub(super) const OPSETS: Scale = Scale { first: 4, count: 30 };
pub(super) const MODEL_OPSETS: Scale = Scale { first: 34, count: 30 };

/// One bit for each number from 0. The last stands for all higher ones too.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    first: u32,
    count: u32,
}

impl Scale {
    pub(super) fn bit(self, number: u32) -> u64 {
        1 << (self.first + number.min(self.count - 1))
    }

    /// The bits of the numbers that pass a test, and the last bit in any case.
    pub(super) fn bits_where(self, passes: &dyn Fn(u32) -> bool) -> u64 {
        (0..self.count)
            .filter(|&number| passes(number))
            .fold(self.bit(u32::MAX), |bits, number| bits | self.bit(number))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Marks(pub [u64; 6]);

impl Marks {
    pub(super) fn in_word(word: usize, bits: u64) -> Self {
        Self(std::array::from_fn(|index| if index == word { bits } else { 0 }))
    }

    #[inline]
    pub(super) fn overlap(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).fold(0, |common, (own, other)| common | own & other) != 0
    }

    /// For a caller to whom a size that is not known is as good as one that fits.
    pub(super) fn without_unknown_bytes(mut self) -> Self {
        self.0[BYTES] &= !UNKNOWN_BYTES;
        self
    }
}
