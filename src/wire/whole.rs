//! A walk over a message that gives each field whole, so that it can be copied unread.

use super::{Fields, Payload, Pieces, WireError};

/// One field of an encoded message.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub number: u32,
    pub payload: Payload<'a>,
    /// With its key and length, ready to be copied.
    pub whole: &'a [u8],
}

impl<'a> Field<'a> {
    /// The string or message in it.
    pub fn bytes(self) -> Option<&'a [u8]> {
        match self.payload {
            Payload::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }
}

pub(crate) fn fields(message: &[u8]) -> impl Iterator<Item = Result<Field<'_>, WireError>> {
    let mut walk = Fields::of(message);
    std::iter::from_fn(move || {
        let from = walk.rest;
        let field = walk.next()?;
        let whole = &from[..from.len() - walk.rest.len()];
        Some(field.map(|(number, payload)| Field { number, payload, whole }))
    })
}

/// The strings or messages in the fields of one number. The loader has already reported a damaged `message`.
pub(crate) fn repeated(message: &[u8], number: u32) -> impl Iterator<Item = &[u8]> {
    fields(message).flatten().filter(move |field| field.number == number).filter_map(Field::bytes)
}

/// The string in a field that does not repeat; empty if it is absent.
pub(crate) fn single(message: &[u8], number: u32) -> &[u8] {
    repeated(message, number).last().unwrap_or_default()
}

/// The fields of a message that is in [`Pieces`].
pub(crate) fn merged_fields<'a>(pieces: &[&'a [u8]]) -> impl Iterator<Item = Result<Field<'a>, WireError>> {
    pieces.iter().flat_map(|piece| fields(piece))
}

/// As [`repeated`], for a message in pieces. For a field that does not repeat, these are the pieces of its message, or
/// else the last is its string.
pub(crate) fn occurrences<'a>(pieces: &[&'a [u8]], number: u32) -> Pieces<'a> {
    pieces.iter().flat_map(|piece| repeated(piece, number)).collect()
}
