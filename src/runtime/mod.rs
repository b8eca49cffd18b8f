//! The bridge to a real ONNX Runtime, which converts ONNX models to the ORT format.
//!
//! A converted model holds exactly the nodes and types that a minimal build must serve, where everything else in
//! zooscan is a prediction. The runtime is native code that reads all the weights, and it can crash or hang on a bad
//! model. So this process never loads it: each model gets a child process with a time limit.

mod child;
mod library;
#[cfg(all(test, unix))]
mod tests;
pub(crate) mod worker;

use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use tempfile::TempDir;

use crate::config::{Level, Platform};
use crate::files::STAGED_PREFIX;

/// How long one model may take unless the user says otherwise.
pub(crate) const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(300);

/// What the user asks of the bridge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Options {
    /// The shared library, or a folder or Python environment that holds it.
    pub(crate) library: PathBuf,
    /// The folder that keeps the converted models.
    pub(crate) save_to: Option<PathBuf>,
    /// How long one model may take.
    pub(crate) time_limit: Duration,
}

/// Why the runtime cannot be used, or cannot convert one model.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot open the runtime {}: {cause}", path.display())]
    Missing { path: PathBuf, cause: io::Error },
    #[error(
        "{} holds no ONNX Runtime library; name the library file, or a Python environment with onnxruntime 1.19 or later",
        .0.display()
    )]
    NoLibrary(PathBuf),
    #[error("{} is not a usable ONNX Runtime library (1.17 or later): {cause}", library.display())]
    Unusable { library: PathBuf, cause: Box<Error> },
    #[error("cannot write to {}: {cause}", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("cannot run a process for ONNX Runtime: {0}")]
    Process(io::Error),
    /// The worker's own words.
    #[error("{0}")]
    Refused(String),
    #[error("ONNX Runtime crashed ({0})")]
    Crashed(String),
    #[error("ONNX Runtime did not finish within {} s; raise --runtime-timeout", .0.as_secs_f64())]
    TimedOut(Duration),
}

/// A runtime library that has been found and tried. Threads may share it.
#[derive(Debug)]
pub(crate) struct Runtime {
    /// The program that has the `convert-worker` command.
    program: PathBuf,
    options: Options,
}

/// A model in the ORT format. Unless it was saved, the file goes when this is dropped.
#[derive(Debug)]
pub(crate) struct Converted {
    path: PathBuf,
    _scratch: TempDir,
}

impl Converted {
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

impl Runtime {
    /// Finds and tries the library and the folder to save to, so that a mistake in either shows once and at once.
    pub(crate) fn open(options: &Options) -> Result<Self, Error> {
        Self::with_program(std::env::current_exe().map_err(Error::Process)?, options)
    }

    fn with_program(program: PathBuf, options: &Options) -> Result<Self, Error> {
        let library = library::find(&options.library)?;
        let runtime = Self { program, options: Options { library: library.clone(), ..options.clone() } };
        let scratch = runtime.scratch()?;
        // The user's limit is for models, and may be shorter than a first load of the library from a slow disk.
        child::run(&mut runtime.worker(), scratch.path(), DEFAULT_TIME_LIMIT)
            .map_err(|cause| Error::Unusable { library, cause: Box::new(cause) })?;
        Ok(runtime)
    }

    /// The library file that was found.
    pub(crate) fn library(&self) -> &Path {
        &self.options.library
    }

    /// Optimises the ONNX file `model` at `level`. When models are saved, it goes to `name`, its path within the zoo.
    pub(crate) fn convert(
        &self,
        model: &Path,
        name: &Path,
        level: Level,
        platform: Option<Platform>,
    ) -> Result<Converted, Error> {
        let scratch = self.scratch()?;
        // Without the usual extension, so that a scan of the same folder passes over a half-written file.
        let written = scratch.path().join("converted");
        let mut command = self.worker();
        command.arg(format!("--level={level}")).args(platform.map(|platform| format!("--platform={platform}")));
        child::run(command.arg("--").arg(model).arg(&written), scratch.path(), self.options.time_limit)?;

        let path = self.destination(name, scratch.path());
        let folder = path.parent().unwrap_or(scratch.path());
        fs::create_dir_all(folder).and_then(|()| fs::rename(written, &path)).map_err(unwritable(&path))?;
        Ok(Converted { path, _scratch: scratch })
    }

    fn worker(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.arg("convert-worker").arg("--library").arg(self.library());
        // The library reads this as it loads, before its telemetry can be turned off by a call.
        command.env("ORT_DISABLE_TELEMETRY", "1");
        command
    }

    /// A folder for one worker's files, on the same file system as their destination.
    fn scratch(&self) -> Result<TempDir, Error> {
        let parent = self.options.save_to.clone().unwrap_or_else(std::env::temp_dir);
        fs::create_dir_all(&parent)
            .and_then(|()| tempfile::Builder::new().prefix(STAGED_PREFIX).tempdir_in(&parent))
            .map_err(unwritable(&parent))
    }

    fn destination(&self, name: &Path, scratch: &Path) -> PathBuf {
        let Some(folder) = &self.options.save_to else { return scratch.join("converted.ort") };
        let inside: PathBuf = name.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        folder.join(inside.with_extension("ort"))
    }
}

fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Unwritable { path: path.to_owned(), cause }
}
