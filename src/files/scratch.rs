//! Hidden folders for unfinished files. Each goes when its work ends or is interrupted, or else with the next run.

use std::cell::Cell;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::threads::locked;

/// The file in a scratch folder that its process holds a lock on, for as long as it lives.
const IN_USE: &str = "in-use";
/// When a scratch folder whose lock cannot tell is taken to be abandoned.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// The scratch folders of this process.
static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
/// Held while files are put in their places.
static PLACING: Mutex<()> = Mutex::new(());

/// A hidden folder that only its user can read. Dropping it removes it.
#[derive(Debug)]
pub(crate) struct Scratch {
    path: PathBuf,
    in_use: Option<File>,
    paths_given: AtomicUsize,
}

impl Scratch {
    const PREFIX: &str = ".zooscan-";
    const RANDOM_CHARS: usize = 6;

    /// Whether `name` is that of a scratch folder.
    pub(crate) fn is_named(name: &str) -> bool {
        let random = name.strip_prefix(Self::PREFIX).unwrap_or_default();
        random.len() == Self::RANDOM_CHARS && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
    }

    /// Makes one in `folder`, and removes those that killed processes have left there.
    pub(crate) fn within(folder: &Path) -> io::Result<Self> {
        remove_abandoned(folder);
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let mut live = locked(&LIVE);
        let made = builder.prefix(Self::PREFIX).rand_bytes(Self::RANDOM_CHARS).tempdir_in(folder)?;
        // The file gets its name once it is locked, so that no other process finds it free.
        let unnamed = made.path().join("locking");
        let in_use = File::create_new(&unnamed)?;
        if in_use.try_lock().is_ok() {
            fs::rename(unnamed, made.path().join(IN_USE))?;
        }
        let path = made.keep();
        live.push(path.clone());
        Ok(Self { path, in_use: Some(in_use), paths_given: AtomicUsize::new(0) })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// A path in the folder that no one else is given. It has no extension, so no search takes it for a model.
    pub(crate) fn fresh_path(&self) -> PathBuf {
        self.path.join(self.paths_given.fetch_add(1, Ordering::Relaxed).to_string())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut live = locked(&LIVE);
        live.retain(|path| *path != self.path);
        // An open file keeps its folder in place on Windows and on NFS.
        self.in_use = None;
        let _ = fs::remove_dir_all(&self.path);
    }
}

/// This is only tidying, so a failure is ignored.
fn remove_abandoned(folder: &Path) {
    let is_old = |path: &Path| Some(path.symlink_metadata().ok()?.modified().ok()?.elapsed().ok()? > ABANDONED_AFTER);
    let is_abandoned = |path: &PathBuf| match File::options().write(true).open(path.join(IN_USE)) {
        Ok(in_use) => in_use.try_lock().is_ok(),
        Err(_) => is_old(path) == Some(true),
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let scratches = entries.filter(|entry| entry.file_name().to_str().is_some_and(Scratch::is_named));
    for path in scratches.map(|entry| entry.path()).filter(is_abandoned) {
        let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
    }
}

/// Runs `step` to its end even if the process is interrupted meanwhile. Steps may nest.
pub(crate) fn uninterrupted<T>(step: impl FnOnce() -> T) -> T {
    thread_local!(static IS_PLACING: Cell<bool> = const { Cell::new(false) });
    if IS_PLACING.replace(true) {
        return step();
    }
    let _placing = locked(&PLACING);
    let result = step();
    IS_PLACING.set(false);
    result
}

/// For a process that is about to end: removes its scratch folders, and stops its other threads from making any more,
/// or from putting files in their places, for as long as the result is held.
#[cfg_attr(not(unix), expect(dead_code, reason = "only Unix has the signals that call for it"))]
pub(crate) fn remove_all_and_hold() -> impl Sized {
    /// Other threads may still be adding files.
    const TRIES: usize = 100;
    let held = (locked(&PLACING), locked(&LIVE));
    for path in held.1.iter() {
        (0..TRIES).any(|_| fs::remove_dir_all(path).is_ok());
    }
    held
}
