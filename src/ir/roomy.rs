//! A list whose copies have room to grow.

use std::ops::{Deref, DerefMut};

/// A model is copied to be edited, and the first new node would move all the others again.
pub(super) struct Roomy<T>(Vec<T>);

impl<T> Roomy<T> {
    pub(super) fn new() -> Self {
        Self(Vec::new())
    }

    /// Makes room for `more` items, and for those that rewrites usually add.
    pub(super) fn expect(&mut self, more: usize) {
        if self.0.capacity() - self.0.len() < more {
            self.0.reserve(more + more / 2);
        }
    }
}

impl<T: Copy> Clone for Roomy<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::new();
        copy.expect(self.len());
        copy.extend_from_slice(self);
        copy
    }
}

impl<T> Deref for Roomy<T> {
    type Target = Vec<T>;

    #[inline]
    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for Roomy<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}
