//! The `--runtime` flags, shared by the commands that can ask a real ONNX Runtime.

use std::path::PathBuf;
use std::time::Duration;

use crate::runtime::{DEFAULT_TIME_LIMIT, Options, Style};

/// Flags of the commands that can ask a real ONNX Runtime.
#[derive(clap::Args)]
pub(super) struct RuntimeArgs {
    /// Convert each ONNX model with this ONNX Runtime, which also sets the release: its shared library, or a
    /// Python environment that holds the onnxruntime wheel
    #[arg(long, value_name = "PATH")]
    runtime: Option<PathBuf>,
    /// Keep the converted models in this folder; the config and the verdicts are then for those files
    #[arg(long, value_name = "DIR", requires = "runtime")]
    save_ort: Option<PathBuf>,
    /// Fixed fuses nodes in the saved models; Runtime leaves that to the device, so that providers can take them
    /// [default: Runtime if a --provider is named, else Fixed]
    #[arg(long, visible_alias = "optimization_style", value_name = "Fixed|Runtime", requires = "save_ort")]
    optimization_style: Option<Style>,
    /// Give up on a model that the runtime has not converted in this time
    #[arg(long, value_name = "SECONDS", requires = "runtime", default_value_t = DEFAULT_TIME_LIMIT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    runtime_timeout: u64,
}

impl RuntimeArgs {
    /// `None` without `--runtime`.
    pub(super) fn options(&self) -> Option<Options> {
        Some(Options {
            library: self.runtime.clone()?,
            save_to: self.save_ort.clone(),
            style: self.optimization_style,
            time_limit: Duration::from_secs(self.runtime_timeout),
        })
    }
}
