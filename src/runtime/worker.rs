//! What a worker process does: the only code that calls ONNX Runtime.
//!
//! The settings are those of the runtime's own converter, `convert_onnx_models_to_ort.py`, in its `Fixed` style.

use std::path::Path;

use ort::environment::Environment;
use ort::logging::LogLevel;
use ort::session::Session;
use ort::session::builder::GraphOptimizationLevel;

use crate::config::{Level, Platform};

/// Why a worker refuses its job.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Load(#[from] ort::LoadDynamicError),
    #[error("ONNX Runtime refuses it: {0}")]
    Runtime(String),
}

impl<R> From<ort::Error<R>> for Error {
    fn from(error: ort::Error<R>) -> Self {
        Self::Runtime(error.to_string())
    }
}

/// The library, loaded into this process with its telemetry off.
pub(crate) struct Worker(Environment);

impl Worker {
    pub(crate) fn load(library: &Path) -> Result<Self, Error> {
        Ok(Self(ort::init_from(library)?.with_telemetry(false).build()?))
    }

    /// Writes `model`, optimised for the CPU provider, to `output` in the ORT format.
    pub(crate) fn convert(
        &self,
        model: &Path,
        output: &Path,
        level: Level,
        platform: Option<Platform>,
    ) -> Result<(), Error> {
        let keeps_int8 = if platform == Some(Platform::Arm) { "1" } else { "0" };
        let mut builder = Session::builder(&self.0)?
            .with_log_level(LogLevel::Fatal)?
            .with_intra_threads(1)?
            .with_optimization_level(runtime_level(level))?
            .with_optimized_model_path(output)?
            .with_config_entry("session.save_model_format", "ORT")?
            .with_config_entry("session.qdqisint8allowed", keeps_int8)?;
        if platform != Some(Platform::Amd64) {
            // The blocked layout suits only the processor that made it.
            builder = builder.with_disabled_optimizers("NchwcTransformer")?;
        }
        builder.commit_from_file(model)?;
        Ok(())
    }
}

fn runtime_level(level: Level) -> GraphOptimizationLevel {
    match level {
        Level::Written | Level::None => GraphOptimizationLevel::Disable,
        Level::Basic => GraphOptimizationLevel::Level1,
        Level::Extended => GraphOptimizationLevel::Level2,
        Level::All => GraphOptimizationLevel::All,
    }
}
