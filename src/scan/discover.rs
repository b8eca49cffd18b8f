//! Finds the model files under the paths that the user gave, and names them for the reports.
//!
//! The list is complete before analysis starts. That takes a few microseconds a file, and in return the progress bar
//! knows its total, big models start first, and an empty search is an error before anything is written.

mod found;
mod kind;
mod names;
mod passed_over;
mod roots;
#[cfg(test)]
mod tests;
mod walk;

use std::path::PathBuf;

use self::found::Zoo;
pub(crate) use self::found::{Found, ModelPath};
pub(crate) use self::kind::Formats;
pub(crate) use self::passed_over::PassedOver;
use self::walk::Walk;
use super::globs::{Globs, PathFilter};
use super::waiting;
use crate::address;
use crate::digest::Digest;
use crate::error::{Error, ErrorKind};
use crate::run::Shard;

/// Where to look for models, and which to take.
#[derive(Clone, Debug, Default)]
pub(crate) struct Search {
    /// Files and folders.
    pub(crate) paths: Vec<PathBuf>,
    /// If there are any, only names that match one of these globs are taken.
    pub(crate) include: Vec<String>,
    pub(crate) exclude: Vec<String>,
    pub(crate) formats: Formats,
}

impl Search {
    /// A search of `paths` for every model.
    pub(crate) fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { paths: paths.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Lists the models. Links are followed, and each folder is searched once, under its own name if it has one here.
    pub(crate) fn find(&self) -> Result<Found, Error> {
        self.find_for(None)
    }

    /// Keeps only the files of a shard, and touches no other.
    pub(crate) fn find_for(&self, shard: Option<Shard>) -> Result<Found, Error> {
        let began = jiff::Timestamp::now().as_microsecond().cast_unsigned();
        let selection = PathFilter { include: Globs::new(&self.include)?, exclude: Globs::new(&self.exclude)? };
        let (mut walk, roots) = (Walk::new(self.formats, selection), roots::named(&self.paths)?);
        let place = Digest::START.numbers(roots.iter().map(|root| root.identity.0));
        walk.roots(roots);
        let Walk { mut files, passed_over, selection, left_out, .. } = walk;
        if files.is_empty() {
            return Err(self.nothing_found(passed_over));
        }
        files.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let idle_globs = selection.idle_globs(files.iter().map(|file| &file.name).chain(&left_out).map(String::as_str));
        let zoo = describe(&files, began, place);

        files.retain(|file| shard.is_none_or(|shard| file.is_in(shard)));
        let stamps = waiting::map(&files, |file| file.location.stamp().ok()?.filter(|_| file.unlisted.is_none()));
        files.iter_mut().zip(stamps).for_each(|(file, stamp)| file.stamp = stamp);
        Ok(Found { files, passed_over, idle_globs, zoo })
    }

    fn nothing_found(&self, passed_over: PassedOver) -> Error {
        let places: Vec<_> = self.paths.iter().map(|path| address::shown(path)).collect();
        let places = places.join(", ");
        let wanted = match self.formats {
            Formats::Onnx => ".onnx",
            Formats::Ort => ".ort",
            Formats::Both => ".onnx and .ort",
        };
        ErrorKind::NoModels.says(format!("no model found in {places} (looked for {wanted} files); {passed_over}"))
    }
}

fn describe(files: &[ModelPath], began: u64, place: Digest) -> Zoo {
    let mut zoo = Zoo { began, place, names: Digest::START, sizes: Digest::START, versions: Digest::START };
    for file in files {
        zoo.names = zoo.names.bytes(file.name.as_bytes());
        if file.location.path().is_none()
            && let Ok(Some(stamp)) = file.location.stamp()
        {
            zoo.sizes = zoo.sizes.number(stamp.bytes);
            zoo.versions = zoo.versions.numbers(stamp.digest.map(|version| version.0));
        }
    }
    zoo
}
