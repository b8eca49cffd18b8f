//! The release of the runtime that a model is taken through the stages for.
//!
//! Most releases treat a given model alike. So each decision that depends on the release goes through
//! [`Model::is_loaded_by`], which notes the releases that would decide otherwise. Only those need a trip of their own.

use std::cell::Cell;

use super::{GraphId, Model};
use crate::catalog::{Release, Releases};

impl Model<'_> {
    /// Chooses the release for a freshly decoded model. Until then it is the newest.
    pub(crate) fn load_with(&mut self, release: Release) {
        self.release = (release, self.arena.alloc(Cell::new(Releases::ALL)));
        if self.other_reading.as_ref().is_some_and(|&(releases, _)| self.is_loaded_by(releases))
            && let Some((releases, mut other)) = self.other_reading.take()
        {
            // The inputs may have been given sizes.
            for (&given, input) in self[GraphId::MAIN].inputs.iter().zip(other[GraphId::MAIN].inputs.clone()) {
                other.set_type(input, self[given].ty);
            }
            other.release = self.release;
            other.remarks.side_file_bytes.clone_from(&self.remarks.side_file_bytes);
            std::mem::swap(self, &mut other);
            self.other_reading = Some((!releases, other));
        }
    }

    /// The chosen release. A decision about the graph must use [`Self::is_loaded_by`] instead.
    pub(crate) fn release(&self) -> Release {
        self.release.0
    }

    /// Whether the chosen release is one of these. Ask last, once the answer is known to matter.
    pub(crate) fn is_loaded_by(&self, releases: Releases) -> bool {
        let (release, alike) = self.release;
        let is_among = releases.contains(release);
        alike.set(if is_among { alike.get() & releases } else { alike.get() - releases });
        is_among
    }

    /// The releases that would have given this model, and each copy of it, the same graph.
    pub(crate) fn releases_alike(&self) -> Releases {
        self.release.1.get()
    }
}
