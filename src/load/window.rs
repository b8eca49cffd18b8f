//! Walks the fields of an encoded file through a small buffer.
//!
//! To step over a tensor, one must read the few bytes that give its length. Through a mapping, that costs a page fault,
//! page tables, and the work of undoing both; a positioned read takes about half as long. So a walk that keeps no slice
//! of the file is better made this way.

use std::ops::Range;

use super::LoadError;
use super::file::Encoded;
use crate::wire::{self, LONGEST_HEAD, WireError};

/// Reads end at a multiple of this, since the disk delivers whole pages anyway.
const PAGE_BYTES: usize = 4096;
/// A read that goes on where the last one ended is this many times as long, up to [`LONGEST_READ_BYTES`].
const GROWTH: usize = 4;
const LONGEST_READ_BYTES: usize = 32 * 1024;

pub(super) struct Window<'f> {
    source: Encoded<'f>,
    /// Starts with the bytes of `held`.
    buffer: Vec<u8>,
    held: Range<usize>,
}

impl<'f> Window<'f> {
    pub(super) fn new(source: Encoded<'f>) -> Self {
        Self { source, buffer: Vec::new(), held: 0..0 }
    }

    /// Takes fields from the front of `message` up to one that has a length, and returns its number and its contents.
    #[inline(always)]
    pub(super) fn next_field(&mut self, message: &mut Range<usize>) -> Result<Option<(u32, Range<usize>)>, LoadError> {
        while message.start < message.end {
            let head = wire::head(self.read(message.start..message.end.min(message.start + LONGEST_HEAD))?)?;
            message.start += head.bytes;
            if let Some(length) = head.contents {
                let end = message.start.checked_add(length).filter(|&end| end <= message.end);
                let end = end.ok_or(WireError::Overrun)?;
                return Ok(Some((head.number, std::mem::replace(&mut message.start, end)..end)));
            }
        }
        Ok(None)
    }

    /// `range` must lie within the file.
    #[inline(always)]
    pub(super) fn read(&mut self, range: Range<usize>) -> Result<&[u8], LoadError> {
        if range.start < self.held.start || range.end > self.held.end {
            self.move_to(range.clone())?;
        }
        Ok(&self.buffer[range.start - self.held.start..range.end - self.held.start])
    }

    #[cold]
    fn move_to(&mut self, Range { start, end }: Range<usize>) -> Result<(), LoadError> {
        let goes_on = start <= self.held.end + PAGE_BYTES / 8;
        let ahead = if goes_on { (GROWTH * self.held.len()).min(LONGEST_READ_BYTES) } else { 0 };
        self.held = start..end.max(start + ahead).next_multiple_of(PAGE_BYTES).min(self.source.all.len());
        if self.buffer.len() < self.held.len() {
            self.buffer.resize(self.held.len(), 0);
        }
        Ok(self.source.copy_from(start, &mut self.buffer[..self.held.len()])?)
    }
}

#[cfg(test)]
mod tests {
    use prost::encoding::{bytes, fixed64, uint64};

    use super::*;
    use crate::wire::{Fields, Payload};

    /// The growing lengths put heads and contents across the window's edge at many different places.
    #[test]
    fn it_finds_what_a_walk_over_the_whole_file_finds() {
        let mut message = Vec::new();
        for number in 1..600_u32 {
            uint64::encode(number, &u64::MAX, &mut message);
            bytes::encode(number, &vec![number as u8; (number * number / 7) as usize], &mut message);
            fixed64::encode(number, &1, &mut message);
        }
        let stored = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&stored, &message).unwrap();
        let file = crate::load::open(stored.path()).unwrap();
        let (mut window, mut rest) = (Window::new(file.encoded()), 0..message.len());
        for field in Fields::of(&message) {
            let (number, Payload::Bytes(contents)) = field.unwrap() else { continue };
            let (found, range) = window.next_field(&mut rest).unwrap().unwrap();
            assert_eq!((found, &message[range.clone()]), (number, contents));
            if number % 3 == 0 {
                assert_eq!(window.read(range).unwrap(), contents);
            }
        }
        assert!(window.next_field(&mut rest).unwrap().is_none());
    }

    #[test]
    fn a_field_must_end_within_its_message() {
        for message in [&b"\x12\x03abc"[..], b"\x12\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01.", b"\x15four"] {
            let error = Window::new(message.into()).next_field(&mut (0..message.len() - 1)).unwrap_err();
            assert_eq!(error.to_string(), "corrupt: a field runs past the end of its message");
        }
    }
}
