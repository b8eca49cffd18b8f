//! What a worker process does: the only code that calls ONNX Runtime.
//!
//! The settings are those of the runtime's own converter, `convert_onnx_models_to_ort.py`, in its `Fixed` style.

use std::path::Path;

use ort::environment::Environment;
use ort::logging::LogLevel;
use ort::session::Session;
use ort::session::builder::GraphOptimizationLevel;

use crate::needs::{Level, Platform};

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

    /// The release that the loaded library says it is, such as `1.22`.
    pub(crate) fn release(library: &Path) -> String {
        ort::util::probe(library).map_or_else(|| "of an unknown release".to_owned(), |minor| format!("1.{minor}"))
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
        // The blocked layout suits only the processor that made it, and Arm's channels-last kernels only Arm.
        let unwanted = match (Platform::HOST, platform) {
            (Some(Platform::Amd64), Some(Platform::Amd64)) => None,
            (Some(Platform::Arm), None | Some(Platform::Amd64)) => Some("NchwcTransformer;NhwcTransformer"),
            _ => Some("NchwcTransformer"),
        };
        if let Some(optimizers) = unwanted {
            builder = builder.with_disabled_optimizers(optimizers)?;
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
