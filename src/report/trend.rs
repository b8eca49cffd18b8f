//! Trends over runs and runtime releases.

use super::folder::{Folder, Output, WriteError};
use crate::scan::Summary;

pub(crate) fn stage(_runs: &[Summary], _folder: &Folder) -> Result<Vec<Output>, WriteError> {
    Ok(Vec::new())
}
