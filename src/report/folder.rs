//! The output folder. Every file is written in full beside its place before the first one is replaced, so a full disk or
//! a kill leaves the earlier outputs whole.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::files::{STAGED_PREFIX, Staged};

/// Large enough that a report on a hundred models takes a handful of system calls.
const BUFFER_BYTES: usize = 64 * 1024;

/// No run takes this long between writing a file and putting it in its place.
const LEFTOVER_AGE: Duration = Duration::from_secs(24 * 60 * 60);

/// What the writer of a file is given. It is a concrete type so that small writes are inlined.
pub(crate) type Sink<'f> = BufWriter<&'f mut std::fs::File>;

/// An output that could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write to {}: {cause}; free some space there, or choose another output folder", path.display())]
pub(crate) struct WriteError {
    path: PathBuf,
    cause: io::Error,
}

/// A folder that can be written to.
pub(crate) struct Folder(PathBuf);

/// A finished file that is not in its place yet. Dropping it removes it.
#[must_use]
pub(crate) struct Output {
    path: PathBuf,
    staged: Staged,
}

impl Folder {
    /// Makes the folder and tries it, so that a mistake shows before the slow work.
    pub(crate) fn create(path: &Path) -> Result<Self, WriteError> {
        remove_leftovers(path);
        let tried = std::fs::create_dir_all(path).and_then(|()| Staged::new(&path.join("probe")));
        tried.map(|_| Self(path.to_owned())).map_err(|cause| WriteError { path: path.to_owned(), cause })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// Writes the next contents of the file `name`.
    pub(crate) fn stage(
        &self,
        name: &str,
        write: impl FnOnce(&mut Sink) -> io::Result<()>,
    ) -> Result<Output, WriteError> {
        let path = self.0.join(name);
        let written = Staged::new(&path).and_then(|mut staged| {
            let mut sink = BufWriter::with_capacity(BUFFER_BYTES, staged.file());
            write(&mut sink).and_then(|()| sink.flush())?;
            drop(sink);
            Ok(staged)
        });
        match written {
            Ok(staged) => Ok(Output { path, staged }),
            Err(cause) => Err(WriteError { path, cause }),
        }
    }
}

/// Removes the unfinished files of runs that were killed. This is only tidying, so a failure is ignored.
fn remove_leftovers(folder: &Path) {
    let is_old =
        |entry: &std::fs::DirEntry| Some(entry.metadata().ok()?.modified().ok()?.elapsed().ok()? > LEFTOVER_AGE);
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(STAGED_PREFIX.as_bytes()) && is_old(&entry) == Some(true) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

impl Output {
    pub(crate) fn commit(self) -> Result<(), WriteError> {
        self.staged.commit().map_err(|cause| WriteError { path: self.path, cause })
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn only_old_unfinished_files_are_tidied_away() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder::create(scratch.path()).unwrap();
        let age = |out: &mut Sink| out.get_ref().set_modified(SystemTime::now() - 2 * LEFTOVER_AGE);
        folder.stage("old.csv", age).unwrap().commit().unwrap();
        let killed = format!("{STAGED_PREFIX}killed");
        folder.stage(&killed, age).unwrap().commit().unwrap();
        let running = folder.stage("new.csv", |_| Ok(())).unwrap();
        Folder::create(scratch.path()).unwrap();
        running.commit().unwrap();
        let left = [&killed, "old.csv", "new.csv"].map(|name| scratch.path().join(name).exists());
        assert_eq!(left, [false, true, true]);
    }
}
