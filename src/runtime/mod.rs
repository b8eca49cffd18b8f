//! The bridge to a real ONNX Runtime, which converts ONNX models to the ORT format, and checks those that `fix` makes.
//!
//! A converted model holds exactly the nodes and types that a minimal build must serve, where everything else in
//! zooscan is a prediction. The runtime is native code that reads all the weights, and it can crash or hang on a bad
//! model. So this process never loads it: each model gets a child process with a time limit.

mod child;
mod compare;
mod error;
mod job;
mod library;
mod paths;
#[cfg(all(test, unix))]
mod tests;
pub(crate) mod worker;

use std::io::{Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use serde::{Deserialize, Serialize};

pub(crate) use self::error::Error;
use self::job::{Comparison, Conversion, Job, Task};
pub(crate) use self::job::{Form, Minimal, WORKER_COMMAND};
use crate::catalog::Release;
use crate::files::Scratch;

/// How long one model may take unless the user says otherwise.
pub(crate) const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(300);

/// When a saved model gets the rewrites above BASIC. The names are those of the runtime's converter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[strum(ascii_case_insensitive, parse_err_fn = no_such_style, parse_err_ty = String)]
pub(crate) enum Style {
    /// In the conversion, which leaves fused nodes that only the CPU runs.
    #[default]
    Fixed,
    /// On the device, for the nodes that no provider takes.
    Runtime,
}

impl Style {
    pub(crate) fn is_fixed(&self) -> bool {
        *self == Self::Fixed
    }
}

fn no_such_style(typed: &str) -> String {
    format!("there is no optimization style `{typed}`; give Fixed or Runtime")
}

/// What the user asks of the bridge.
#[derive(Clone, Debug)]
pub(crate) struct Options {
    /// The shared library, or a folder or Python environment that holds it.
    pub(crate) library: PathBuf,
    /// The folder that keeps the converted models.
    pub(crate) save_to: Option<PathBuf>,
    /// Their style. `None` leaves the providers that are named their nodes.
    pub(crate) style: Option<Style>,
    /// How long one model may take.
    pub(crate) time_limit: Duration,
}

/// A runtime library that has been found and tried. Threads may share it.
#[derive(Debug)]
pub(crate) struct Runtime {
    library: PathBuf,
    time_limit: Duration,
    /// What workers are started from.
    program: PathBuf,
    release: Release,
}

/// A model in the ORT format. The file goes when this is dropped.
#[derive(Debug)]
pub(crate) struct Converted {
    path: PathBuf,
    _scratch: Scratch,
}

impl Converted {
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

impl Runtime {
    /// Finds and tries the library, so that a mistake shows once and at once.
    pub(crate) fn open(options: &Options) -> Result<Self, Error> {
        // Where the system does not tell this program's path, the name that it was started by may still find it.
        Self::with_workers_from(
            env::current_exe().unwrap_or_else(|_| env::args_os().next().unwrap_or_default().into()),
            options,
        )
    }

    fn with_workers_from(program: PathBuf, options: &Options) -> Result<Self, Error> {
        let library = library::find(&options.library)?;
        let scratch = scratch()?;
        let job = Job { library: &library, task: Task::Probe };
        // The user's limit is for models, and may be shorter than a first load of the library from a slow disk.
        let answer = child::run(&mut job.command(&program), scratch.path(), DEFAULT_TIME_LIMIT);
        check_room(&scratch.path().join("room"), &answer)?;
        let version = answer.map_err(|cause| Error::Unusable { library: library.clone(), cause: Box::new(cause) })?;
        // The library may have printed something of its own before the answer.
        let version = version.lines().last().unwrap_or_default().to_owned();
        let release = version.parse().map_err(|_| Error::UnknownRelease { library: library.clone(), version })?;
        Ok(Self { library, time_limit: options.time_limit, program, release })
    }

    /// The library file that was found.
    pub(crate) fn library(&self) -> &Path {
        &self.library
    }

    /// The release that the library says it is.
    pub(crate) fn release(&self) -> Release {
        self.release
    }

    /// The largest difference between the outputs of two ONNX files on seeded inputs. It is an error if an output moves
    /// by more than `tolerance` times its largest element.
    pub(crate) fn compare(&self, source: &Path, fixed: &Path, tolerance: f64) -> Result<f64, Error> {
        let job = Job { library: self.library(), task: Task::Compare(Comparison { source, fixed, tolerance }) };
        let answer = child::run(&mut job.command(&self.program), scratch()?.path(), self.time_limit)?;
        answer.lines().last().and_then(|line| line.parse().ok()).ok_or(Error::Crashed(answer))
    }

    /// Optimises the ONNX file `model`. An error calls it `name`, its path within the zoo.
    pub(crate) fn convert(&self, model: &Path, name: &str, form: Form) -> Result<Converted, Error> {
        let scratch = scratch()?;
        // Without the usual extension, so that a scan of the same folder passes over a half-written file.
        let path = scratch.path().join("converted");
        let job = Job { library: self.library(), task: Task::Convert(Conversion { model, output: &path, form }) };
        let answer = child::run(&mut job.command(&self.program), scratch.path(), self.time_limit);
        check_room(&path, &answer)?;
        let relative = |words: &str| {
            let words = words.replace(&*path.to_string_lossy(), &saved_name(name).to_string_lossy());
            paths::relative(&words, model, name)
        };
        match answer {
            Ok(_) => Ok(Converted { path, _scratch: scratch }),
            Err(Error::Refused(words)) => Err(Error::Refused(relative(&words))),
            Err(Error::Crashed(words)) => Err(Error::Crashed(relative(&words))),
            Err(other) => Err(other),
        }
    }
}

/// Where the model `name` goes within the folder of saved models.
pub(crate) fn saved_name(name: &str) -> PathBuf {
    let inside: PathBuf = Path::new(name).components().filter(|part| matches!(part, Component::Normal(_))).collect();
    inside.with_extension("ort")
}

fn scratch() -> Result<Scratch, Error> {
    let parent = env::temp_dir();
    Scratch::within(&parent).map_err(unwritable(&parent))
}

/// Fails if a worker's `output` cannot grow. The runtime does not say why a write failed, and may not notice that it did.
fn check_room(output: &Path, answer: &Result<String, Error>) -> Result<(), Error> {
    // The worker met a limit on the size of files, which would stop this process too.
    if matches!(answer, Err(Error::Unwritable { .. })) {
        return Ok(());
    }
    let grow = || {
        let mut file = fs::File::options().write(true).create(true).truncate(false).open(output)?;
        let length = file.seek(io::SeekFrom::End(0))?;
        file.write_all(&[0]).and_then(|()| file.set_len(length))
    };
    grow().map_err(unwritable(&env::temp_dir()))
}

fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Unwritable { path: path.to_owned(), cause }
}
