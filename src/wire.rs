//! A borrowing walk over the fields of a protobuf message.
//!
//! Generated decoders allocate for each node and name, and decode packed weights. This walk hands out slices and
//! steps over a field without touching its bytes, which is what keeps weights off the disk and out of memory.
//!
//! A field that does not repeat may still occur several times, as when a note is appended to a file. Of numbers and
//! strings the last holds, but messages merge: see [`Pieces`].

pub(crate) mod field;
pub(crate) mod message;
pub(crate) mod whole;

use smallvec::SmallVec;

/// The messages of `proto/onnx.proto`, for what is decoded whole or written.
#[allow(dead_code, clippy::enum_variant_names, reason = "generated")]
pub(crate) mod onnx {
    include!(concat!(env!("CARGO_MANIFEST_DIR"), "/proto/generated/onnx.rs"));
}

// The wire types, which are the low three bits of a key.
const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const DELIMITED: u64 = 2;
const FIXED_32: u64 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum WireError {
    #[error("a field runs past the end of its message")]
    Overrun,
    #[error("a field is not valid protobuf")]
    Invalid,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Payload<'a> {
    Varint(u64),
    Fixed64(u64),
    /// A string, a message or a packed list.
    Bytes(&'a [u8]),
    Fixed32(u32),
}

/// The occurrences of a message in a field that does not repeat; nearly always there is one. The message has the fields
/// of them all, in order. They are not joined, since they may hold weights.
pub(crate) type Pieces<'a> = SmallVec<[&'a [u8]; 1]>;

/// The pieces of the message in one field of `parent`; none if it is absent.
pub(crate) fn pieces<'a>(parent: &[&'a [u8]], wanted: u32) -> Result<Pieces<'a>, WireError> {
    let mut found = Pieces::new();
    for piece in parent {
        for field in Fields::of(piece) {
            match field? {
                (number, Payload::Bytes(bytes)) if number == wanted => found.push(bytes),
                _ => {}
            }
        }
    }
    Ok(found)
}

/// The string in a field that does not repeat.
pub(crate) fn last_bytes(message: &[u8], wanted: u32) -> Result<Option<&[u8]>, WireError> {
    Fields::of(message).try_fold(None, |found, field| match field? {
        (number, Payload::Bytes(bytes)) if number == wanted => Ok(Some(bytes)),
        _ => Ok(found),
    })
}

/// A key and a length or a number: two varints.
pub(crate) const LONGEST_HEAD: usize = 2 * LONGEST_VARINT;
const LONGEST_VARINT: usize = 10;

/// A field up to its contents, or all of it if it is a number.
pub(crate) struct Head {
    pub number: u32,
    /// How many bytes the head takes.
    pub bytes: usize,
    /// The length of the string, message or packed list that follows.
    pub contents: Option<usize>,
    /// The number, where nothing follows.
    pub value: Option<Payload<'static>>,
}

/// Reads the head of the first field, of which `message` need hold no more.
#[inline(always)]
pub(crate) fn head(message: &[u8]) -> Result<Head, WireError> {
    let mut fields = Fields::of(message);
    let (number, wire_type) = fields.key()?;
    let (contents, value) =
        if wire_type == DELIMITED { (Some(fields.length()?), None) } else { (None, Some(fields.number(wire_type)?)) };
    Ok(Head { number, bytes: message.len() - fields.rest.len(), contents, value })
}

/// Yields each field's number and payload, and ends after the first error.
#[derive(Clone)]
pub(crate) struct Fields<'a> {
    rest: &'a [u8],
}

impl<'a> Fields<'a> {
    pub(crate) fn of(message: &'a [u8]) -> Self {
        Self { rest: message }
    }

