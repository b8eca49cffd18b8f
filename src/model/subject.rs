//! A file as a scan hands it over.

use std::path::Path;

use crate::ir::Sizes;

#[derive(Clone, Copy)]
pub(crate) struct Subject<'s> {
    pub(crate) path: &'s Path,
    /// What the reports call it.
    pub(crate) name: &'s str,
    /// The sizes that its verdicts are for.
    pub(crate) sizes: &'s Sizes,
}
