//! A hidden list of the optional files that a batch wrote into a folder, so that the next can remove those it lacks.
//!
//! A file counts as zooscan's own only while it has the size and the first bytes that it was written with.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::system::remove_if_present;

/// A converted model may have gigabytes.
const FINGERPRINTED_BYTES: u64 = 1 << 20;

/// By a file's name within the folder. A line break and a memo may follow each.
type Fingerprints = BTreeMap<PathBuf, String>;

pub(crate) struct Ledger {
    folder: PathBuf,
    path: PathBuf,
    files: Fingerprints,
}

/// The ledger of the next batch, written but not in its place.
pub(super) struct Next {
    /// zooscan's own files that the batch neither writes nor spares.
    pub(super) stale: Vec<PathBuf>,
    path: PathBuf,
    /// `None` if there is nothing to list.
    staged: Option<PathBuf>,
}

impl Ledger {
    /// A ledger that is absent or damaged claims no file, so nothing is removed.
    pub(crate) fn read(folder: &Path, batch: &str) -> Self {
        let path = folder.join(format!(".zooscan.{batch}.json"));
        let files = crate::text::read(&path).ok().and_then(|json| serde_json::from_str(&json).ok());
        Self { folder: folder.to_owned(), path, files: files.unwrap_or_default() }
    }

    /// Whether the file `name` is still as zooscan wrote it.
    pub(crate) fn owns(&self, name: &Path) -> bool {
        self.memo(name).is_some()
    }

    /// The memo of a file that it [`Self::owns`], which may be empty.
    pub(super) fn memo(&self, name: &Path) -> Option<&str> {
        let entry =
            self.files.get(name).filter(|_| name.components().all(|part| matches!(part, Component::Normal(_))))?;
        let ((recorded, memo), path) = (entry.split_once('\n').unwrap_or((entry, "")), self.folder.join(name));
        let is_regular = path.symlink_metadata().is_ok_and(|found| found.is_file());
        (is_regular && fingerprint(&path).is_ok_and(|now| now == recorded)).then_some(memo)
    }

    /// `written` has each optional file's name, the path at which it is now, and its memo. The list is written to `staged`.
    pub(super) fn next<'b>(
        self,
        written: impl Iterator<Item = (&'b Path, &'b Path, &'b str)>,
        spared: &BTreeSet<PathBuf>,
        staged: PathBuf,
    ) -> io::Result<Next> {
        let mut files: Fingerprints = self.files.clone();
        files.retain(|name, _| spared.contains(name));
        for (name, path, memo) in written.filter(|(name, ..)| name.to_str().is_some()) {
            files.insert(name.to_owned(), format!("{}\n{memo}", fingerprint(path)?).trim_end().to_owned());
        }
        let stale = self.files.keys().filter(|&name| !files.contains_key(name) && self.owns(name)).cloned().collect();
        if files.is_empty() {
            return Ok(Next { stale, path: self.path, staged: None });
        }
        fs::write(&staged, serde_json::to_string_pretty(&files)? + "\n")?;
        Ok(Next { stale, path: self.path, staged: Some(staged) })
    }
}

impl Next {
    pub(super) fn install(self) -> io::Result<()> {
        self.staged.map_or_else(|| remove_if_present(&self.path), |staged| fs::rename(staged, &self.path))
    }
}

fn fingerprint(path: &Path) -> io::Result<String> {
    let (file, mut start) = (File::open(path)?, Vec::new());
    (&file).take(FINGERPRINTED_BYTES).read_to_end(&mut start)?;
    Ok(format!("{} {}", file.metadata()?.len(), BASE64_STANDARD.encode(Sha256::digest(start))))
}
