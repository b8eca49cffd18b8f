//! The bytes of a model file: mapped if it is large, so that only the pages looked at are read.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, Read};
use std::path::Path;

use memmap2::Mmap;

use super::encoded::Encoded;
use super::error::SourceError;

/// Below this, one `read` is cheaper than setting up a mapping and faulting its pages in.
const LEAST_MAPPED_BYTES: u64 = 128 * 1024;

pub(crate) struct Source {
    /// Declared before `contents`: the watch must end before the addresses can go to another mapping.
    #[cfg(unix)]
    watch: Option<super::guard::Watch>,
    contents: Contents,
    file: File,
    opened: Metadata,
}

enum Contents {
    Read(Vec<u8>),
    Mapped(Mmap),
}

impl Source {
    /// Call [`Self::verify`] before trusting what was made of the bytes.
    pub(crate) fn open(path: &Path) -> Result<Self, SourceError> {
        let mut options = OpenOptions::new();
        // Opening a named pipe would otherwise wait for a writer.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
        let file = options.read(true).open(path).map_err(|error| match error.kind() {
            io::ErrorKind::PermissionDenied => error.into(),
            _ if path.is_symlink() && !path.exists() => SourceError::BrokenLink,
            _ => error.into(),
        })?;
        let opened = file.metadata()?;
        let contents = match opened.len() {
            _ if !opened.is_file() => return Err(SourceError::NotAFile),
            0 => return Err(SourceError::Empty),
            length @ ..LEAST_MAPPED_BYTES => {
                let mut bytes = vec![0; length as usize];
                (&file).read_exact(&mut bytes)?;
                Contents::Read(bytes)
            }
            _ => Contents::Mapped(map(&file)?),
        };
        Ok(Self {
            #[cfg(unix)]
            watch: match &contents {
                Contents::Mapped(mapping) => Some(super::guard::Watch::new(mapping)?),
                Contents::Read(_) => None,
            },
            contents,
            file,
            opened,
        })
    }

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
        // Only Unix reads at an offset in one call.
        let reads_file = cfg!(unix) && matches!(self.contents, Contents::Mapped(_));
        Encoded { all: self.bytes(), storage: reads_file.then_some(&self.file) }
    }

    /// The open file, for reading or copying ranges of it without mapping them in.
    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    /// Fails if the file has changed since it was opened.
    pub(crate) fn verify(&self) -> Result<(), SourceError> {
        #[cfg(unix)]
        if self.watch.as_ref().is_some_and(super::guard::Watch::tripped) {
            return Err(SourceError::Changed);
        }
        let stamp = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
        let unchanged =
            matches!(self.contents, Contents::Read(_)) || stamp(&self.file.metadata()?) == stamp(&self.opened);
        if unchanged { Ok(()) } else { Err(SourceError::Changed) }
    }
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
