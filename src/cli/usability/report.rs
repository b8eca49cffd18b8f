//! The answer of `zooscan usability`, which is also its JSON.

use serde::Serialize;

use crate::diagnostic::JsonWarnings;
use crate::provider::{Rules, Usability};

/// The version of the JSON that `--json` prints.
pub(super) const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
pub(super) struct Report {
    pub format_version: u32,
    pub model: String,
    pub rules: Rules,
    pub optimized: bool,
    #[serde(flatten)]
    pub warnings: JsonWarnings,
    #[serde(flatten)]
    pub usability: Usability,
}
