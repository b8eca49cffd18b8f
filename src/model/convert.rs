//! What a build needs for an ONNX model, according to the real runtime.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::forms;
use crate::catalog::Release;
use crate::config::{self, Level, Needs, Platform, Serves, Target};
use crate::ir::{Format, Model};
use crate::load::{self, LoadError};
use crate::runtime::{self, Converted, Form, Runtime};

/// Why a command cannot convert its models at all.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SetupError {
    #[error(transparent)]
    Runtime(#[from] runtime::Error),
    #[error("{first} and {second} would both be saved as {}; rename or exclude one of them", saved.display())]
    OneDestination { first: String, second: String, saved: PathBuf },
    #[error(
        "the runtime {} is release {release}, but --ort-version (ort_versions in a pipeline) asks for {asked}; \
         ask for {release}, or give the runtime of the release that you build",
        library.display()
    )]
    OtherRelease { library: PathBuf, release: Release, asked: String },
    #[error("{0}")]
    Halted(String),
}

/// Why one model was not converted.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Runtime(#[from] runtime::Error),
    #[error("the side file \"{0}\" is absent, and ONNX Runtime needs the weights to convert the model")]
    AbsentWeights(String),
    #[error(
        "on this machine ONNX Runtime {release} converts it to {operator} nodes that {} cannot run; \
         convert it on the platform that you ship, with --target-platform, or at a lower --level",
        platform.map_or("the other platform", Platform::name)
    )]
    Foreign { operator: String, release: Release, platform: Option<Platform> },
    #[error("it was not converted, because a file could not be written")]
    Halted,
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
    /// The first failure to write. It is no fault of a model, so it ends the command.
    halted: OnceLock<String>,
}

impl Converter {
    /// `models` are the paths and names of all that may be converted. `releases` are those that the user asked for.
    pub(crate) fn open<'m>(
        options: &runtime::Options,
        releases: &[Release],
        models: impl Iterator<Item = (&'m Path, &'m str)>,
    ) -> Result<Self, SetupError> {
        if options.save_to.is_some() {
            check_destinations(models)?;
        }
        let runtime = Runtime::open(options)?;
        let release = runtime.release();
        if !releases.is_empty() && !releases.contains(&release) {
            let asked = releases.iter().map(Release::to_string).collect::<Vec<_>>().join(", ");
            return Err(SetupError::OtherRelease { library: options.library.clone(), release, asked });
        }
        Ok(Self { runtime, halted: OnceLock::new() })
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// Which files the needs are for.
    pub(crate) fn serves(&self, target: &Target) -> Serves {
        Serves::under_runtime(self.runtime.saves(), target.types)
    }

    /// Converts the ONNX file at `path`, which the reports call `name`.
    pub(crate) fn convert(&self, path: &Path, name: &str, target: &Target) -> Result<Conversion, Error> {
        if self.halted.get().is_some() {
            return Err(Error::Halted);
        }
        // zooscan names the fault in a broken file more clearly than the runtime does.
        let result = super::read(path, |model| {
            let job = Job { runtime: &self.runtime, model, path, name, target };
            if self.serves(target) == Serves::GivenAndConverted { job.on_loading() } else { job.as_shipped() }
        })?;
        if let Err(Error::Runtime(error @ runtime::Error::Unwritable { .. })) = &result {
            self.halted.get_or_init(|| error.to_string());
        }
        result
    }

    /// Fails if the conversions were cut short. Call it before using any of their results.
    pub(crate) fn finish(&self) -> Result<(), SetupError> {
        self.halted.get().map_or(Ok(()), |cause| Err(SetupError::Halted(cause.clone())))
    }
}

fn check_destinations<'m>(models: impl Iterator<Item = (&'m Path, &'m str)>) -> Result<(), SetupError> {
    let mut taken = BTreeMap::new();
    for (_, name) in models.filter(|(path, _)| load::open(path).is_ok_and(|file| file.format() == Format::Onnx)) {
        let saved = runtime::saved_name(name);
        if let Some(first) = taken.insert(saved.clone(), name) {
            return Err(SetupError::OneDestination { first: first.to_owned(), second: name.to_owned(), saved });
        }
    }
    Ok(())
}

/// One freshly decoded model, and the build that it is converted for.
struct Job<'j, 'a> {
    runtime: &'j Runtime,
    model: Model<'a>,
    path: &'j Path,
    name: &'j str,
    target: &'j Target,
}

impl Job<'_, '_> {
    /// For a build that loads the converted file and nothing else.
    fn as_shipped(&self) -> Result<Conversion, Error> {
        let (needs, converted) = self.convert(Form { level: self.target.level, platform: self.target.platform })?;
        self.runtime.save(&converted, self.name)?;
        Ok(Conversion { needs, saved: self.runtime.saves().then_some(converted) })
    }

    /// For a build that optimises the ONNX file itself, at any level up to the target's and on any processor.
    ///
    /// No converted file shows the nodes that constant folding ran, or what another processor would get. Those are predicted.
    fn on_loading(&self) -> Result<Conversion, Error> {
        let predict = |target: &Target| config::needs_of(self.model.clone(), target);
        let mut needs = predict(&Target { level: self.target.level.min(Level::Basic), ..*self.target });
        needs = needs.and(self.target.processor_needs(predict));
        for form in forms::on_loading(&self.model, self.target, Platform::HOST) {
            match self.convert(form) {
                Ok((converted, _)) => needs = needs.and(converted),
                Err(Error::Foreign { .. }) => needs = needs.and(predict(self.target)),
                // No build loads it at that lower level, which asks nothing of the config.
                Err(Error::Runtime(runtime::Error::Refused(_))) if form.level < self.target.level => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Conversion { needs, saved: None })
    }

    fn convert(&self, form: Form) -> Result<(Needs, Converted), Error> {
        let converted = self.runtime.convert(self.path, self.name, form).map_err(|error| self.explain(error))?;
        let (platform, release) = (form.platform, self.runtime.release());
        let needs = super::read(converted.path(), |model| {
            match forms::foreign_operator(&self.model, &model, platform, (Platform::HOST, release)) {
                Some(operator) => Err(Error::Foreign { operator, release, platform }),
                None => Ok(config::needs_of(model, self.target).of_conversion()),
            }
        })??;
        Ok((needs, converted))
    }

    fn explain(&self, error: runtime::Error) -> Error {
        let mut side_files = self.model.external_files.iter().map(|name| name.text());
        match (side_files.find(|name| !self.path.with_file_name(&**name).exists()), error) {
            (Some(name), runtime::Error::Refused(_)) => Error::AbsentWeights(name.into_owned()),
            (_, error) => error.into(),
        }
    }
}
