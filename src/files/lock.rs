//! A file by which processes take turns, and which is there only while one has its turn.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

/// The turn ends when this is dropped, or the process dies.
pub(crate) struct LockFile {
    path: PathBuf,
    handle: Handle,
    is_kept: bool,
}

impl LockFile {
    /// Waits until no other process holds the file.
    pub(crate) fn acquire(path: &Path) -> io::Result<Self> {
        loop {
            // A link here would have some other file written to.
            if path.is_symlink() {
                fs::remove_file(path)?;
            }
            let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
            // A file system without locks can still be written to, by one process at a time.
            let _ = file.lock();
            let is_kept = file.metadata()?.len() > 0;
            let handle = Handle::from_file(file)?;
            // The process before may have removed the file while this one waited for it.
            if Handle::from_path(path).is_ok_and(|named| named == handle) {
                return Ok(Self { path: path.to_owned(), handle, is_kept });
            }
        }
    }

    /// Makes the file a note that outlasts the turn, unless [`Self::remove`] is called.
    pub(super) fn keep_with(&mut self, note: &str) -> io::Result<()> {
        self.handle.as_file_mut().write_all(note.as_bytes()).inspect(|()| self.is_kept = true)
    }

    pub(super) fn remove(mut self) {
        self.is_kept = false;
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        if !self.is_kept {
            // The next turn takes over a file that stays.
            let _ = fs::remove_file(&self.path);
        }
    }
}
