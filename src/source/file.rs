//! The bytes of a model file: mapped if it is large, so that only the pages looked at are read.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use bumpalo::Bump;
use memmap2::{Mmap, MmapOptions};

use super::disk::DiskFile;
use super::encoded::Encoded;
use super::error::SourceError;
use super::read_at::ReadAt;

/// Below this, one `read` is cheaper than setting up a mapping and faulting its pages in.
pub(super) const LEAST_MAPPED_BYTES: usize = 128 * 1024;

/// All bytes of a file on a disk, the weights too.
pub(crate) struct Source {
    /// Declared before `contents`: the watch must end before the addresses can go to another mapping.
    #[cfg(unix)]
    watch: Option<super::guard::Watch>,
    contents: Contents,
    disk: DiskFile,
    /// See [`Encoded`].
    copies: Bump,
}

enum Contents {
    Read(Vec<u8>),
    Mapped(Mmap),
}

impl Source {
    /// Call [`Self::verify`] before trusting what was made of the bytes.
    pub(crate) fn open(path: &Path) -> Result<Self, SourceError> {
        Self::new(DiskFile::open(path)?)
    }

    pub(super) fn new(disk: DiskFile) -> Result<Self, SourceError> {
        let contents = match disk.length() {
            length @ ..LEAST_MAPPED_BYTES => {
                let mut bytes = vec![0; length];
                (&disk.file).read_exact(&mut bytes)?;
                Contents::Read(bytes)
            }
            length => Contents::Mapped(map(&disk.file, length)?),
        };
        Ok(Self {
            #[cfg(unix)]
            watch: match &contents {
                Contents::Mapped(mapping) => Some(super::guard::Watch::new(mapping)?),
                Contents::Read(_) => None,
            },
            contents,
            disk,
            copies: Bump::new(),
        })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        match &self.contents {
            Contents::Read(bytes) => bytes,
            Contents::Mapped(mapping) => mapping,
        }
    }

    pub(crate) fn encoded(&self) -> Encoded<'_> {
        self.disk.stop_read_ahead();
        // Only Unix reads at an offset in one call.
        let reads_file = cfg!(unix) && matches!(self.contents, Contents::Mapped(_));
        Encoded { all: self.bytes(), storage: reads_file.then_some((&self.disk.file as _, &self.copies)) }
    }

    /// The open file, for reading or copying ranges of it without mapping them in.
    pub(crate) fn file(&self) -> &File {
        &self.disk.file
    }

    /// Fails if the file has changed since it was opened, or a page of it could not be read.
    pub(crate) fn verify(&self) -> Result<(), SourceError> {
        if matches!(self.contents, Contents::Mapped(_)) {
            self.disk.verify()?;
        }
        // A fault in the mapping of a file that is as it was is how the kernel reports a failed read.
        #[cfg(unix)]
        if self.watch.as_ref().is_some_and(super::guard::Watch::tripped) {
            return Err(io::Error::from_raw_os_error(libc::EIO).into());
        }
        Ok(())
    }
}

#[allow(unsafe_code, reason = "mapping a file is unsafe by nature")]
fn map(file: &File, length: usize) -> io::Result<Mmap> {
    // It is private because a FUSE mount with `direct_io` allows no other kind.
    // SAFETY: the mapping is only read. If another process changes the file, we see other bytes (zeros, through
    // `guard`, where it was cut short); every index into them is checked, and `verify` then voids the result.
    let mapping = unsafe { MmapOptions::new().len(length).map_copy_read_only(file)? };
    // Read-ahead would pull in the weights that lie between the tensors' headers.
    #[cfg(unix)]
    mapping.advise(memmap2::Advice::Random)?;
    Ok(mapping)
}
