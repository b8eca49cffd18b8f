//! What the files of a scan are analysed with: one analyser for all, and one for each other build that takes some.

use std::path::Path;

use super::discover::ModelPath;
use super::globs::{Globs, PathFilter};
use super::options::Options;
use super::saved;
use crate::error::{Error, ErrorKind};
use crate::files::Batch;
use crate::ir::Sizes;
use crate::model::{Analyser, Analysis, Converter, Failure, OtherBuild, Subject};
use crate::needs::Needs;
use crate::provider::ProviderSet;
use crate::run::Run;

pub(super) struct Analysers {
    pub main: Analyser,
    others: Vec<(PathFilter, Analyser)>,
    /// For each of the settings' `shapes`: its models, and its sizes over the general ones.
    shapes: Vec<(Globs, Sizes)>,
}

/// The converted models that were saved, which are not in their places yet.
#[derive(Default)]
pub(crate) struct Saved {
    /// Those of `--save-ort`.
    pub(crate) apart: Option<Batch>,
    /// Those of the apps, which are among the run's outputs.
    pub(crate) with_outputs: Vec<Batch>,
}

/// Reads the profiles, unless no verdicts are wanted.
pub(super) fn providers(options: &Options) -> Result<Option<ProviderSet>, Error> {
    Ok((!options.needs_only).then(|| ProviderSet::read(&options.providers, options.one_thread())).transpose()?)
}

impl Analysers {
    /// `chosen` are the [`providers`] of `options`.
    pub fn new(options: &Options, chosen: Option<ProviderSet>, files: &[ModelPath]) -> Result<Self, Error> {
        let (mut main, mut others) = (analyser(options, chosen, files)?, Vec::new());
        for OtherBuild { name, include, exclude, settings: own } in &options.other_builds {
            let filter = PathFilter { include: globs(include)?, exclude: globs(exclude)? };
            let members: Vec<_> = files.iter().filter(|file| filter.takes(&file.name)).cloned().collect();
            let other = providers(own).and_then(|chosen| analyser(own, chosen, &members));
            let other = other.map_err(|error| error.kind().says(format_args!("group {name}: {error}")))?;
            let (name, include, exclude) = (name.clone(), include.clone(), exclude.clone());
            main.settings.other_builds.push(OtherBuild { name, include, exclude, settings: other.settings.clone() });
            others.push((filter, other));
        }
        let mut shapes = Vec::new();
        for some in &options.shapes {
            let mut sizes = options.sizes.clone();
            sizes.dims.extend(some.sizes.dims.clone());
            sizes.input_shapes.extend(some.sizes.input_shapes.clone());
            let models = globs(&some.models)?;
            if !files.iter().any(|file| models.matches(&file.name)) {
                let idle = format!("no model matches the [[shapes]] for {}; check its globs", some.models.join(", "));
                return Err(ErrorKind::NoModels.says(idle));
            }
            shapes.push((models, sizes));
        }
        Ok(Self { main, others, shapes })
    }

    pub fn libraries(&self) -> impl Iterator<Item = &Path> {
        let all = std::iter::once(&self.main).chain(self.others.iter().map(|(_, other)| other));
        all.filter_map(|analyser| Some(analyser.converter.as_ref()?.runtime().library()))
    }

    pub fn analyse(&self, file: &ModelPath) -> Result<Analysis, Box<Failure>> {
        self.main.analyse(self.subject(file), &Vec::from_iter(self.others_taking(file)))
    }

    pub fn needs(&self, file: &ModelPath) -> Result<Needs, Error> {
        self.main.needs(self.subject(file))
    }

    /// Whether each converted file that is saved of the model is there from an earlier run, and can stay.
    pub fn keep_saved(&self, file: &ModelPath) -> bool {
        let mut all = self.others_taking(file).map(|(_, other)| other).chain([&self.main]);
        all.all(|analyser| analyser.keeps_saved(self.subject(file)))
    }

