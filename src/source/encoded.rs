//! One look at each field of a message, through a small buffer.
//!
//! To step over a tensor, one must read the few bytes that give its length. Through a mapping, that costs a page fault,
//! page tables, and the work of undoing both; a positioned read is cheaper. So a walk that keeps no slice of the file
//! is better made this way.

use bumpalo::Bump;

use super::error::SourceError;
use super::read_at::ReadAt;
use super::window::{PAGE_BYTES, Window};
use crate::wire::Payload::{self, Bytes, Varint};

const START_BYTES: usize = 32;
const MOST_AHEAD_BYTES: usize = 8 * PAGE_BYTES;
/// A longer field may hold weights, and so is left in the mapping.
const LONGEST_COPIED_FIELD: usize = 2 * PAGE_BYTES;

/// The bytes of a model, which can also be copied out without faulting their pages in.
#[derive(Clone, Copy)]
pub(crate) struct Encoded<'f> {
    pub all: &'f [u8],
    /// Has the same bytes, where it is cheaper to read them there.
    pub(super) storage: Option<&'f dyn ReadAt>,
}

impl<'f> From<&'f [u8]> for Encoded<'f> {
    fn from(all: &'f [u8]) -> Self {
        Self { all, storage: None }
    }
}

impl<'f> Encoded<'f> {
    /// The first bytes, which tell the format. Those of a shorter file are filled up with zeros.
    pub(crate) fn start(self) -> Result<[u8; START_BYTES], SourceError> {
        let mut start = [0; START_BYTES];
        self.storage.unwrap_or(&self.all).read_at(0, &mut start[..self.all.len().min(START_BYTES)])?;
        Ok(start)
    }

    /// Visits the outermost fields that hold a varint or bytes. Bytes are left in the mapping, but for short ones of the
    /// field `copied`, which go into `arena`.
    pub(crate) fn each_outermost(
        self,
        (copied, arena): (u32, &'f Bump),
        visit: &mut dyn FnMut((u32, Payload<'f>)),
    ) -> Result<(), SourceError> {
        let (mut buffer, mut unwalked) = ([0; 2 * PAGE_BYTES], 0..self.all.len());
        let mut window = Window::new(self.storage.unwrap_or(&self.all), unwalked.clone(), &mut buffer, 0);
        while let Some((number, contents)) =
            window.step_noting(&mut unwalked, |number, it| visit((number, Varint(it))))?
        {
            let is_copied = number == copied && contents.len() <= PAGE_BYTES;
            let bytes = if is_copied { arena.alloc_slice_copy(window.read(contents)?) } else { &self.all[contents] };
            visit((number, Bytes(bytes)));
        }
        Ok(())
    }

    /// Visits the strings or messages in the fields of one number. `message` must be a slice of [`Self::all`].
    pub(crate) fn each_of<E: From<SourceError>>(
        self,
        message: &[u8],
        wanted: u32,
        mut visit: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let start = message.as_ptr().addr() - self.all.as_ptr().addr();
        let mut unwalked = start..start + message.len();
        let mut buffer = vec![0; message.len().min(MOST_AHEAD_BYTES + PAGE_BYTES)];
        let storage = self.storage.unwrap_or(&self.all);
        let mut window = Window::new(storage, unwalked.clone(), &mut buffer, MOST_AHEAD_BYTES);
        while let Some((number, contents)) = window.step(&mut unwalked)? {
            match contents.end - contents.start {
                _ if number != wanted => {}
                ..=LONGEST_COPIED_FIELD => visit(window.read(contents).map_err(SourceError::Io)?)?,
                _ => visit(&self.all[contents])?,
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
