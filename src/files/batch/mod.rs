//! Files that are written in full, and then put in their places together.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock};

use rustc_hash::FxHashSet;

use super::error::{Fault, WriteError};
use super::inputs::Inputs;
use super::ledger::{self, Ledger};
use super::lock::LockFile;
use super::scratch::{Scratch, uninterrupted};
use super::system::{copy_access, is_stream, remove_if_present};
use crate::sorting;
use crate::threads::locked;

/// Large enough that a report on a hundred models takes a handful of system calls.
const BUFFER_BYTES: usize = 64 * 1024;

/// What the writer of a file is given. It is a concrete type so that small writes are inlined.
pub(crate) type Sink<'f> = BufWriter<&'f mut File>;

/// What a batch must know about one of its files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Plain,
    /// A later batch of the same name may not have it, and then removes it.
    Optional,
    /// A model whose weights are in another file of the batch. It never stands beside those of another batch.
    ModelWithSideFile,
}

struct Staged {
    role: Role,
    /// Relative to the batch's folder.
    name: PathBuf,
    path: PathBuf,
    memo: String,
}

/// Files that replace those of an earlier batch together. Dropping it changes nothing. Threads may share it.
pub(crate) struct Batch {
    folder: PathBuf,
    /// What the files are, such as `scan`, if the user named their folder and not each of them.
    name: Option<String>,
    scratch: Scratch,
    inputs: Mutex<Inputs>,
    staged: Mutex<Vec<Staged>>,
    spared: Mutex<BTreeSet<PathBuf>>,
    retired: Vec<PathBuf>,
    /// The ledger as it was when it was first asked for a memo.
    earlier: OnceLock<Ledger>,
    /// The folders that hold the files of absorbed batches.
    absorbed: Vec<Scratch>,
}

