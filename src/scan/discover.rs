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
pub(crate) use self::kind::{Formats, is_model_name};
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
    /// Files, folders and URLs.
    pub(crate) paths: Vec<PathBuf>,
    /// If there are any, only names that match one of these globs are taken.
    pub(crate) include: Vec<String>,
    pub(crate) exclude: Vec<String>,
    pub(crate) formats: Formats,
    /// Whether to search the archives in folders too, and not only those among the paths.
    pub(crate) archives: bool,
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
        let (mut walk, roots) = (Walk::new(self.formats, self.archives, selection), roots::named(&self.paths)?);
        let place = Digest::START.numbers(roots.iter().map(|root| root.identity.0));
        walk.roots(roots);
        // Every shard lists an archive that is the whole zoo. Any other is opened only by the shard that it falls to.
        let mut archives = std::mem::take(&mut walk.archives);
        if matches!(&archives[..], [only] if only.name.is_empty()) {
            walk.open_archives(std::mem::take(&mut archives));
        }
        let zoo = describe(walk.files.iter().chain(&archives), began, place);
        let all_archives = archives.len();
        archives.retain(|archive| shard.is_none_or(|shard| archive.is_in(shard)));
        let sees_all = archives.len() == all_archives;
        walk.open_archives(archives);

        let Walk { mut files, passed_over, selection, left_out, .. } = walk;
        if files.is_empty() && sees_all {
            return Err(self.nothing_found(passed_over));
        }
        files.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let names = files.iter().map(|file| &file.name).chain(&left_out).map(String::as_str);
        let idle_globs = if sees_all { selection.idle_globs(names) } else { Vec::new() };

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

/// The sums do not depend on the order of the files.
fn describe<'f>(files: impl Iterator<Item = &'f ModelPath>, began: u64, place: Digest) -> Zoo {
    let mut sums = [0_u64; 3];
    for file in files {
        let name = Digest::of(file.name.as_bytes());
        let listed = file.location.path().is_none().then(|| file.location.stamp().ok()?).flatten();
        let version = listed.and_then(|stamp| stamp.digest);
        let parts = [Some(name), listed.map(|stamp| name.number(stamp.bytes)), version];
        sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum = sum.wrapping_add(part.map_or(0, |part| part.0)));
    }
    let [names, sizes, versions] = sums.map(Digest);
    Zoo { began, names, place, sizes, versions }
}
