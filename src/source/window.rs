//! The one walk that steps over weights: it reads each field's head, and its contents only when asked.

use std::io;
use std::ops::Range;

use super::error::SourceError;
use super::read_at::ReadAt;
use crate::wire::{self, Head, LONGEST_HEAD, WireError};

/// Reads end at a multiple of this, since the disk delivers whole pages anyway.
pub(super) const PAGE_BYTES: usize = 4096;
/// A read that starts this close to the end of the last is among small fields, and is `GROWTH` times as long.
const NEAR_BYTES: usize = 512;
const GROWTH: usize = 4;

/// A view of a source that only moves forwards. Ranges are offsets in the source.
pub(super) struct Window<'w> {
    source: &'w dyn ReadAt,
    /// Nothing is read from here on.
    end: usize,
    most_ahead: usize,
    buffer: &'w mut [u8],
    /// The offset that the start of `buffer` stands for.
    base: usize,
    last_read: Range<usize>,
}

impl<'w> Window<'w> {
    /// A `buffer` as long as `extent` keeps all that is read, each byte in its place. A shorter one is used again and
    /// again, and must be a page longer than both `most_ahead` and any range that is read.
    pub(super) fn new(source: &'w dyn ReadAt, extent: Range<usize>, buffer: &'w mut [u8], most_ahead: usize) -> Self {
        Self { source, end: extent.end, most_ahead, buffer, base: extent.start, last_read: 0..0 }
    }

    /// Takes fields off the front of `message`, up to and including the next that holds a string, a message or a packed
    /// list. Gives that field's number and the place of its contents, which are not read.
    #[inline(always)]
    pub(super) fn step(&mut self, message: &mut Range<usize>) -> Result<Option<(u32, Range<usize>)>, SourceError> {
        while message.start < message.end {
            if let (Head { number, value: None, .. }, contents) = self.field(message)? {
                return Ok(Some((number, contents)));
            }
        }
        Ok(None)
    }

    /// Takes one field off the front of `message`. Gives its head, and the place of its contents, which are not read.
    #[inline(always)]
    pub(super) fn field(&mut self, message: &mut Range<usize>) -> Result<(Head, Range<usize>), SourceError> {
        let head = self.read(message.start..message.end.min(message.start + LONGEST_HEAD))?;
        let head = wire::head(head).map_err(SourceError::Damaged)?;
        message.start += head.bytes;
        let length = head.contents.unwrap_or(0);
        if length > message.end - message.start {
            return Err(SourceError::Damaged(WireError::Overrun));
        }
        message.start += length;
        Ok((head, message.start - length..message.start))
    }

    /// `range` starts no earlier than the one before.
    #[inline(always)]
    pub(super) fn read(&mut self, range: Range<usize>) -> io::Result<&[u8]> {
        if range.end > self.last_read.end {
            self.move_to(range.clone())?;
        }
        Ok(&self.buffer[range.start - self.base..range.end - self.base])
    }

    #[cold]
    fn move_to(&mut self, Range { start, end }: Range<usize>) -> io::Result<()> {
        let goes_on = start <= self.last_read.end + NEAR_BYTES;
        let ahead = if goes_on { (GROWTH * self.last_read.len()).min(self.most_ahead) } else { 0 };
        let end = end.max(start + ahead).next_multiple_of(PAGE_BYTES).min(self.end);
        if end - self.base > self.buffer.len() {
            self.base = start;
        }
        self.last_read = start..end;
        self.source.read_at(start, &mut self.buffer[start - self.base..end - self.base])
    }
}
