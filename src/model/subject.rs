//! A file as a scan hands it over.

use std::path::Path;

use crate::ir::Sizes;
use crate::source::Location;

#[derive(Clone, Copy)]
pub(crate) struct Subject<'s> {
    pub(crate) location: &'s Location,
    /// What the reports call it.
    pub(crate) name: &'s str,
    /// The sizes that its verdicts are for.
    pub(crate) sizes: &'s Sizes,
}

impl<'s> Subject<'s> {
    /// For the real runtime, which a scan gives no file that is elsewhere.
    pub(super) fn path(&self) -> &'s Path {
        self.location.path().expect("a model to convert is a file on a disk")
    }
}
