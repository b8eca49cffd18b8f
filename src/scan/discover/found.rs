//! The result of a search.

use super::passed_over::PassedOver;
use crate::diagnostic::{Warning, WarningId};
use crate::digest::Digest;
use crate::error::Error;
use crate::files::Inputs;
use crate::run::Shard;
use crate::source::{Location, Stamp};

/// A file to analyse.
#[derive(Clone)]
pub(crate) struct ModelPath {
    pub(crate) location: Location,
    /// What reports call it: relative to the scanned folder, with forward slashes. Untrusted text.
    pub(crate) name: String,
    /// How much of `name` is that of the archive that it is in, or else all of it. Shards go by that part.
    pub(in crate::scan) outer_name_bytes: usize,
    /// `None` if the file cannot be reached; opening it tells why.
    pub(crate) stamp: Option<Stamp>,
    /// Set for a folder that cannot be listed, or a link to nothing. It may hide models, so it counts as a failure.
    pub(crate) unlisted: Option<Error>,
}

impl ModelPath {
    pub(in crate::scan) fn new(location: Location, name: String) -> Self {
        Self { location, outer_name_bytes: name.len(), name, stamp: None, unlisted: None }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.stamp.map_or(0, |stamp| stamp.bytes)
    }

    /// The split goes by name alone, so a model stays in its shard as the zoo grows.
    pub(in crate::scan) fn is_in(&self, shard: Shard) -> bool {
        let outer_name = &self.name.as_bytes()[..self.outer_name_bytes];
        Digest::of(outer_name).0 % u64::from(shard.count) + 1 == u64::from(shard.index)
    }

    /// What a result is stored under. It covers the side files too: whether the model loads depends on them.
    ///
    /// `None` if nothing would tell that one of the files has changed.
    pub(crate) fn version(&self, side_files: &[String]) -> Option<Digest> {
        side_files.iter().try_fold(self.stamp?.digest?, |digest, name| {
            let stamp = self.location.side_file(name).stamp().ok()?;
            Some(digest.number(stamp.map_or(Some(Digest(0)), |stamp| stamp.digest)?.0))
        })
    }

    /// Keeps outputs from replacing the file, or the archive that it is in.
    pub(in crate::scan) fn add_to(&self, inputs: &mut Inputs) {
        match self.location.path() {
            Some(path) => inputs.add_sized(path, self.bytes()),
            None => inputs.extend(self.location.disk_file()),
        }
    }
}

pub(crate) struct Found {
    /// Sorted by name. Only a shard may have none.
    pub(crate) files: Vec<ModelPath>,
    pub(crate) passed_over: PassedOver,
    /// About the globs that had no effect.
    pub(super) idle_globs: Vec<String>,
    pub(in crate::scan) zoo: Zoo,
}

/// What the listings alone say of the whole zoo, which every shard of it knows.
#[derive(Clone, Copy)]
pub(in crate::scan) struct Zoo {
    /// When the search began, in microseconds since 1970.
    pub(in crate::scan) began: u64,
    pub(in crate::scan) names: Digest,
    /// Of the paths that were given. It differs for a copy of the zoo.
    pub(in crate::scan) place: Digest,
    /// Of the files in buckets and repositories.
    pub(in crate::scan) sizes: Digest,
    pub(in crate::scan) versions: Digest,
}

impl Found {
    /// What the user should know of the search: files that may hide models, and globs that had no effect.
    pub(crate) fn warnings(&self) -> Vec<Warning> {
        let hidden = self.passed_over.suspicious().map(|files| WarningId::PassedOver.says(files.to_string()));
        hidden.into_iter().chain(self.idle_globs.iter().map(|text| WarningId::IdleGlob.says(text))).collect()
    }
}
