//! An open file on a disk, and how long it took to answer.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use super::error::{SourceError, replaced};
use super::read_at::ReadAt;

/// A local disk opens a file and gives its first byte sooner, even with a cold cache. A mount over a network does not.
const SLOW: Duration = Duration::from_micros(1500);

pub(super) struct DiskFile {
    pub(super) file: File,
    pub(super) opened: Metadata,
    began: Instant,
}

impl DiskFile {
    pub(super) fn open(path: &Path) -> Result<Self, SourceError> {
        let (began, mut options) = (Instant::now(), OpenOptions::new());
        // Opening a named pipe would otherwise wait for a writer.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
        let file = options.read(true).open(path).map_err(|error| match error.kind() {
            io::ErrorKind::PermissionDenied => error.into(),
            _ if path.is_symlink() && !path.exists() => SourceError::BrokenLink,
            _ => error.into(),
        })?;
        let opened = file.metadata()?;
        match opened.len() {
            _ if !opened.is_file() => Err(SourceError::NotAFile),
            0 => Err(SourceError::Empty),
            _ => Ok(Self { file, opened, began }),
        }
    }

    pub(super) fn length(&self) -> usize {
        self.opened.len() as usize
    }

    /// Read-ahead would pull in the weights. Without this advice, reading is only slower.
    pub(super) fn stop_read_ahead(&self) {
        #[cfg(target_os = "linux")]
        let _ = rustix::fs::fadvise(&self.file, 0, None, rustix::fs::Advice::Random);
    }

    /// Times a first read. The answer only chooses how to read the file, and never shows in a result.
    pub(super) fn is_slow(&self) -> bool {
        self.stop_read_ahead();
        (&self.file).read(&mut [0]).is_ok() && self.began.elapsed() > SLOW
    }
}

/// Whether each read of the file at `path` is a wait.
pub(crate) fn is_slow(path: &Path) -> bool {
    DiskFile::open(path).is_ok_and(|file| file.is_slow())
}

impl ReadAt for DiskFile {
    fn read_at(&self, start: usize, into: &mut [u8]) -> io::Result<()> {
        self.file.read_at(start, into)
    }

    fn verify(&self) -> io::Result<()> {
        let stamp = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
        if stamp(&self.file.metadata()?) == stamp(&self.opened) { Ok(()) } else { Err(replaced()) }
    }
}