impl Batch {
    /// For the file `path` and others beside it. Also returns its name within the batch.
    pub(crate) fn for_file(path: &Path, inputs: Inputs) -> Result<(Self, &Path), WriteError> {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name().map(Path::new)) else {
            return Err(Fault::NoFile.at(path));
        };
        let batch = Self::new(folder, None, inputs)?;
        batch.check(name).map(|()| (batch, name))
    }

    /// For the files that `name` stands for in `folder`. Batches of one name take turns at replacing them.
    pub(crate) fn for_folder(folder: &Path, name: &str, inputs: Inputs) -> Result<Self, WriteError> {
        Self::new(folder, Some(name.to_owned()), inputs)
    }

    /// Fails now, before the slow work, if nothing can be written there. The folder is made only with the files.
    fn new(folder: &Path, name: Option<String>, inputs: Inputs) -> Result<Self, WriteError> {
        if crate::address::is_url(folder) {
            return Err(Fault::Url.at(folder));
        }
        let nearest = folder.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(Path::new("."));
        if !nearest.is_dir() {
            return Err(Fault::NoFolder(nearest.to_owned()).at(folder));
        }
        let scratch =
            Scratch::within(nearest).map_err(WriteError::at(if folder == Path::new("") { nearest } else { folder }))?;
        let (inputs, staged) = (Mutex::new(inputs), Mutex::default());
        let (spared, retired, earlier, absorbed) = Default::default();
        Ok(Self { folder: folder.to_owned(), name, scratch, inputs, staged, spared, retired, earlier, absorbed })
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// For inputs that become known during the work, such as side files.
    pub(crate) fn inputs(&self) -> MutexGuard<'_, Inputs> {
        locked(&self.inputs)
    }

    /// Fails unless a file may be put at `name`.
    pub(crate) fn check(&self, name: impl AsRef<Path>) -> Result<(), WriteError> {
        let path = self.folder.join(name);
        if is_stream(&path) { Err(Fault::NoFile.at(&path)) } else { check(&path, &mut self.inputs()) }
    }

    /// Writes the next contents of the file `name`.
    pub(crate) fn write(
        &self,
        name: impl AsRef<Path>,
        role: Role,
        write: impl FnOnce(&mut Sink) -> io::Result<()>,
    ) -> Result<(), WriteError> {
        let written = self.create(&name, role).and_then(|mut file| {
            let mut sink = BufWriter::with_capacity(BUFFER_BYTES, &mut file);
            write(&mut sink).and_then(|()| sink.flush())
        });
        written.map_err(WriteError::at(&self.folder.join(name)))
    }

    /// An empty, unbuffered file for the next contents of `name`.
    pub(crate) fn create(&self, name: impl AsRef<Path>, role: Role) -> io::Result<File> {
        let path = self.scratch.fresh_path();
        let file = File::create_new(&path)?;
        locked(&self.staged).push(Staged { role, name: name.as_ref().to_owned(), path, memo: String::new() });
        Ok(file)
    }

    /// Leaves an optional file of an earlier batch where it is, although this one does not write it.
    pub(crate) fn spare(&self, name: impl Into<PathBuf>) {
        locked(&self.spared).insert(name.into());
    }

    /// Keeps a few words with an optional file that was just written, for the next batch to read.
    pub(crate) fn add_memo(&self, name: &Path, memo: String) {
        if let Some(file) = locked(&self.staged).iter_mut().rfind(|file| file.name == name) {
            file.memo = memo;
        }
    }

    /// The memo of a file that an earlier batch wrote, if the file is still as it was written.
    pub(crate) fn memo(&self, name: &Path) -> Option<&str> {
        let batch = self.name.as_ref()?;
        self.earlier.get_or_init(|| Ledger::read(&self.folder, batch)).memo(name)
    }

    /// Takes over the files of another batch of the same folder and name.
    pub(crate) fn absorb(&mut self, other: Self) {
        locked(&self.staged).append(&mut locked(&other.staged));
        locked(&self.spared).append(&mut locked(&other.spared));
        self.absorbed.push(other.scratch);
    }

    /// Removes a file that an earlier batch is known to have written, unless this one writes it too.
    pub(crate) fn retire(&mut self, name: impl Into<PathBuf>) {
        self.retired.push(name.into());
    }

    /// Fails if [`Self::commit`] would refuse a file.
    pub(crate) fn verify(&self) -> Result<(), WriteError> {
        locked(&self.staged).iter().map(|file| &file.name).chain(&self.retired).try_for_each(|name| self.check(name))
    }

    /// Puts every file in its place, and removes what the batch before wrote and this one does not.
    ///
    /// Ctrl-C waits for the end of that. A kill leaves a note in a named batch's folder, which the next one removes.
    pub(crate) fn commit(self) -> Result<(), WriteError> {
        self.verify()?;
        let failed = WriteError::at(&self.folder);
        fs::create_dir_all(&self.folder).map_err(&failed)?;
        uninterrupted(|| {
            let Some(name) = &self.name else { return self.place() };
            let mut note = LockFile::acquire(&self.folder.join(format!("UNFINISHED-{name}.txt"))).map_err(&failed)?;
            let ledger = self.next_ledger(name).map_err(&failed)?;
            note.keep_with(UNFINISHED).map_err(&failed)?;
            self.remove_stale(&ledger.stale)?;
            ledger.install().map_err(&failed)?;
            self.place().map(|()| note.remove())
        })
    }

    fn next_ledger(&self, name: &str) -> io::Result<ledger::Next> {
        let staged = locked(&self.staged);
        let optional = staged.iter().filter(|file| file.role == Role::Optional);
        let optional = optional.map(|file| (file.name.as_path(), file.path.as_path(), file.memo.as_str()));
        Ledger::read(&self.folder, name).next(optional, &locked(&self.spared), self.scratch.fresh_path())
    }

    fn remove_stale(&self, recorded: &[PathBuf]) -> Result<(), WriteError> {
        let staged = locked(&self.staged);
        let current: FxHashSet<_> = staged.iter().map(|file| &file.name).collect();
        for name in recorded.iter().chain(&self.retired).filter(|name| !current.contains(name)) {
            if self.check(name).is_ok() {
                let path = self.folder.join(name);
                remove_if_present(&path).map_err(WriteError::at(&path))?;
                // Only an empty folder can be removed so.
                let emptied = name.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
                let _ = emptied.map(|folder| self.folder.join(folder)).try_for_each(fs::remove_dir);
            }
        }
        Ok(())
    }

    fn place(&self) -> Result<(), WriteError> {
        let mut staged = locked(&self.staged);
        sorting::sort_by_key(&mut staged, |file| file.role);
        let each = |step: &dyn Fn(&Staged, &Path) -> io::Result<()>| {
            staged.iter().try_for_each(|file| {
                let place = self.folder.join(&file.name);
                step(file, &place).map_err(WriteError::at(&place))
            })
        };
        each(&|file, place| {
            place.parent().filter(|&folder| folder != self.folder).map_or(Ok(()), fs::create_dir_all)?;
            copy_access(place, &file.path)
        })?;
        each(&|file, place| if file.role == Role::ModelWithSideFile { remove_if_present(place) } else { Ok(()) })?;
        each(&|file, place| fs::rename(&file.path, place))
    }
}

const UNFINISHED: &str = "zooscan was stopped while it replaced its files here, so they may come from two runs.\n\
                          Run it again, which removes this note.\n";

/// Fails now, before the slow work, if [`write`] would refuse `path`.
pub(crate) fn check(path: &Path, inputs: &mut Inputs) -> Result<(), WriteError> {
    if path.is_dir() {
        Err(Fault::NoFile.at(path))
    } else if path.is_file() && inputs.contains(path) {
        Err(Fault::Input.at(path))
    } else {
        Ok(())
    }
}

/// Replaces the file at `path` with `contents`. A pipe or a device, such as `/dev/stdout`, is written to.
pub(crate) fn write(path: &Path, contents: &[u8], mut inputs: Inputs) -> Result<(), WriteError> {
    check(path, &mut inputs)?;
    if is_stream(path) {
        let stream = File::options().append(true).open(path);
        return stream.and_then(|mut stream| stream.write_all(contents)).map_err(WriteError::at(path));
    }
    let (batch, name) = Batch::for_file(path, inputs)?;
    batch.write(name, Role::Plain, |out| out.write_all(contents))?;
    batch.commit()
}
