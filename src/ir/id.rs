//! The ids of graphs, nodes and values.

use std::num::NonZeroU32;

macro_rules! ids {
    ($($id:ident)*) => {$(
        /// An index into one of a model's arenas, stored plus one so that an `Option` of it takes no more room.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $id(NonZeroU32);

        impl $id {
            pub(crate) const fn at(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            pub(crate) const fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    )*};
}

ids!(GraphId NodeId ValueId);

impl GraphId {
    pub(crate) const MAIN: Self = Self::at(0);
}