    fn subject<'s>(&'s self, file: &'s ModelPath) -> Subject<'s> {
        let own = self.shapes.iter().rfind(|(models, _)| models.matches(&file.name));
        Subject {
            location: &file.location,
            name: &file.name,
            sizes: own.map_or(&self.main.settings.sizes, |(_, sizes)| sizes),
        }
    }

    fn others_taking(&self, file: &ModelPath) -> impl Iterator<Item = (&str, &Analyser)> {
        let named = self.main.settings.other_builds.iter().zip(&self.others);
        named.filter(|(_, (filter, _))| filter.takes(&file.name)).map(|(build, (_, other))| (&*build.name, other))
    }

    /// Fails on a name among the given sizes that none of the models which it is for has.
    pub fn check_sizes_used(&self, run: &Run) -> Result<(), Error> {
        run.check_sizes_used(&self.main.settings.sizes)?;
        for (index, some) in self.main.settings.shapes.iter().enumerate() {
            let holds = |path: &str| self.shapes.iter().rposition(|(models, _)| models.matches(path)) == Some(index);
            run.only(holds).check_sizes_used(&some.sizes).map_err(|error| {
                ErrorKind::Sizes.says(format_args!("[[shapes]] for {}: {error}", some.models.join(", ")))
            })?;
        }
        Ok(())
    }

    /// Fails if the conversions were cut short.
    pub fn finish(self) -> Result<Saved, Error> {
        let saved = |analyser: Analyser| analyser.converter.map(Converter::finish).transpose().map(Option::flatten);
        let with_outputs = self.others.into_iter().filter_map(|(_, other)| saved(other).transpose());
        Ok(Saved { with_outputs: with_outputs.collect::<Result<_, _>>()?, apart: saved(self.main)? })
    }
}

fn globs(patterns: &[String]) -> Result<Globs, Error> {
    Globs::new(patterns).map_err(|error| ErrorKind::InvalidOption.says(error))
}

fn analyser(options: &Options, chosen: Option<ProviderSet>, files: &[ModelPath]) -> Result<Analyser, Error> {
    let names_release = !options.providers.releases.is_empty();
    let Some(runtime) = options.runtime.as_ref().filter(|_| !(options.predicts && names_release)) else {
        return check_all_converted(options, files).map(|()| options.analyser(chosen, None));
    };
    check_weights_at_hand(options, files.iter().find(|file| file.location.path().is_none()).map(|file| &file.name))?;
    let converter = Converter::open(runtime, &options.providers.releases, saved::models(options, files)?)?;
    let converter = converter.sharing(options.conversions.clone());
    if names_release {
        return Ok(options.analyser(chosen, Some(converter)));
    }
    let mut options = options.clone();
    options.providers.releases.push(converter.runtime().release());
    Ok(options.analyser(providers(&options)?, Some(converter).filter(|_| !options.predicts)))
}

/// Without a runtime, type lists need files in the ORT format.
fn check_all_converted(options: &Options, files: &[ModelPath]) -> Result<(), Error> {
    let is_onnx =
        |file: &&ModelPath| Path::new(&file.name).extension().is_some_and(|end| end.eq_ignore_ascii_case("onnx"));
    let refusal = |file: &ModelPath| Err(ErrorKind::InvalidOption.says(Analyser::types_need_runtime(&file.name)));
    files.iter().filter(|_| options.types).find(is_onnx).map_or(Ok(()), refusal)
}

/// `elsewhere` names a model that is not a file on a disk.
pub(super) fn check_weights_at_hand(options: &Options, elsewhere: Option<impl AsRef<Path>>) -> Result<(), Error> {
    let refusal =
        "--runtime needs the weights, which are not read from a URL or an archive; download or unpack it first";
    let elsewhere = elsewhere.filter(|_| options.runtime.is_some() && !options.predicts);
    elsewhere.map_or(Ok(()), |name| Err(ErrorKind::InvalidOption.says(refusal).about(name.as_ref())))
}
