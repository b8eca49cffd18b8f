//! Between storage that is read at an offset and storage that is read from its start.

use std::cell::RefCell;
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::ops::Range;
use std::rc::Rc;

use super::read_at::ReadAt;

const LEAST_READ_BYTES: usize = 32 << 10;
const MOST_READ_BYTES: usize = 2 << 20;

/// Drops the next `skipped` bytes of `stream`, and fills `into` with those that follow.
pub(super) fn read_after(stream: &mut dyn Read, skipped: usize, into: &mut [u8]) -> io::Result<()> {
    io::copy(&mut stream.take(skipped as u64), &mut io::sink())?;
    stream.read_exact(into)
}

/// A part of some storage as a file. Its reads grow for as long as they follow on from each other.
pub(super) struct Reader {
    storage: Rc<dyn ReadAt>,
    extent: Range<usize>,
    /// These two are offsets in the storage.
    position: usize,
    buffer_start: usize,
    buffer: Vec<u8>,
}

impl Reader {
    pub(super) fn new(storage: Rc<dyn ReadAt>, extent: Range<usize>) -> Self {
        Self { storage, position: extent.start, buffer_start: extent.start, extent, buffer: Vec::new() }
    }
}

impl BufRead for Reader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let buffered = self.buffer_start..self.buffer_start + self.buffer.len();
        if self.position >= self.extent.end {
            return Ok(&[]);
        } else if !buffered.contains(&self.position) {
            let wanted = if self.position == buffered.end { 2 * buffered.len() } else { 0 };
            let mut buffer = std::mem::take(&mut self.buffer);
            buffer.resize(wanted.clamp(LEAST_READ_BYTES, MOST_READ_BYTES).min(self.extent.end - self.position), 0);
            self.storage.read_at(self.position, &mut buffer)?;
            (self.buffer_start, self.buffer) = (self.position, buffer);
        }
        Ok(&self.buffer[self.position - self.buffer_start..])
    }

    fn consume(&mut self, bytes: usize) {
        self.position += bytes;
    }
}

impl Read for Reader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let bytes = self.fill_buf()?.read(into)?;
        self.consume(bytes);
        Ok(bytes)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => self.extent.start.checked_add(offset as usize),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset as isize),
            SeekFrom::End(offset) => self.extent.end.checked_add_signed(offset as isize),
        };
        self.position = position.filter(|&position| position >= self.extent.start).ok_or(io::ErrorKind::InvalidData)?;
        Ok((self.position - self.extent.start) as u64)
    }
}

/// What a part of some storage unpacks to. A read that goes backwards unpacks it again from the start.
pub(super) struct Unpacked {
    storage: Rc<dyn ReadAt>,
    extent: Range<usize>,
    unpack: Box<dyn Fn(Reader) -> Box<dyn Read>>,
    /// With how much of it has been read.
    stream: RefCell<Option<(Box<dyn Read>, usize)>>,
}

impl Unpacked {
    pub(super) fn new(
        storage: Rc<dyn ReadAt>,
        extent: Range<usize>,
        unpack: Box<dyn Fn(Reader) -> Box<dyn Read>>,
    ) -> Self {
        Self { storage, extent, unpack, stream: RefCell::default() }
    }
}

impl ReadAt for Unpacked {
    fn read_at(&self, start: usize, into: &mut [u8]) -> io::Result<()> {
        let from_start = || ((self.unpack)(Reader::new(self.storage.clone(), self.extent.clone())), 0);
        let going_on = self.stream.take().filter(|&(_, position)| position <= start);
        let (mut stream, position) = going_on.unwrap_or_else(from_start);
        read_after(&mut stream, start - position, into).map_err(super::error::as_damage)?;
        self.stream.replace(Some((stream, start + into.len())));
        Ok(())
    }

    fn is_stream(&self) -> bool {
        true
    }

    fn verify(&self) -> io::Result<()> {
        self.storage.verify()
    }
}
