//! Logic over answers that may be unknown.

use crate::ir::Dim;

/// Whether two sizes are equal, if that is known.
pub(super) fn equal(a: Dim, b: Dim) -> Option<bool> {
    if a.same_as(b) { Some(true) } else { Some(a.known()? == b.known()?) }
}

/// False if any is, even where others are unknown.
pub(super) fn all(findings: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut certain = true;
    for finding in findings {
        if finding == Some(false) {
            return finding;
        }
        certain &= finding.is_some();
    }
    certain.then_some(true)
}
