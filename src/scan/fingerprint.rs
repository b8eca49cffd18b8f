//! A digest of what a zoo's files hold, by which a merge knows that all its shards saw one state of the zoo.
//!
//! Shards may be made from separate copies, so times and inodes cannot serve, and nobody can wait for all the weights
//! to be read. A file counts with its graph, the sizes of its side files, and the bytes at both its ends.

use std::num::NonZeroUsize;

use bumpalo::Bump;

use super::digest::Digest;
use super::discover::ModelPath;
use super::pipeline::{self, ThreadError};
use super::structure;
use crate::ir::Model;
use crate::load;

/// The ends hold what the digest of a graph leaves out: the exporter, the names of inputs and sizes, some weights.
const END_BYTES: usize = 16 * 1024;

pub(super) fn of_zoo(files: &[ModelPath], jobs: Option<NonZeroUsize>) -> Result<Digest, ThreadError> {
    let each = pipeline::map(files, jobs, |file| Ok(of_file(file)), |_, digest| digest.ok().flatten())?;
    Ok(Digest::START.numbers(each.into_iter().map(|digest| digest.map_or(0, |digest| digest.0))))
}

/// `None` if the file cannot be opened, which the shard that has it reports.
fn of_file(found: &ModelPath) -> Option<Digest> {
    let file = load::open(&found.path).ok()?;
    let bytes = file.bytes();
    let end = bytes.len().min(END_BYTES);
    let ends = Digest::of(&bytes[..end]).bytes(&bytes[bytes.len() - end..]);
    let of_model = |model: Model| {
        let side_files = model.external_files.iter().map(|name| found.path.with_file_name(&*name.text()).metadata());
        ends.number(structure::digest(&model).0).numbers(side_files.map(|side| side.map_or(0, |side| side.len())))
    };
    Some(load::decode_bytes(bytes, &Bump::new()).map_or(ends, of_model))
}
