//! The file being read, and how much more it may yet describe.
//!
//! Everything that is visited is charged the least number of bytes that it takes when stored once. An honest file
//! never runs out, and for any other, time and memory stay in proportion to its length.

use std::cell::Cell;

use planus::errors::ErrorKind;
use planus::{SliceWithStartOffset, TableRead, Vector, VectorRead};

use super::error::Result;
use crate::ir::Name;
use crate::load::LoadError;

/// The least that an item of a list takes.
const ITEM_BYTES: usize = 4;
/// Writers store a name once however often it is used, so a use is charged only this fraction of its length.
const NAME_DISCOUNT: usize = 64;

pub(super) struct Source<'a> {
    bytes: &'a [u8],
    unspent: Cell<usize>,
}

impl<'a> Source<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, unspent: Cell::new(bytes.len()) }
    }

    pub(super) fn spend(&self, bytes: usize) -> Result<()> {
        let overdrawn = || LoadError::Corrupt("its offsets describe more than the file has room for".to_owned());
        self.unspent.set(self.unspent.get().checked_sub(bytes).ok_or_else(overdrawn)?);
        Ok(())
    }

    /// An absent list is an empty one.
    pub(super) fn list<T: VectorRead<'a>>(&self, list: Option<Vector<'a, T>>) -> Result<Vector<'a, T>> {
        let list = list.unwrap_or(Vector::new_empty());
        self.spend(list.len().saturating_mul(ITEM_BYTES))?;
        Ok(list)
    }

    /// An absent name is an empty one.
    pub(super) fn name(&self, bytes: Option<&'a [u8]>) -> Result<Name<'a>> {
        let bytes = bytes.unwrap_or_default();
        self.spend(bytes.len() / NAME_DISCOUNT)?;
        Ok(Name(bytes))
    }

    pub(super) fn names(
        &self,
        list: Option<Vector<'a, planus::Result<&'a str>>>,
    ) -> Result<impl Iterator<Item = Result<Name<'a>>>> {
        Ok(self.list(list)?.iter().map(|item| self.name(Some(self.any_text(item)?))))
    }

    /// The runtime keeps names that are not UTF-8. A schema cannot say "list of byte strings", so such an item is read
    /// again, as bytes, from the place that the error gives.
    fn any_text(&self, item: planus::Result<&'a str>) -> planus::Result<&'a [u8]> {
        item.map(str::as_bytes).or_else(|error| match error.error_kind {
            ErrorKind::InvalidUtf8 { .. } => {
                let file = SliceWithStartOffset { buffer: self.bytes, offset_from_start: 0 };
                TableRead::from_buffer(file, error.source_location.byte_offset).map_err(|_| error)
            }
            _ => Err(error),
        })
    }
}
