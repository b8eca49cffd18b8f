//! Finds a model's obstacles, for all releases at once, by watching it go through the stages of loading.

use super::Loading;
use crate::catalog::{Level, Platform};
use crate::ir::Model;

/// Is shown a model after each of its stages.
pub(crate) struct LoadCheck {
    found: Loading,
}

impl LoadCheck {
    /// For the CPU provider at `level`. Without a platform, a model must load on both.
    pub(crate) fn new(_level: Level, _platform: Option<Platform>) -> Self {
        Self { found: Loading::default() }
    }

    /// Takes the model right after decoding. A file in the ORT format may be shown no further.
    pub(crate) fn written(&mut self, _model: &Model) {}

    /// Takes the model once its functions are inlined and its types inferred.
    pub(crate) fn prepared(&mut self, _model: &Model) {}

    /// Takes the model after the BASIC rewrites, if the level has them.
    pub(crate) fn optimized(&mut self, _model: &Model) {}

    pub(crate) fn finish(self) -> Loading {
        self.found
    }
}
