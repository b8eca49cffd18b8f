//! What a build needs for an ONNX model, according to the real runtime.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::OnceLock;

use super::stages::needs_of;
use super::{file, forms};
use crate::catalog::Release;
use crate::error::{Error, ErrorKind};
use crate::files::{Batch, Role, Sink, WriteError};
use crate::ir::Model;
use crate::load::LoadError;
use crate::needs::{BuildTarget, Level, Needs, Platform, Serves};
use crate::runtime::{self, Converted, Form, Runtime};

/// Why one model was not converted.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Runtime(#[from] runtime::Error),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error("the side file \"{0}\" is absent, and ONNX Runtime needs the weights to convert the model")]
    AbsentWeights(String),
    #[error(
        "on this machine ONNX Runtime {release} converts it to {operator} nodes that {} cannot run; \
         convert it on the platform that you ship, with --target-platform, or at a lower --level",
        platform.map_or("the other platform", Platform::name)
    )]
    Foreign { operator: String, release: Release, platform: Option<Platform> },
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Load(error) => error.into(),
            Fault::Runtime(error) => error.into(),
            Fault::Write(error) => error.into(),
            Fault::AbsentWeights(_) | Fault::Foreign { .. } => ErrorKind::Runtime.says(fault),
        }
    }
}

/// What the runtime made of one model.
pub(crate) struct Conversion {
    pub(crate) needs: Needs,
    /// A copy of the file that was saved, if files are saved.
    pub(crate) saved: Option<Converted>,
}

/// The real runtime, as one command uses it. Threads may share it.
pub(crate) struct Converter {
    runtime: Runtime,
    /// The converted files, if they are saved.
    saved: Option<Batch>,
    /// The first failure to write. It is no fault of a model, so it ends the command.
    halted: OnceLock<Error>,
}

impl Converter {
    /// `releases` are those that the user asked for. `saved` takes the converted files, if they are kept.
    pub(crate) fn open(options: &runtime::Options, releases: &[Release], saved: Option<Batch>) -> Result<Self, Error> {
        let runtime = Runtime::open(options)?;
        let release = runtime.release();
        if !releases.is_empty() && !releases.contains(&release) {
            let asked = releases.iter().map(Release::to_string).collect::<Vec<_>>().join(", ");
            return Err(ErrorKind::InvalidOption.says(format_args!(
                "the runtime {} is release {release}, but --ort-version (ort_versions in a pipeline) asks for {asked}; \
                 ask for {release}, or give the runtime of the release that you build",
                options.library.display()
            )));
        }
        Ok(Self { runtime, saved, halted: OnceLock::new() })
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// Whether converted models are kept.
    pub(crate) fn saves(&self) -> bool {
        self.saved.is_some()
    }

    /// Converts the ONNX file at `path`, which the reports call `name`, for a build that `serves` those files.
    pub(super) fn convert(
        &self,
        path: &Path,
        name: &str,
        target: &BuildTarget,
        serves: Serves,
    ) -> Result<Conversion, Error> {
        if let Some(error) = self.halted.get() {
            return Err(error.clone());
        }
        // zooscan names the fault in a broken file more clearly than the runtime does.
        let result = file::read(path, |model| {
            let job = Job { runtime: &self.runtime, model, path, name, target };
            if serves == Serves::GivenAndConverted { job.on_loading() } else { job.as_shipped(self.saved.as_ref()) }
        })?;
        result.map_err(Error::from).inspect_err(|error| {
            if error.kind() == ErrorKind::Write {
                self.halted.get_or_init(|| error.clone());
            }
        })
    }

    /// Fails if the conversions were cut short. Call it before using any of their results.
    ///
    /// Returns the saved files, which are not in their places yet.
    pub(crate) fn finish(self) -> Result<Option<Batch>, Error> {
        self.halted.into_inner().map_or(Ok(self.saved), Err)
    }
}

/// One freshly decoded model, and the build that it is converted for.
struct Job<'j, 'a> {
    runtime: &'j Runtime,
    model: Model<'a>,
    path: &'j Path,
    name: &'j str,
    target: &'j BuildTarget,
}

impl Job<'_, '_> {
    /// For a build that loads the converted file and nothing else.
    fn as_shipped(&self, saved: Option<&Batch>) -> Result<Conversion, Fault> {
        let (needs, converted) = self.convert(Form { level: self.target.level, platform: self.target.platform })?;
        if let Some(batch) = saved {
            batch.inputs().extend(file::side_files_of(&self.model, self.path));
            let copy = |out: &mut Sink| io::copy(&mut File::open(converted.path())?, out).map(drop);
            batch.write(runtime::saved_name(self.name), Role::Optional, copy)?;
        }
        Ok(Conversion { needs, saved: saved.map(|_| converted) })
    }

    /// For a build that optimises the ONNX file itself, at any level up to the target's and on any processor.
    ///
    /// No converted file shows the nodes that constant folding ran, or what another processor would get. Those are predicted.
    fn on_loading(&self) -> Result<Conversion, Fault> {
        let predict = |target: &BuildTarget| needs_of(self.model.clone(), target);
        let mut needs = predict(&BuildTarget { level: self.target.level.min(Level::Basic), ..*self.target });
        needs = needs.and(self.target.processor_needs(predict));
        for form in forms::on_loading(&self.model, self.target, Platform::HOST) {
            match self.convert(form) {
                Ok((converted, _)) => needs = needs.and(converted),
                Err(Fault::Foreign { .. }) => needs = needs.and(predict(self.target)),
                // No build loads it at that lower level, which asks nothing of the config.
                Err(Fault::Runtime(runtime::Error::Refused(_))) if form.level < self.target.level => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Conversion { needs, saved: None })
    }

    fn convert(&self, form: Form) -> Result<(Needs, Converted), Fault> {
        let converted = self.runtime.convert(self.path, self.name, form).map_err(|error| self.explain(error))?;
        let (platform, release) = (form.platform, self.runtime.release());
        let needs = file::read(converted.path(), |model| {
            match forms::foreign_operator(&self.model, &model, platform, (Platform::HOST, release)) {
                Some(operator) => Err(Fault::Foreign { operator, release, platform }),
                None => Ok(needs_of(model, self.target).of_conversion()),
            }
        })??;
        Ok((needs, converted))
    }

    fn explain(&self, error: runtime::Error) -> Fault {
        let mut side_files = self.model.external_files.iter().map(|name| name.text());
        match (side_files.find(|name| !self.path.with_file_name(&**name).exists()), error) {
            (Some(name), runtime::Error::Refused(_)) => Fault::AbsentWeights(name.into_owned()),
            (_, error) => error.into(),
        }
    }
}
