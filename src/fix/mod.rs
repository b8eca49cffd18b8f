//! Writes an equivalent model that suits the providers and the release.
//!
//! The runtime's optimised graph is not the model, so it is never written out. Exact rewrites are made on the graph as
//! written, each result is judged as a scan would judge the file, and what did not change is copied byte for byte. A new
//! weight is stated as nodes that the runtime folds, so no weight is ever read. On any error nothing is written, and the
//! source is never overwritten.
//!
//! ```no_run
//! use zooscan::fix::{Options, fix};
//!
//! let fixed = fix("model.onnx", "fixed.onnx", &Options::default().provider("nnapi").dim("batch", 1))?;
//! for change in fixed.changes() {
//!     println!("{}: {}", change.description(), change.count());
//! }
//! # Ok::<(), zooscan::Error>(())
//! ```

mod candidates;
mod declared;
mod draft;
mod job;
mod lower;
mod report;
mod rules;
mod search;
mod site;
mod standing;
mod steps;

use std::path::Path;

pub(crate) use self::job::{Job, foresee};
pub(crate) use self::report::Figures;
pub use self::report::{Change, Fixed};
pub(crate) use self::rules::rewrite_for;
use crate::catalog::Release;
use crate::error::{Error, ErrorKind};
use crate::files::{Batch, Inputs};
use crate::ir::Sizes;

/// What a model is to suit. By default only its stale declared shapes are mended.
#[derive(Clone, Debug, Default)]
pub struct Options {
    providers: Vec<String>,
    release: Option<Release>,
    sizes: Sizes,
    approximates: bool,
}

impl Options {
    /// Rewrites for this provider, and others given so: its id, or the path of a profile.
    #[must_use]
    pub fn provider(mut self, provider: impl Into<String>) -> Self {
        self.providers.push(provider.into());
        self
    }

    /// Judges under this release, such as `1.22`, and lowers the IR version and opsets to what it loads.
    ///
    /// # Errors
    /// If zooscan has no facts on that release.
    pub fn ort_version(self, release: &str) -> Result<Self, Error> {
        Ok(Self { release: Some(release.parse().map_err(|error| ErrorKind::InvalidOption.says(error))?), ..self })
    }

    /// Fixes a named size, such as `batch`.
    #[must_use]
    pub fn dim(mut self, name: impl Into<String>, size: u32) -> Self {
        self.sizes.dims.insert(name.into(), size.into());
        self
    }

    /// Fixes the shape of an input.
    #[must_use]
    pub fn input_shape(mut self, input: impl Into<String>, shape: &[u32]) -> Self {
        self.sizes.input_shapes.insert(input.into(), shape.iter().map(|&size| size.into()).collect());
        self
    }

    /// Also allows rewrites that are not exact, such as Tanh for Erf.
    #[must_use]
    pub fn approximate(self, approximates: bool) -> Self {
        Self { approximates, ..self }
    }
}

/// Writes an equivalent of the ONNX file `model` to `out`, and external weights to `out` plus `.data`.
///
/// # Errors
///
/// If the model cannot be read, a provider is unknown, the sizes do not fit, the release would not load the result,
/// external weights are absent or outside the model's folder, or `out` is one of the source's files or cannot be written.
pub fn fix(model: impl AsRef<Path>, out: impl AsRef<Path>, options: &Options) -> Result<Fixed, Error> {
    let (model, Options { providers, release, sizes, approximates }) = (model.as_ref(), options.clone());
    let (batch, name) = Batch::for_file(out.as_ref(), Inputs::of(providers.iter().map(Path::new).chain([model])))?;
    let job = Job { providers, release, sizes, approximates, ..Job::default() };
    Ok(job.run(&[(model.to_owned(), name.to_owned())], Some(batch))?.pop().unwrap_or_default())
}

/// Writes `model` with these sizes, and with no rewrite.
pub(crate) fn fix_sizes(model: &Path, out: &Path, sizes: &Sizes) -> Result<(), Error> {
    fix(model, out, &Options { sizes: sizes.clone(), ..Options::default() }).map(drop)
}
