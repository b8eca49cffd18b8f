//! Walks over the fields of a model's outer messages, through a small buffer.
//!
//! To step over a tensor, one must read the few bytes that give its length. Through a mapping, that costs a page fault,
//! page tables, and the work of undoing both; a positioned read is cheaper. So what is short is copied, and only what
//! is long is left in the mapping, where nothing may ever look at it.

use std::ops::Range;

use bumpalo::Bump;

use super::error::SourceError;
use super::read_at::ReadAt;
use super::window::{PAGE_BYTES, Window};
use crate::wire::Payload::{self, Bytes};
use crate::wire::{Fields, Head};

const START_BYTES: usize = 32;
const MOST_AHEAD_BYTES: usize = 8 * PAGE_BYTES;
/// A longer field may hold weights, and so is left in the mapping.
const LONGEST_COPIED_FIELD: usize = 2 * PAGE_BYTES;

/// The bytes of a model, which can also be copied out without faulting their pages in.
#[derive(Clone, Copy)]
pub(crate) struct Encoded<'f> {
    pub all: &'f [u8],
    /// Has the same bytes, where it is cheaper to read them there; and the place for copies of them.
    pub(super) storage: Option<(&'f dyn ReadAt, &'f Bump)>,
}

impl<'f> From<&'f [u8]> for Encoded<'f> {
    fn from(all: &'f [u8]) -> Self {
        Self { all, storage: None }
    }
}

/// Is handed a field, and a way to read the fields within it if its contents were left in the mapping.
pub(crate) type Visit<'v, 'f, E> = &'v mut dyn FnMut((u32, Payload<'f>), Option<&mut Walk<'_, 'f>>) -> Result<(), E>;

impl<'f> Encoded<'f> {
    /// The first bytes, which tell the format. Those of a shorter file are filled up with zeros.
    pub(crate) fn start(self) -> Result<[u8; START_BYTES], SourceError> {
        let mut start = [0; START_BYTES];
        self.reader().read_at(0, &mut start[..self.all.len().min(START_BYTES)])?;
        Ok(start)
    }

    /// Visits what [`Fields`] gives for `message`, but for each field number, contents up to `most_copied` may be copies.
    ///
    /// `message` is a slice of [`Self::all`] or of a copy.
    pub(crate) fn each_field<E: From<SourceError>>(
        self,
        message: &'f [u8],
        most_copied: fn(u32) -> usize,
        visit: Visit<'_, 'f, E>,
    ) -> Result<(), E> {
        let Some((_, copies)) = self.storage.filter(|_| self.all.as_ptr_range().contains(&message.as_ptr())) else {
            return Fields::of(message).try_for_each(|field| visit(field.map_err(SourceError::Damaged)?, None));
        };
        self.through_window(message, |window| {
            Walk { window, all: self.all, copies }.each_field(message, most_copied, visit)
        })
    }

    /// Visits the strings or messages in the fields of one number, and keeps none. `message` is a slice of [`Self::all`].
    pub(crate) fn each_of<E: From<SourceError>>(
        self,
        message: &[u8],
        wanted: u32,
        mut visit: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut unwalked = place_in(self.all, message);
        self.through_window(message, |mut window| {
            while let Some((number, contents)) = window.step(&mut unwalked)? {
                match contents.end - contents.start {
                    _ if number != wanted => {}
                    ..=LONGEST_COPIED_FIELD => visit(window.read(contents).map_err(SourceError::Io)?)?,
                    _ => visit(&self.all[contents])?,
                }
            }
            Ok(())
        })
    }

    fn reader(&self) -> &dyn ReadAt {
        self.storage.map_or(&self.all, |(storage, _)| storage)
    }

    fn through_window<T>(&self, message: &[u8], walk: impl FnOnce(Window) -> T) -> T {
        let mut buffer = vec![0; message.len().min(MOST_AHEAD_BYTES + PAGE_BYTES)];
        walk(Window::new(self.reader(), place_in(self.all, message), &mut buffer, MOST_AHEAD_BYTES))
    }
}

fn place_in(all: &[u8], part: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - all.as_ptr().addr();
    start..start + part.len()
}

/// A walk of [`Encoded::each_field`] that is under way.
pub(crate) struct Walk<'w, 'f> {
    window: Window<'w>,
    all: &'f [u8],
    copies: &'f Bump,
}

impl<'f> Walk<'_, 'f> {
    /// As [`Encoded::each_field`], for the contents that the walk has just come to.
    pub(crate) fn each_field<E: From<SourceError>>(
        &mut self,
        message: &'f [u8],
        most_copied: fn(u32) -> usize,
        visit: Visit<'_, 'f, E>,
    ) -> Result<(), E> {
        let mut unwalked = place_in(self.all, message);
        while !unwalked.is_empty() {
            let (Head { number, value, .. }, contents) = self.window.field(&mut unwalked)?;
            match value {
                Some(value) => visit((number, value), None)?,
                None if contents.len() > most_copied(number).min(LONGEST_COPIED_FIELD) => {
                    visit((number, Bytes(&self.all[contents])), Some(self))?;
                }
                None => {
                    let copy = self.copies.alloc_slice_copy(self.window.read(contents).map_err(SourceError::Io)?);
                    visit((number, Bytes(copy)), None)?;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use prost::encoding::{bytes, fixed64, uint64};

    use super::*;
    use crate::load::LoadError;
    use crate::source::Source;

    fn found(source: Encoded, message: &[u8]) -> Result<Vec<Vec<u8>>, LoadError> {
        let mut found = Vec::new();
        source.each_of::<LoadError>(message, 1, |contents| {
            found.push(contents.to_vec());
            Ok(())
        })?;
        Ok(found)
    }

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
        let file = Source::open(stored.path()).unwrap();
        assert!(found(file.encoded(), file.bytes()).unwrap() == wanted);
    }

    #[test]
    fn a_field_must_end_within_its_message() {
        for file in [&b"\x12\x03abc"[..], b"\x12\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01.", b"\x15four"] {
            let error = found(file.into(), &file[..file.len() - 1]).unwrap_err();
            assert_eq!(error.to_string(), "corrupt: a field runs past the end of its message");
        }
    }
}