    /// The fields that are yet to come.
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline(always)]
    fn field(&mut self) -> Result<(u32, Payload<'a>), WireError> {
        let (number, wire_type) = self.key()?;
        if wire_type != DELIMITED {
            return Ok((number, self.number(wire_type)?));
        }
        let length = self.length()?;
        Ok((number, Payload::Bytes(self.rest.split_off(..length).ok_or(WireError::Overrun)?)))
    }

    /// A field's number and wire type.
    #[inline(always)]
    fn key(&mut self) -> Result<(u32, u64), WireError> {
        let key = varint(&mut self.rest)?;
        Ok((u32::try_from(key >> 3).ok().filter(|&number| number > 0).ok_or(WireError::Invalid)?, key & 7))
    }

    #[inline(always)]
    fn length(&mut self) -> Result<usize, WireError> {
        usize::try_from(varint(&mut self.rest)?).map_err(|_| WireError::Overrun)
    }

    #[inline(always)]
    fn number(&mut self, wire_type: u64) -> Result<Payload<'static>, WireError> {
        match wire_type {
            VARINT => Ok(Payload::Varint(varint(&mut self.rest)?)),
            FIXED_32 => Ok(Payload::Fixed32(u32::from_le_bytes(self.fixed()?))),
            FIXED_64 => Ok(Payload::Fixed64(u64::from_le_bytes(self.fixed()?))),
            _ => Err(WireError::Invalid),
        }
    }

    #[inline]
    fn fixed<const N: usize>(&mut self) -> Result<[u8; N], WireError> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or(WireError::Overrun)?;
        self.rest = rest;
        Ok(*bytes)
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Result<(u32, Payload<'a>), WireError>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.rest.is_empty() {
            return None;
        }
        let field = self.field();
        if field.is_err() {
            self.rest = &[];
        }
        Some(field)
    }
}

#[inline(always)]
fn varint(bytes: &mut &[u8]) -> Result<u64, WireError> {
    match **bytes {
        [first @ ..0x80, ref rest @ ..] => {
            *bytes = rest;
            Ok(first.into())
        }
        [low, high @ ..0x80, ref rest @ ..] => {
            *bytes = rest;
            Ok(u64::from(high) << 7 | u64::from(low & 0x7f))
        }
        _ => {
            let (value, length) = long_varint(bytes)?;
            *bytes = &bytes[length..];
            Ok(value)
        }
    }
}

/// The value and its length. It takes no reference to the caller's slice, which can therefore stay in registers.
#[cold]
fn long_varint(bytes: &[u8]) -> Result<(u64, usize), WireError> {
    let cause = if bytes.len() < LONGEST_VARINT { WireError::Overrun } else { WireError::Invalid };
    let mut rest = bytes;
    let value = prost::encoding::decode_varint(&mut rest).map_err(|_| cause)?;
    Ok((value, bytes.len() - rest.len()))
}

impl Payload<'_> {
    /// Visits the integers of one occurrence of a repeated field, packed or not.
    #[inline]
    pub(crate) fn each_int(self, mut visit: impl FnMut(i64)) -> Result<(), WireError> {
        match self {
            Self::Varint(value) => visit(value.cast_signed()),
            Self::Bytes(mut packed) => {
                while !packed.is_empty() {
                    visit(varint(&mut packed)?.cast_signed());
                }
            }
            _ => return Err(WireError::Invalid),
        }
        Ok(())
    }

    /// Visits the floats of one occurrence of a repeated field, packed or not.
    pub(crate) fn each_float(self, mut visit: impl FnMut(f32)) -> Result<(), WireError> {
        match self {
            Self::Fixed32(bits) => visit(f32::from_bits(bits)),
            Self::Bytes(packed) => packed.as_chunks().0.iter().for_each(|&bytes| visit(f32::from_le_bytes(bytes))),
            _ => return Err(WireError::Invalid),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_of_every_wire_type_are_read() {
        let message = b"\x08\xac\x02\x12\x02hi\x1d\x01\0\0\0\x21\x02\0\0\0\0\0\0\0";
        let fields: Result<Vec<_>, _> = Fields::of(message).collect();
        let expected =
            [(1, Payload::Varint(300)), (2, Payload::Bytes(b"hi")), (3, Payload::Fixed32(1)), (4, Payload::Fixed64(2))];
        assert_eq!(fields.unwrap(), expected);
    }

    #[test]
    fn a_huge_declared_length_ends_the_walk() {
        let fields: Vec<_> = Fields::of(b"\x12\xff\xff\xff\xff\xff\xff\xff\xff\x7fhi").collect();
        assert_eq!(fields, [Err(WireError::Overrun)]);
    }
}
