//! The converted models that are kept. Each has a memo of what it was made from, so that it is not made again.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::file;
use super::settings::Settings;
use super::subject::Subject;
use crate::error::{Error, ErrorKind};
use crate::files::{Batch, Role, Scratch, WriteError};
use crate::ir::{Model, Sizes};
use crate::needs::Needs;
use crate::runtime::{self, Converted};

/// Writes the model at the first path to the second, with these sizes in its inputs.
pub(crate) type FixSizes = fn(&Path, &Path, &Sizes) -> Result<(), Error>;

pub(crate) struct SavedModels {
    pub(crate) batch: Batch,
    /// Where the models go within the batch's folder.
    pub(crate) within: PathBuf,
    /// Tells apart builds of zooscan, and once the runtime is found, its libraries.
    pub(crate) maker: String,
    pub(crate) fix_sizes: FixSizes,
}

pub(crate) enum SavedFile {
    /// A copy of one that is not in its place yet.
    New(Converted),
    Kept(PathBuf),
}

#[derive(Serialize, Deserialize)]
struct Memo {
    source: String,
    needs: Needs,
}

impl SavedFile {
    pub(super) fn path(&self) -> &Path {
        match self {
            Self::New(converted) => converted.path(),
            Self::Kept(path) => path,
        }
    }
}

impl SavedModels {
    pub(super) fn made_by(self, library: &Path) -> Result<Self, Error> {
        let unreadable = |cause| ErrorKind::Runtime.says(format_args!("cannot read {}: {cause}", library.display()));
        Ok(Self { maker: content_hash(&self.maker, [library]).map_err(unreadable)?, ..self })
    }

    /// A hash of all that a conversion depends on. It goes by contents, so a fresh checkout changes nothing.
    pub(super) fn source(&self, model: &Model, subject: Subject, settings: &Settings) -> io::Result<String> {
        let sizes = settings.saves_sizes.then(|| bound_sizes(model, subject.sizes));
        let how = (&self.maker, settings.needs_target(), settings.optimization_style, sizes);
        let side_files = file::side_files_of(model, subject.location);
        self.batch.inputs().extend(&side_files);
        // A side file's name comes from the model, and could be that of a pipe or a device.
        let side_files = side_files.iter().map(PathBuf::as_path).filter(|path| path.is_file());
        content_hash(&format!("{how:?}"), std::iter::once(subject.path()).chain(side_files))
    }

    /// Leaves the file of the model `name` where it is, if it was made from `source`. Returns what a build needs for it.
    pub(super) fn keep(&self, name: &str, source: &str) -> Option<(Needs, SavedFile)> {
        let name = self.within.join(runtime::saved_name(name));
        let memo = serde_json::from_str::<Memo>(self.batch.memo(&name)?).ok().filter(|memo| memo.source == source)?;
        self.batch.spare(&name);
        Some((memo.needs, SavedFile::Kept(self.batch.folder().join(name))))
    }

    pub(super) fn add(
        &self,
        name: &str,
        made: Converted,
        source: String,
        needs: &Needs,
    ) -> Result<SavedFile, WriteError> {
        let name = self.within.join(runtime::saved_name(name));
        self.batch.write(&name, Role::Optional, |out| io::copy(&mut File::open(made.path())?, out).map(drop))?;
        self.batch.add_memo(&name, serde_json::to_string(&Memo { source, needs: needs.clone() }).unwrap_or_default());
        Ok(SavedFile::New(made))
    }

    /// A copy of the model with these sizes, and the folder that holds it.
    pub(super) fn with_sizes(&self, model: &Path, sizes: &Sizes) -> Result<(PathBuf, Scratch), Error> {
        let parent = std::env::temp_dir();
        let scratch = Scratch::within(&parent).map_err(WriteError::at(&parent))?;
        let copy = scratch.path().join(model.file_name().unwrap_or_default());
        (self.fix_sizes)(model, &copy, sizes).map(|()| (copy, scratch))
    }

    pub(super) fn into_batch(self) -> Batch {
        self.batch
    }
}

/// Those of `sizes` that name something in the model.
pub(super) fn bound_sizes(model: &Model, sizes: &Sizes) -> Sizes {
    let (bound, mut sizes) = (model.binding(sizes), sizes.clone());
    sizes.dims.retain(|name, _| bound.dims.contains(name));
    sizes.input_shapes.retain(|name, _| bound.inputs.contains(name));
    sizes
}

/// A hash of `prefix` and of all that is in these files.
fn content_hash<'p>(prefix: &str, paths: impl IntoIterator<Item = &'p Path>) -> io::Result<String> {
    let (mut hash, mut buffer) = (Sha256::new_with_prefix(prefix), vec![0; 1 << 20]);
    for path in paths {
        let mut file = File::open(path)?;
        while let read @ 1.. = file.read(&mut buffer)? {
            hash.update(&buffer[..read]);
        }
    }
    Ok(BASE64_STANDARD.encode(hash.finalize()))
}
