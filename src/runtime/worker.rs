//! What a worker process does. It and `compare` are the only code that calls ONNX Runtime.
//!
//! The settings are those of the runtime's own converter, `convert_onnx_models_to_ort.py`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::exit;

use ort::environment::Environment;
use ort::logging::LogLevel;
use ort::session::Session;
use ort::session::builder::GraphOptimizationLevel;

use super::compare::compare;
use super::job::{Conversion, Job, REFUSED, Task};
use crate::needs::{Level, Platform};

/// The exit status of a worker that has no job, or no one to answer.
const ABANDONED: i32 = 2;

/// Why a worker refuses its job.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Load(#[from] ort::LoadDynamicError),
    #[error("ONNX Runtime refuses it: {0}")]
    Runtime(String),
    #[error("{0}")]
    Comparison(String),
}

impl<R> From<ort::Error<R>> for Error {
    fn from(error: ort::Error<R>) -> Self {
        Self::Runtime(error.to_string())
    }
}

/// Does the job that `arguments` describe, prints the answer, and ends the process.
pub(crate) fn main(arguments: &[OsString]) -> ! {
    let Some(job) = Job::parse(arguments) else {
        let _ = writeln!(io::stderr(), "a conversion worker takes only the arguments that zooscan gives it");
        exit(ABANDONED)
    };
    std::thread::spawn(exit_with_parent);
    let (answer, status) = match work(&job) {
        Ok(answer) => (answer, 0),
        Err(refusal) => (refusal.to_string(), REFUSED),
    };
    let printed = io::stdout().write_all(answer.as_bytes()).and_then(|()| io::stdout().flush());
    exit(if printed.is_ok() { status } else { ABANDONED })
}

/// The parent holds standard input open for as long as it wants an answer.
fn exit_with_parent() {
    // A failed read means the same as the end of the input.
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    exit(ABANDONED);
}

/// The answer is empty for a conversion, a difference for a comparison, and for a probe a release such as `1.22`.
fn work(job: &Job) -> Result<String, Error> {
    let environment = ort::init_from(job.library)?.with_telemetry(false).build()?;
    Ok(match &job.task {
        Task::Compare(comparison) => compare(&environment, comparison).map_err(Error::Comparison)?.to_string(),
        Task::Convert(conversion) => convert(&environment, conversion).map(|()| String::new())?,
        Task::Probe => ort::util::probe(job.library)
            .map_or_else(|| "of an unknown release".to_owned(), |minor| format!("1.{minor}")),
    })
}

/// Writes the model, optimised for the CPU provider, in the ORT format.
fn convert(environment: &Environment, &Conversion { model, output, form }: &Conversion) -> Result<(), Error> {
    let keeps_int8 = if form.platform == Some(Platform::Arm) { "1" } else { "0" };
    let mut builder = Session::builder(environment)?
        .with_log_level(LogLevel::Fatal)?
        .with_intra_threads(1)?
        .with_optimization_level(runtime_level(form.level))?
        .with_optimized_model_path(output)?
        .with_config_entry("session.save_model_format", "ORT")?
        .with_config_entry("session.qdqisint8allowed", keeps_int8)?;
    if let Some(minimal) = form.minimal {
        builder = builder.with_config_entry("optimization.minimal_build_optimizations", minimal.to_string())?;
    }
    // The blocked layout suits only the processor that made it, and Arm's channels-last kernels only Arm.
    let unwanted = match (Platform::HOST, form.platform) {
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

fn runtime_level(level: Level) -> GraphOptimizationLevel {
    match level {
        Level::Written | Level::None => GraphOptimizationLevel::Disable,
        Level::Basic => GraphOptimizationLevel::Level1,
        Level::Extended => GraphOptimizationLevel::Level2,
        Level::All => GraphOptimizationLevel::All,
    }
}
