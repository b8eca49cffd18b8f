//! What a build needs for an ONNX model, according to the real runtime.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::conversions::{Answers, Conversions, Fault};
use super::saved::{SavedFile, SavedModels, bound_sizes};
use super::settings::Settings;
use super::stages::needs_of;
use super::subject::Subject;
use super::{file, forms};
use crate::catalog::Release;
use crate::error::{Error, ErrorKind};
use crate::files::Batch;
use crate::ir::{Format, Model};
use crate::load::LoadError;
use crate::needs::{BuildTarget, Level, Needs, Platform, Serves};
use crate::runtime::{self, Converted, Form, Minimal, Runtime, Style};

/// What the runtime made of one model.
pub(crate) struct Conversion {
    pub(crate) needs: Needs,
    /// The file that is saved, if files are saved.
    pub(crate) saved: Option<SavedFile>,
}

/// The real runtime, as one command uses it. Threads may share it.
pub(crate) struct Converter {
    runtime: Runtime,
    saved: Option<SavedModels>,
    /// Set where other scans of the same command convert the same models.
    shared: Option<Arc<Conversions>>,
    /// The first failure to write. It is no fault of a model, so it ends the command.
    halted: OnceLock<Error>,
}

impl Converter {
    /// `releases` are those that the user asked for. `saved` takes the converted files, if they are kept.
    pub(crate) fn open(
        options: &runtime::Options,
        releases: &[Release],
        saved: Option<SavedModels>,
    ) -> Result<Self, Error> {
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
        let saved = saved.map(|saved| saved.made_by(runtime.library())).transpose()?;
        Ok(Self { runtime, saved, shared: None, halted: OnceLock::new() })
    }

    /// Takes the conversions that are not saved from `shared`, and adds its own.
    pub(crate) fn sharing(self, shared: Option<Arc<Conversions>>) -> Self {
        Self { shared, ..self }
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// Whether converted models are kept.
    pub(crate) fn saves(&self) -> bool {
        self.saved.is_some()
    }

    /// Whether nothing is saved of the model, or an earlier run's file is current. That file then stays.
    pub(super) fn keeps_saved(&self, subject: Subject, settings: &Settings) -> bool {
        let Some(saved) = &self.saved else { return true };
        let is_kept = |model: Model| {
            let source = || saved.source(&model, subject, settings).ok();
            model.format == Format::Ort || source().is_some_and(|source| saved.keep(subject.name, &source).is_some())
        };
        file::read(subject.location, is_kept).unwrap_or(false)
    }

    /// Converts an ONNX file, for the build that `settings` describe.
    pub(super) fn convert(&self, subject: Subject, settings: &Settings) -> Result<Conversion, Error> {
        if let Some(error) = self.halted.get() {
            return Err(error.clone());
        }
        // zooscan names the fault in a broken file more clearly than the runtime does.
        let result = file::read(subject.location, |model| {
            let (runtime, shared) = (&self.runtime, self.shared.as_deref());
            let job = Job { runtime, shared, model, subject, target: &settings.needs_target() };
            match (&self.saved, settings.serves()) {
                (Some(saved), _) => job.save(saved, settings),
                (None, Serves::GivenAndConverted) => job.on_loading(),
                (None, _) => job.needs_in(job.shipped_form()).map(|needs| Conversion { needs, saved: None }),
            }
        })?;
        result.map_err(|(Fault::Refused(error) | Fault::Foreign(error) | Fault::Other(error))| {
            if error.kind() == ErrorKind::Write {
                self.halted.get_or_init(|| error.clone());
            }
            error
        })
    }

    /// Fails if the conversions were cut short. Call it before using any of their results.
    ///
    /// Returns the saved files, which are not in their places yet.
    pub(crate) fn finish(self) -> Result<Option<Batch>, Error> {
        self.halted.into_inner().map_or(Ok(self.saved.map(SavedModels::into_batch)), Err)
    }
}

/// One freshly decoded model, and the build that it is converted for.
struct Job<'j, 'a> {
    runtime: &'j Runtime,
    shared: Option<&'j Conversions>,
    model: Model<'a>,
    subject: Subject<'j>,
    target: &'j BuildTarget,
}

impl Job<'_, '_> {
    /// Converts the model into `saved`, unless its file there is current.
    fn save(&self, saved: &SavedModels, settings: &Settings) -> Result<Conversion, Fault> {
        let (path, Subject { name, sizes, .. }) = (self.subject.path(), self.subject);
        let source = saved.source(&self.model, self.subject, settings);
        if let Some((needs, file)) = source.as_ref().ok().and_then(|source| saved.keep(name, source)) {
            return Ok(Conversion { needs, saved: Some(file) });
        }
        let sizes = bound_sizes(&self.model, sizes);
        let sized = (settings.saves_sizes && !sizes.is_empty()).then(|| saved.with_sizes(path, &sizes)).transpose()?;
        let (needs, converted) =
            self.as_shipped(sized.as_ref().map_or(path, |(path, _)| path), settings.optimization_style)?;
        let file = saved.add(name, converted, source.map_err(LoadError::from)?, &needs)?;
        Ok(Conversion { needs, saved: Some(file) })
    }

