//! Changing a history. The file is never written in place: a changed copy takes its place in one step.
//!
//! SQLite's own way needs the journal beside the file to recover from a kill, and CI caches keep the file alone.

use std::fs::{self, File};
use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::Connection;

use super::file::{Fault, History, PATIENCE, checked, current, in_memory, migrate};
use crate::error::Error;
use crate::files::{self, LockFile, Scratch};

/// The history as it is now, which no other process changes meanwhile. Dropping it discards the changes.
pub(crate) struct Revision {
    history: History,
    copy: PathBuf,
    /// The history's own file, if its path is a link.
    original: PathBuf,
    _scratch: Scratch,
    _turn: LockFile,
}

impl History {
    /// Opens a history to add to it later, which makes the file if need be. Fails now if that could not be done.
    pub(crate) fn create(path: &Path) -> Result<Self, Error> {
        let history = Self::connect(path, || if path.exists() { current(path) } else { in_memory(None) })?;
        room_for_copy(path).map(|_| history).map_err(|fault| fault.of(path))
    }

    /// Waits for other runs to finish their changes. What they stored is in the revision.
    pub(crate) fn revise(self) -> Result<Revision, Error> {
        let Self { path, connection, results } = self;
        drop(connection);
        let begin = || -> Result<_, Fault> {
            let (original, scratch) = room_for_copy(&path)?;
            let name = original.file_name().unwrap_or_default().to_string_lossy();
            let turn = LockFile::acquire(&original.with_file_name(format!(".{name}.zooscan-lock")))?;
            let copy = scratch.fresh_path();
            if original.exists() {
                // Opening it undoes what another program left half written.
                drop(checked(&original)?);
                io::copy(&mut File::open(&original)?, &mut File::create_new(&copy)?)?;
            }
            let mut connection = Connection::open(&copy)?;
            connection.pragma_update(None, "journal_mode", "memory")?;
            migrate(&mut connection)?;
            let history = History { path: path.clone(), connection: connection.into(), results };
            Ok(Revision { history, copy, original, _scratch: scratch, _turn: turn })
        };
        begin().map_err(|fault| fault.of(&path))
    }
}

/// The file that `path` leads to, and a scratch folder beside it. Fails if the file could not be changed.
fn room_for_copy(path: &Path) -> Result<(PathBuf, Scratch), Fault> {
    if crate::address::is_url(path) {
        return Err(std::io::Error::other("it is a URL, and a history must be on a disk").into());
    }
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    match path.read_link() {
        Ok(target) if !path.exists() && !folder.join(&target).is_symlink() => room_for_copy(&folder.join(target)),
        _ if path.symlink_metadata().is_ok() => {
            let original = path.canonicalize()?;
            File::options().write(true).open(&original)?;
            Ok(Scratch::within(original.parent().unwrap_or(folder)).map(|scratch| (original.clone(), scratch))?)
        }
        _ => Ok((path.clone(), Scratch::within(folder)?)),
    }
}

impl Revision {
    /// Puts the changed history in its place.
    pub(crate) fn commit(self) -> Result<(), Error> {
        let History { path, connection, .. } = self.history;
        drop(connection);
        let replaced =
            files::copy_access(&self.original, &self.copy).and_then(|()| replace(&self.copy, &self.original));
        replaced.map_err(|cause| Fault::from(cause).of(&path))
    }
}

/// Windows refuses for as long as another run has the file open.
fn replace(copy: &Path, original: &Path) -> io::Result<()> {
    let began = Instant::now();
    let is_held = |error: &io::Error| cfg!(windows) && error.kind() == io::ErrorKind::PermissionDenied;
    loop {
        match fs::rename(copy, original) {
            Err(error) if is_held(&error) && began.elapsed() < PATIENCE => {
                std::thread::sleep(Duration::from_millis(50))
            }
            outcome => return outcome,
        }
    }
}

impl Deref for Revision {
    type Target = History;

    fn deref(&self) -> &History {
        &self.history
    }
}
