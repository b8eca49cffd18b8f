//! `[groups.NAME]`: some of the models. A group with settings of its own is an app, and is judged for its own build.

use std::path::Path;

use serde::Deserialize;
use toml::Spanned;

use super::values::{Fault, FilePath, List, Named, Patterns};
use crate::catalog::Release;
use crate::model::OtherBuild;
use crate::needs::{Level, Platform};
use crate::report::{self, OperatingSystem};
use crate::runtime::{self, Style};
use crate::scan::Options;
use crate::scan::globs::PathFilter;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct GroupTable {
    include: Patterns,
    exclude: Patterns,
    os: Option<Named<OperatingSystem>>,
    providers: Option<List<String>>,
    ort_version: Option<Named<Release>>,
    target_platform: Option<Named<Platform>>,
    level: Option<Named<Level>>,
    convert: bool,
    optimization_style: Option<Named<Style>>,
    type_reduction: Option<bool>,
    runtime: Option<FilePath>,
}

pub(crate) struct Group {
    pub(crate) filter: PathFilter,
    /// Whether the scan has another build with the group's name.
    pub(crate) is_app: bool,
    pub(crate) names_providers: bool,
    pub(crate) os: Option<OperatingSystem>,
}

impl GroupTable {
    pub(super) fn converts(&self) -> bool {
        self.convert
    }

    /// `general` are the options of `[scan]`. Paths start at `base`, and the outputs go to `folder`.
    pub(super) fn resolve(
        self,
        name: &Spanned<String>,
        general: &Options,
        base: &Path,
        folder: &Path,
    ) -> Result<(Group, Option<OtherBuild<Options>>), Fault> {
        let (fault, name) = (|message: &str| Fault(name.span(), message.to_owned()), name.get_ref());
        let fits_a_file_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.' | ' ');
        let is_taken = name.chars().all(|c| c == '.') || report::file_names().any(|file| file == name);
        if is_taken || !name.chars().all(fits_a_file_name) {
            return Err(fault("a group's name goes into a file name; use letters, digits, spaces, `-`, `_` and `.`"));
        }
        let has_keys = [
            self.providers.is_some(),
            self.ort_version.is_some(),
            self.target_platform.is_some(),
            self.level.is_some(),
        ];
        let is_app =
            has_keys.contains(&true) || self.convert || self.type_reduction.is_some() || self.runtime.is_some();

        let mut own = general.clone();
        own.types = self.type_reduction.unwrap_or(general.types);
        own.level = self.level.map_or(general.level, |level| level.0);
        own.platform = self.target_platform.map(|platform| platform.0).or(general.platform);
        if let Some(providers) = self.providers {
            own.providers.providers = providers.into_providers(base);
        }
        own.predicts =
            !(self.convert || own.types || self.runtime.is_some()) && (general.predicts || self.ort_version.is_some());
        if self.ort_version.is_some() || self.runtime.is_some() {
            own.providers.releases = Vec::from_iter(self.ort_version.map(|release| release.0));
        }
        let inherited = general.runtime.as_ref();
        let library = self.runtime.map(|path| path.under(base)).or(inherited.map(|runtime| runtime.library.clone()));
        own.runtime = library.map(|library| runtime::Options {
            library,
            save_to: self.convert.then(|| folder.to_owned()),
            style: self
                .optimization_style
                .as_ref()
                .map(|style| style.0)
                .or(inherited.and_then(|runtime| runtime.style)),
            time_limit: inherited.map_or(runtime::DEFAULT_TIME_LIMIT, |runtime| runtime.time_limit),
        });
        own.saves_within = self.convert.then(|| Path::new(name).join("models"));
        if self.convert && own.runtime.is_none() {
            return Err(fault("`convert` needs `runtime`, in [scan] or in the group, which converts the models"));
        } else if self.optimization_style.is_some() && !self.convert {
            return Err(fault("`optimization_style` needs `convert = true`"));
        }

        let (Patterns(included, include), Patterns(excluded, exclude)) = (self.include, self.exclude);
        let (filter, os) = (PathFilter { include, exclude }, self.os.map(|os| os.0));
        let group = Group { filter, is_app, names_providers: own.names_providers(), os };
        Ok((
            group,
            is_app.then(|| OtherBuild { name: name.clone(), include: included, exclude: excluded, settings: own }),
        ))
    }
}