    fn shipped_form(&self) -> Form {
        Form { level: self.target.level, platform: self.target.platform, minimal: None }
    }

    /// For a build that loads the conversion of `path` and nothing else.
    fn as_shipped(&self, path: &Path, style: Style) -> Result<(Needs, Converted), Fault> {
        let convert = |form| -> Result<_, Fault> {
            let (answers, converted) = self.convert(path, form)?;
            Ok((self.needs(&answers, form)?, converted))
        };
        let form = self.shipped_form();
        if style == Style::Fixed || form.level <= Level::Basic {
            return convert(form);
        }
        // The device makes the saved rewrites, and changes layouts, for the nodes that its providers leave.
        let (needs, converted) = convert(Form { minimal: Some(Minimal::Save), ..form })?;
        Ok((needs.and(convert(Form { minimal: Some(Minimal::Apply), ..form })?.0), converted))
    }

    /// For a build that optimises the ONNX file itself, at any level up to the target's and on any processor.
    ///
    /// No converted file shows the nodes that constant folding ran, or what another processor would get. Those are predicted.
    fn on_loading(&self) -> Result<Conversion, Fault> {
        let predict = |target: &BuildTarget| needs_of(self.model.clone(), target);
        let mut needs = predict(&BuildTarget { level: self.target.level.min(Level::Basic), ..*self.target });
        needs = needs.and(self.target.processor_needs(predict));
        for form in forms::on_loading(&self.model, self.target, Platform::HOST) {
            match self.needs_in(form) {
                Ok(converted) => needs = needs.and(converted),
                Err(Fault::Foreign(_)) => needs = needs.and(predict(self.target)),
                // No build loads it at that lower level, which asks nothing of the config.
                Err(Fault::Refused(_)) if form.level < self.target.level => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Conversion { needs, saved: None })
    }

    /// What the build needs for one form of the model, whose file is not wanted.
    fn needs_in(&self, form: Form) -> Result<Needs, Fault> {
        let (path, plainest) = (self.subject.path(), forms::plainest(&self.model, form, Platform::HOST));
        let convert = || Ok(Arc::new(self.convert(path, plainest)?.0));
        let answers = self.shared.map_or_else(convert, |shared| shared.recall_or(path, plainest, convert))?;
        self.needs(&answers, form)
    }

    /// Answers for this build and, if conversions are shared, for those that differ in their platform or type lists.
    fn convert(&self, path: &Path, form: Form) -> Result<(Answers, Converted), Fault> {
        let converted = self.runtime.convert(path, self.subject.name, form).map_err(|error| self.explain(error))?;
        let targets = [None, Some(Platform::Arm), Some(Platform::Amd64)].into_iter().flat_map(|platform| {
            [false, true].map(|types| BuildTarget { level: form.level, platform, types, ..*self.target })
        });
        let targets = targets.filter(|target| self.shared.is_some() || self.is_for(target));
        let answers = file::read(converted.path(), |model| Answers {
            own_operator: forms::foreign_operator(&self.model, &model, (Platform::HOST, self.runtime.release())),
            needs: targets.map(|target| (target, needs_of(model.clone(), &target).of_conversion())).collect(),
        })?;
        Ok((answers, converted))
    }

    fn is_for(&self, target: &BuildTarget) -> bool {
        (target.platform, target.types) == (self.target.platform, self.target.types)
    }

    /// What this build needs, unless the platform of `form` cannot run the conversion.
    fn needs(&self, answers: &Answers, Form { platform, .. }: Form) -> Result<Needs, Fault> {
        let suits_host = platform.is_some() && platform == Platform::HOST;
        if let Some(operator) = answers.own_operator.as_ref().filter(|_| !suits_host) {
            let (release, platform) = (self.runtime.release(), platform.map_or("the other platform", Platform::name));
            return Err(Fault::Foreign(ErrorKind::Runtime.says(format_args!(
                "on this machine ONNX Runtime {release} converts it to {operator} nodes that {platform} cannot run; \
                 convert it on the platform that you ship, with --target-platform, or at a lower --level"
            ))));
        }
        let found = answers.needs.iter().find(|(target, _)| self.is_for(target));
        Ok(found.expect("`convert` answers for this build").1.clone())
    }

    fn explain(&self, error: runtime::Error) -> Fault {
        let runtime::Error::Refused(_) = error else { return error.into() };
        let mut side_files = self.model.external_files.iter().map(|name| name.text());
        match side_files.find(|name| matches!(self.subject.location.side_file(name).stamp(), Ok(None))) {
            Some(name) => Fault::Other(ErrorKind::Runtime.says(format_args!(
                "the side file \"{name}\" is absent, and ONNX Runtime needs the weights to convert the model"
            ))),
            None => Fault::Refused(error.into()),
        }
    }
}
