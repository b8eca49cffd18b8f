//! `[scan]` and `[[shapes]]`: the options of the scan.

use std::collections::BTreeMap;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use super::values::{self, Fault, FilePath, List, Named, Patterns};
use crate::ir::Sizes;
use crate::model::SizesFor;
use crate::needs::{Level, Platform};
use crate::provider::{ProviderChoice, Rules};
use crate::runtime::{self, Style};
use crate::scan::Options;
use crate::scan::discover::Search;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ScanTable {
    jobs: Option<NonZeroUsize>,
    providers: List<String>,
    ort_versions: List<values::Releases>,
    rules: Named<Rules>,
    skip_optimize: bool,
    dims: BTreeMap<String, u32>,
    input_shapes: BTreeMap<String, Vec<u32>>,
    level: Named<Level>,
    target_platform: Option<Named<Platform>>,
    type_reduction: bool,
    runtime: Option<FilePath>,
    save_ort: Option<Spanned<FilePath>>,
    optimization_style: Option<Spanned<Named<Style>>>,
    runtime_timeout: Option<NonZeroU64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ShapesTable {
    models: Patterns,
    #[serde(default)]
    dims: BTreeMap<String, u32>,
    #[serde(default)]
    input_shapes: BTreeMap<String, Vec<u32>>,
}

impl ScanTable {
    pub(super) fn resolve(self, base: &Path, search: Search) -> Result<Options, Fault> {
        let without_runtime =
            |span, key| Err(Fault(span, format!("`{key}` needs `runtime`, which converts the models")));
        match (&self.runtime, &self.save_ort, &self.optimization_style) {
            (None, Some(folder), _) => return without_runtime(folder.span(), "save_ort"),
            (None, _, Some(style)) => return without_runtime(style.span(), "optimization_style"),
            _ => {}
        }
        let runtime = self.runtime.map(|library| runtime::Options {
            library: library.under(base),
            save_to: self.save_ort.map(|folder| folder.get_ref().under(base)),
            style: self.optimization_style.map(|style| style.into_inner().0),
            time_limit: self
                .runtime_timeout
                .map_or(runtime::DEFAULT_TIME_LIMIT, |limit| Duration::from_secs(limit.get())),
        });
        Ok(Options {
            search,
            jobs: self.jobs,
            providers: ProviderChoice {
                providers: self.providers.into_providers(base),
                releases: self.ort_versions.0.into_iter().flat_map(|list| list.0).collect(),
                rules: self.rules.0,
            },
            skip_optimize: self.skip_optimize,
            sizes: sizes(self.dims, self.input_shapes),
            level: self.level.0,
            platform: self.target_platform.map(|platform| platform.0),
            types: self.type_reduction,
            runtime,
            ..Options::default()
        })
    }
}

impl ShapesTable {
    pub(super) fn resolve(table: Spanned<Self>) -> Result<SizesFor, Fault> {
        let (span, Self { models, dims, input_shapes }) = (table.span(), table.into_inner());
        let sizes = sizes(dims, input_shapes);
        if sizes.is_empty() || models.0.is_empty() {
            return Err(Fault(span, "[[shapes]] needs `models`, and `input_shapes` or `dims` for them".into()));
        }
        Ok(SizesFor { models: models.0, sizes })
    }
}

fn sizes(dims: BTreeMap<String, u32>, input_shapes: BTreeMap<String, Vec<u32>>) -> Sizes {
    let mut sizes = Sizes::default();
    sizes.dims.extend(dims.into_iter().map(|(name, size)| (name, size.into())));
    sizes
        .input_shapes
        .extend(input_shapes.into_iter().map(|(name, shape)| (name, shape.into_iter().map(i64::from).collect())));
    sizes
}
