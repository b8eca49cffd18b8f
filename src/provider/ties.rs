//! The partitions that a provider gives up, and the nodes that go with others.

/// Why a provider gives a whole partition back to the CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Dropped {
    /// Its only node is one of the profile's `never_alone`.
    Alone,
    /// All its nodes are among the profile's `trivial`.
    Trivial,
    /// All its inputs are constant.
    Constant,
}

impl Dropped {
    pub(super) const ALL: [Self; 3] = [Self::Alone, Self::Trivial, Self::Constant];

    pub(super) fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// What bears on partitions besides which nodes are supported. Nodes are given by their positions.
#[derive(Default)]
pub(super) struct Ties {
    /// By position: the [bits](Dropped::bit) of the kinds of dropped partition that the node may be part of. It is empty
    /// if no node has any.
    pub droppable: Vec<u8>,
    /// Each DequantizeLinear of a quantised unit, with the operator whose partition it joins.
    pub dequantisers: Vec<(u32, u32)>,
}

impl Ties {
    /// A node's bits of [`Self::droppable`]. What the CPU computes from constants is no constant, so it matters whether
    /// the node `is_fed` from outside its partition.
    #[inline]
    pub(super) fn droppable_as(&self, position: usize, is_fed: impl FnOnce() -> bool) -> u8 {
        let (bits, constant) = (self.droppable[position], Dropped::Constant.bit());
        if bits & constant != 0 && is_fed() { bits & !constant } else { bits }
    }

    /// Empties [`Self::droppable`] if it says nothing.
    pub(super) fn trimmed(mut self) -> Self {
        if self.droppable.iter().fold(0, |all, bits| all | bits) == 0 {
            self.droppable.clear();
        }
        self
    }
}

/// Whether the provider gives up a partition, going by the nodes that were added so far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Fate(u8);

impl Fate {
    pub(super) const NO_NODES: Self = Self(1 << Dropped::ALL.len());
    pub(super) const KEPT: Self = Self(0);

    /// Adds a node with these bits of [`Ties::droppable`]. The bits that all nodes have are left.
    #[inline]
    pub(super) fn add(&mut self, droppable: u8) {
        self.0 = if *self == Self::NO_NODES { droppable } else { self.0 & droppable & !Dropped::Alone.bit() };
    }

    #[inline]
    pub(super) fn is_dropped(self) -> bool {
        self.0 & !Self::NO_NODES.0 != 0
    }

    #[inline]
    pub(super) fn dropped(self) -> Option<Dropped> {
        Dropped::ALL.get(self.0.trailing_zeros() as usize).copied()
    }
}
