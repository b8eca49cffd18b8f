//! Small steps on files that the parts of the writer share.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// The system's names for open files are links that must stay, even where they lead to a regular file.
pub(super) fn is_stream(path: &Path) -> bool {
    let is_systems = |folder: PathBuf| folder == Path::new("/dev") || folder.starts_with("/proc");
    let names_open_file = || path.parent().and_then(|folder| folder.canonicalize().ok()).is_some_and(is_systems);
    path.metadata().is_ok_and(|found| !found.is_dir() && (!found.is_file() || (path.is_symlink() && names_open_file())))
}

/// Gives `new` the mode of `old`, if there is one, and its owner and group as far as this user may.
pub(crate) fn copy_access(old: &Path, new: &Path) -> io::Result<()> {
    let Ok(old) = old.metadata() else { return Ok(()) };
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, chown};
        let _ = chown(new, Some(old.uid()), Some(old.gid())).or_else(|_| chown(new, None, Some(old.gid())));
    }
    // Some file systems have one mode for all files, and refuse to set any.
    if new.metadata()?.permissions() == old.permissions() {
        Ok(())
    } else {
        fs::set_permissions(new, old.permissions())
    }
}

pub(super) fn remove_if_present(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
