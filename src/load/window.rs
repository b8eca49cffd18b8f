//! Walks the fields of a message in a file through a small buffer.
//!
//! To step over a tensor, one must read the few bytes that give its length. Through a mapping, that costs a page fault,
//! page tables, and the work of undoing both; a positioned read is cheaper. So a walk that keeps no slice of the file
//! is better made this way.

use std::io;
use std::ops::Range;

use super::LoadError;
use super::file::Encoded;
use crate::wire::{self, LONGEST_HEAD, WireError};

/// Reads end at a multiple of this, since the disk delivers whole pages anyway.
const PAGE_BYTES: usize = 4096;
/// A read that starts this close to the end of the last is among small fields, and is `GROWTH` times as long.
const NEAR_BYTES: usize = 512;
const GROWTH: usize = 4;
const LONGEST_READ_BYTES: usize = 32 * 1024;
/// A longer field may hold weights, and so is left in the mapping.
const LONGEST_COPIED_FIELD: usize = 2 * PAGE_BYTES;

/// Ranges are offsets in the file.
pub(super) struct Window<'f> {
    source: Encoded<'f>,
    unwalked: Range<usize>,
    /// Starts with the bytes of `held`.
    buffer: Vec<u8>,
    held: Range<usize>,
}

impl<'f> Window<'f> {
    /// `message` must be a slice of `source`.
    pub(super) fn over(source: Encoded<'f>, message: &[u8]) -> Self {
        let start = message.as_ptr().addr() - source.all.as_ptr().addr();
        Self { source, unwalked: start..start + message.len(), buffer: Vec::new(), held: 0..0 }
    }

    /// The next string or message in a field of this number.
    pub(super) fn next_of(&mut self, number: u32) -> Result<Option<&[u8]>, LoadError> {
        while !self.unwalked.is_empty() {
            let Range { start, end } = self.unwalked;
            let head = wire::head(self.read(start..end.min(start + LONGEST_HEAD))?)?;
            let contents = start + head.bytes..(start + head.bytes).saturating_add(head.contents.unwrap_or(0));
            if contents.end > end {
                return Err(WireError::Overrun.into());
            }
            self.unwalked.start = contents.end;
            match head.contents.filter(|_| head.number == number) {
                Some(..=LONGEST_COPIED_FIELD) => return Ok(Some(self.read(contents)?)),
                Some(_) => return Ok(Some(&self.source.all[contents])),
                None => {}
            }
        }
        Ok(None)
    }

    /// `range` starts no earlier than the one before.
    #[inline(always)]
    fn read(&mut self, range: Range<usize>) -> io::Result<&[u8]> {
        if range.end > self.held.end {
            self.move_to(range.clone())?;
        }
        Ok(&self.buffer[range.start - self.held.start..range.end - self.held.start])
    }

    #[cold]
    fn move_to(&mut self, Range { start, end }: Range<usize>) -> io::Result<()> {
        let goes_on = start <= self.held.end + NEAR_BYTES;
        let ahead = if goes_on { (GROWTH * self.held.len()).min(LONGEST_READ_BYTES) } else { 0 };
        self.held = start..end.max(start + ahead).next_multiple_of(PAGE_BYTES).min(self.unwalked.end);
        if self.buffer.len() < self.held.len() {
            self.buffer.resize(self.held.len(), 0);
        }
        self.source.copy_from(start, &mut self.buffer[..self.held.len()])
    }
}

#[cfg(test)]
mod tests {
    use prost::encoding::{bytes, fixed64, uint64};

    use super::*;

    /// The growing lengths put heads and contents across the window's edge at many different places.
    #[test]
    fn it_finds_the_wanted_fields_among_others_of_any_size() {
        let wanted: Vec<_> = (0..400_usize).map(|index| vec![index as u8; index * index / 7]).collect();
        let mut message = Vec::new();
        for contents in &wanted {
            uint64::encode(1, &u64::MAX, &mut message);
            bytes::encode(1, contents, &mut message);
            fixed64::encode(300, &1, &mut message);
            bytes::encode(5, &vec![0xff; contents.len() % 9000], &mut message);
        }
        let stored = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&stored, &message).unwrap();
        let file = crate::load::open(stored.path()).unwrap();
        let mut window = Window::over(file.encoded(), file.bytes());
        let found: Vec<_> = std::iter::from_fn(|| window.next_of(1).unwrap().map(<[u8]>::to_vec)).collect();
        assert!(found == wanted);
    }

    #[test]
    fn a_field_must_end_within_its_message() {
        for file in [&b"\x12\x03abc"[..], b"\x12\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01.", b"\x15four"] {
            let error = Window::over(file.into(), &file[..file.len() - 1]).next_of(1).unwrap_err();
            assert_eq!(error.to_string(), "corrupt: a field runs past the end of its message");
        }
    }
}
