//! All that the walk over a model asks of its storage.

use std::fs::File;
use std::io;

pub(crate) trait ReadAt {
    /// Fills `into` with the bytes from the offset `start` on.
    fn read_at(&self, start: usize, into: &mut [u8]) -> io::Result<()>;

    /// Whether a read that goes backwards must start again from the beginning.
    fn is_stream(&self) -> bool {
        false
    }

    /// Fails if the reads so far may not all be of one version of the file.
    fn verify(&self) -> io::Result<()> {
        Ok(())
    }
}

impl ReadAt for File {
    #[cfg(unix)]
    fn read_at(&self, start: usize, into: &mut [u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(self, into, start as u64)
    }

    #[cfg(not(unix))]
    fn read_at(&self, start: usize, into: &mut [u8]) -> io::Result<()> {
        let mut file = self;
        io::Seek::seek(&mut file, io::SeekFrom::Start(start as u64))?;
        io::Read::read_exact(&mut file, into)
    }
}

impl ReadAt for &[u8] {
    fn read_at(&self, start: usize, into: &mut [u8]) -> io::Result<()> {
        into.copy_from_slice(&self[start..][..into.len()]);
        Ok(())
    }
}
