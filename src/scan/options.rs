//! What to scan and how, as the command line, a pipeline file or a library user gives it.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use super::discover::Search;
use super::listener::Listener;
use crate::digest::Digest;
use crate::error::{Error, ErrorKind};
use crate::ir::Sizes;
use crate::model::{Analyser, Conversions, Converter, OtherBuild, Settings, SizesFor};
use crate::needs::{Level, Platform};
use crate::provider::{ProviderChoice, ProviderSet};
use crate::run::Shard;
use crate::runtime::{self, Style};

/// The options of [`scan`](super::scan) and [`check`](super::check).
///
/// Each method does what the flag of `zooscan scan` with its name does.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) search: Search,
    pub(crate) jobs: Option<NonZeroUsize>,
    pub(crate) shard: Option<Shard>,
    pub(crate) label: Option<String>,
    pub(crate) providers: ProviderChoice,
    pub(crate) skip_optimize: bool,
    pub(crate) sizes: Sizes,
    pub(crate) level: Level,
    pub(crate) platform: Option<Platform>,
    pub(crate) types: bool,
    /// Whether a gate needs each model's types, although the config may list none.
    pub(crate) checks_types: bool,
    pub(crate) runtime: Option<runtime::Options>,
    /// What `runtime` has made of the models, if several scans are to share that.
    pub(crate) conversions: Option<Arc<Conversions>>,
    /// Whether `runtime` only names the release, and the needs are predicted all the same.
    pub(crate) predicts: bool,
    /// For an app's models: their place within `runtime.save_to`, which is the folder of the run's outputs.
    pub(crate) saves_within: Option<PathBuf>,
    /// Whether converted models are only judged, and will not be put in their places.
    pub(crate) saves_nothing: bool,
    pub(crate) shapes: Vec<SizesFor>,
    pub(crate) other_builds: Vec<OtherBuild<Options>>,
    /// Whether to work out only what a build needs, and no verdicts.
    pub(crate) needs_only: bool,
    pub(crate) listener: Listener,
}

impl Options {
    /// Scans these files and folders for every provider, under the newest release of ONNX Runtime.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { search: Search::new(paths), ..Self::default() }
    }

    /// Takes only the models that match this glob, or another given so.
    pub fn include(mut self, glob: impl Into<String>) -> Self {
        self.search.include.push(glob.into());
        self
    }

    /// Leaves out the models and folders that match this glob.
    pub fn exclude(mut self, glob: impl Into<String>) -> Self {
        self.search.exclude.push(glob.into());
        self
    }

    /// Also searches the archives in folders, and not only those among the paths.
    pub fn archives(mut self, search: bool) -> Self {
        self.search.archives = search;
        self
    }

    /// Analyses with this many threads, if that is fewer than one a core.
    pub fn jobs(self, threads: NonZeroUsize) -> Self {
        Self { jobs: Some(threads), ..self }
    }

    pub(crate) fn one_thread(&self) -> bool {
        self.jobs == Some(NonZeroUsize::MIN)
    }

    /// Judges only this provider, and others given so: an id such as `qnn`, or a profile file.
    pub fn provider(mut self, provider: impl Into<String>) -> Self {
        self.providers.providers.push(provider.into());
        self
    }

    /// Judges under this release, such as `1.22`, and others given so. The config is for the newest of them.
    ///
    /// # Errors
    /// If zooscan has no facts on that release.
    pub fn ort_version(mut self, release: &str) -> Result<Self, Error> {
        self.providers.releases.push(parsed(release)?);
        Ok(self)
    }

    /// Sets the optimisation level that the build must serve: `written`, `none`, `basic`, `extended` or `all`.
    ///
    /// # Errors
    /// If `level` is none of these.
    pub fn level(self, level: &str) -> Result<Self, Error> {
        Ok(Self { level: parsed(level)?, ..self })
    }

    /// Serves only this platform, `arm` or `amd64`, instead of both.
    ///
    /// # Errors
    /// If `platform` is neither.
    pub fn target_platform(self, platform: &str) -> Result<Self, Error> {
        Ok(Self { platform: Some(parsed(platform)?), ..self })
    }

    /// Names the run.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Judges the graphs as written instead of as the runtime optimises them.
    pub fn skip_optimize(self, skip: bool) -> Self {
        Self { skip_optimize: skip, ..self }
    }

    /// Fixes a named size, such as `batch`.
    pub fn dim(mut self, name: impl Into<String>, size: u32) -> Self {
        self.sizes.dims.insert(name.into(), size.into());
        self
    }

    /// Fixes the shape of an input.
    pub fn input_shape(mut self, input: impl Into<String>, shape: &[u32]) -> Self {
        self.sizes.input_shapes.insert(input.into(), shape.iter().map(|&size| size.into()).collect());
        self
    }

    /// Whether the user has chosen providers, rather than asking about all.
    pub(crate) fn names_providers(&self) -> bool {
        let named = &self.providers.providers;
        !named.is_empty() && !named.iter().any(|name| name.eq_ignore_ascii_case("all"))
    }

    pub(crate) fn analyser(&self, providers: Option<ProviderSet>, converter: Option<Converter>) -> Analyser {
        let save_ort = converter.as_ref().is_some_and(Converter::saves);
        let usual_style = if save_ort && self.names_providers() { Style::Runtime } else { Style::Fixed };
        let settings = Settings {
            ort_versions: self.providers.sorted_releases(),
            rules: self.providers.rules,
            skip_optimize: self.skip_optimize,
            sizes: self.sizes.clone(),
            level: self.level,
            target_platform: self.platform,
            type_reduction: self.types,
            checks_types: self.checks_types,
            runtime: converter.is_some(),
            runtime_release: converter.as_ref().map(|converter| converter.runtime().release()),
            save_ort,
            optimization_style: self
                .runtime
                .as_ref()
                .and_then(|runtime| runtime.style)
                .filter(|_| save_ort)
                .unwrap_or(usual_style),
            saves_sizes: self.saves_within.is_some(),
            shapes: self.shapes.clone(),
            other_builds: Vec::new(),
            targets: providers.as_ref().map(|providers| providers.targets().to_vec()).unwrap_or_default(),
            profiles: providers.as_ref().map_or(Digest::START, |providers| Digest(providers.fingerprint())),
        };
        Analyser { settings, providers, converter }
    }
}

fn parsed<T: std::str::FromStr<Err: ToString>>(text: &str) -> Result<T, Error> {
    text.parse().map_err(|error: T::Err| ErrorKind::InvalidOption.says(error.to_string()))
}
