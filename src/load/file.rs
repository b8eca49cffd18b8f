//! The bytes of a model file: mapped if it is large, so that only the pages looked at are read.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use memmap2::Mmap;

use super::LoadError;
use crate::ir::Format;

/// Below this, one `read` is cheaper than setting up a mapping and faulting its pages in.
const LEAST_MAPPED_BYTES: u64 = 128 * 1024;

pub(crate) struct ModelFile {
    /// Declared before `contents`: the watch must end before the addresses can go to another mapping.
    #[cfg(unix)]
    watch: Option<super::guard::Watch>,
    contents: Contents,
    file: File,
    opened: Metadata,
    path: PathBuf,
}

enum Contents {
    Read(Vec<u8>),
    Mapped(Mmap),
}

/// The bytes of a model, which can also be copied out without faulting their pages in.
#[derive(Clone, Copy)]
pub(crate) struct Encoded<'f> {
    pub(super) all: &'f [u8],
    /// The file that `all` is a mapping of.
    #[cfg_attr(not(unix), expect(dead_code, reason = "only Unix reads at an offset without moving the cursor"))]
    mapped: Option<&'f File>,
}

impl<'f> From<&'f [u8]> for Encoded<'f> {
    fn from(all: &'f [u8]) -> Self {
        Self { all, mapped: None }
    }
}

impl Encoded<'_> {
    pub(super) fn copy_from(self, start: usize, into: &mut [u8]) -> io::Result<()> {
        #[cfg(unix)]
        if let Some(file) = self.mapped {
            return std::os::unix::fs::FileExt::read_exact_at(file, into, start as u64);
        }
        into.copy_from_slice(&self.all[start..][..into.len()]);
        Ok(())
    }
}

/// Opens a file that should hold a model. Call [`ModelFile::verify`] before trusting what was made of it.
pub(crate) fn open(path: &Path) -> Result<ModelFile, LoadError> {
    let mut options = OpenOptions::new();
    // Opening a named pipe would otherwise wait for a writer.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
    let file = options.read(true).open(path).map_err(|error| match error.kind() {
        io::ErrorKind::PermissionDenied => LoadError::NoPermission,
        _ if path.is_symlink() && !path.exists() => LoadError::BrokenLink,
        _ => LoadError::Io(error),
    })?;
    let opened = file.metadata()?;
    let contents = match opened.len() {
        _ if !opened.is_file() => return Err(LoadError::NotAFile),
        0 => return Err(LoadError::Empty),
        length @ ..LEAST_MAPPED_BYTES => {
            let mut bytes = vec![0; length as usize];
            (&file).read_exact(&mut bytes)?;
            Contents::Read(bytes)
        }
        _ => Contents::Mapped(map(&file)?),
    };
    Ok(ModelFile {
        #[cfg(unix)]
        watch: match &contents {
            Contents::Mapped(mapping) => Some(super::guard::Watch::new(mapping)?),
            Contents::Read(_) => None,
        },
        contents,
        file,
        opened,
        path: path.to_owned(),
    })
}

#[allow(unsafe_code, reason = "mapping a file is unsafe by nature")]
fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: the mapping is only read. If another process changes the file, we see other bytes (zeros, through
    // `guard`, where it was cut short); every index into them is checked, and `verify` then voids the result.
    let mapping = unsafe { Mmap::map(file)? };
    // Read-ahead would pull in the weights that lie between the tensors' headers.
    #[cfg(unix)]
    mapping.advise(memmap2::Advice::Random)?;
    Ok(mapping)
}

impl ModelFile {
    pub(crate) fn bytes(&self) -> &[u8] {
        match &self.contents {
            Contents::Read(bytes) => bytes,
            Contents::Mapped(mapping) => mapping,
        }
    }

    pub(crate) fn encoded(&self) -> Encoded<'_> {
        // As for the mapping, read-ahead is unwanted. Without this advice, reading is only slower.
        #[cfg(target_os = "linux")]
        let _ = rustix::fs::fadvise(&self.file, 0, None, rustix::fs::Advice::Random);
        Encoded { all: self.bytes(), mapped: matches!(self.contents, Contents::Mapped(_)).then_some(&self.file) }
    }

    pub(crate) fn format(&self) -> Format {
        super::format_of(self.bytes())
    }

    /// The open file, for copying ranges of it without mapping them in.
    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    /// Fails if the file has changed since it was opened. That voids any result, and explains any other error.
    pub(crate) fn verify(&self) -> Result<(), LoadError> {
        #[cfg(unix)]
        if self.watch.as_ref().is_some_and(super::guard::Watch::tripped) {
            return Err(LoadError::Changed);
        }
        let stamp = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
        let unchanged =
            matches!(self.contents, Contents::Read(_)) || stamp(&self.file.metadata()?) == stamp(&self.opened);
        if unchanged { Ok(()) } else { Err(LoadError::Changed) }
    }

    /// Looks beside the path as given, not beside a link's target: that is where a Hugging Face cache has it.
    pub(super) fn has_neighbour(&self, name: &str) -> bool {
        self.path.with_file_name(name).exists()
    }
}
