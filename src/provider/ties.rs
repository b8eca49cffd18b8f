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
    /// Empties [`Self::droppable`] if it says nothing.
    pub(super) fn trimmed(mut self) -> Self {
        if self.droppable.iter().fold(0, |all, bits| all | bits) == 0 {
            self.droppable.clear();
        }
        self
    }
}

/// Some nodes of one partition.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub nodes: u32,
    /// The bits of [`Ties::droppable`] that they all have.
    pub droppable: u8,
}

impl Tally {
    pub(super) const EMPTY: Self = Self { nodes: 0, droppable: u8::MAX };

    #[inline]
    pub(super) fn add(&mut self, other: Self) {
        *self = Self { nodes: self.nodes + other.nodes, droppable: self.droppable & other.droppable };
    }

    /// Why the provider gives up a partition of just these nodes, if it does.
    #[inline]
    pub(super) fn dropped(self) -> Option<Dropped> {
        let bits = match self.nodes {
            0 => 0,
            1 => self.droppable,
            _ => self.droppable & !Dropped::Alone.bit(),
        };
        Dropped::ALL.get(bits.trailing_zeros() as usize).copied()
    }

    pub(super) fn is_kept(self) -> bool {
        self.nodes > 0 && self.dropped().is_none()
    }
}
