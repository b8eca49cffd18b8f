//! Output files that are whole or absent, whatever stops the run.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Starts the name of a file that is not in its place yet.
pub(crate) const STAGED_PREFIX: &str = ".zooscan-";

/// A file being written beside its destination. Dropping it leaves the destination as it was.
///
/// To replace several files together, write them all before committing the first.
pub(crate) struct Staged {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Staged {
    pub(crate) fn new(destination: &Path) -> io::Result<Self> {
        // A link stays a link: the file that it points to is the one replaced.
        let destination = destination.canonicalize().unwrap_or_else(|_| destination.to_owned());
        let folder = destination.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let create = |path: &Path| std::fs::File::create_new(path);
        let file = tempfile::Builder::new().prefix(STAGED_PREFIX).make_in(folder, create)?;
        Ok(Self { file, destination })
    }

    /// The open file, unbuffered.
    pub(crate) fn file(&mut self) -> &mut std::fs::File {
        self.file.as_file_mut()
    }

    /// Puts the file in its place, in one step.
    pub(crate) fn commit(self) -> io::Result<()> {
        self.file.persist(&self.destination).map(drop).map_err(|failure| failure.error)
    }
}

/// Replaces the file at `path` with `contents`, atomically. A pipe or a device, such as `/dev/stdout`, is written to.
pub(crate) fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return std::fs::write(path, contents);
    }
    let mut staged = Staged::new(path)?;
    staged.file().write_all(contents)?;
    staged.commit()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn a_link_is_written_through() {
        let folder = tempfile::tempdir().unwrap();
        let (link, target) = (folder.path().join("link"), folder.path().join("target"));
        write(&target, b"old").unwrap();
        std::os::unix::fs::symlink(&target, &link).unwrap();
        write(&link, b"new").unwrap();
        assert_eq!((link.is_symlink(), std::fs::read(&target).unwrap()), (true, b"new".to_vec()));
    }

    #[test]
    fn an_abandoned_write_leaves_only_the_old_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.csv");
        write(&path, b"old").unwrap();
        Staged::new(&path).unwrap().file().write_all(b"new").unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
