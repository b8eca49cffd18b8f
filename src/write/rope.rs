//! A protobuf message assembled from slices of the source file and a few new bytes.
//!
//! Nothing is copied until it is written. Then a slice that is long enough to hold weights, which are holes in the
//! [`Skeleton`], goes from file to file.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use prost::encoding::{WireType, encode_key, encode_varint};

use crate::source::{LEAST_HOLE_BYTES, Skeleton};

/// Borrowed pieces are slices of the source file, or of the arena of a model that was decoded from it.
#[derive(Default)]
pub(crate) struct Rope<'a> {
    pieces: Vec<Cow<'a, [u8]>>,
    length: u64,
}

impl<'a, T: Into<Cow<'a, [u8]>>> From<T> for Rope<'a> {
    fn from(bytes: T) -> Self {
        let mut rope = Self::default();
        rope.push(bytes);
        rope
    }
}

impl<'a> Rope<'a> {
    /// Appends bytes that are whole fields already.
    pub fn push(&mut self, bytes: impl Into<Cow<'a, [u8]>>) {
        let bytes = bytes.into();
        self.length += bytes.len() as u64;
        self.pieces.push(bytes);
    }

    /// Appends a field that holds a string or a message.
    pub fn push_field(&mut self, number: u32, contents: impl Into<Self>) {
        let contents = contents.into();
        let mut header = Vec::new();
        encode_key(number, WireType::LengthDelimited, &mut header);
        encode_varint(contents.length, &mut header);
        self.push(header);
        self.append(contents);
    }

    /// Appends a field that holds an integer.
    pub(super) fn push_number(&mut self, number: u32, value: i64) {
        let mut field = Vec::new();
        prost::encoding::int64::encode(number, &value, &mut field);
        self.push(field);
    }

    pub(super) fn length(&self) -> u64 {
        self.length
    }

    pub fn append(&mut self, mut other: Self) {
        self.length += other.length;
        self.pieces.append(&mut other.pieces);
    }

    /// `skeleton` is that of the file `from`.
    pub(super) fn write(&self, skeleton: &Skeleton, from: &File, out: &mut File) -> io::Result<()> {
        let (mut out, in_file) = (BufWriter::new(out), skeleton.bytes().as_ptr_range());
        for piece in &self.pieces {
            match piece {
                Cow::Borrowed(slice) if slice.len() >= LEAST_HOLE_BYTES && in_file.contains(&slice.as_ptr()) => {
                    out.flush()?;
                    copy_range(from, skeleton.range_of(slice), out.get_mut())?;
                }
                _ => out.write_all(piece)?,
            }
        }
        out.flush()
    }
}

/// Copies within the kernel where the platform can, and through a small buffer elsewhere.
pub(super) fn copy_range(mut from: &File, range: Range<u64>, to: &mut File) -> io::Result<()> {
    let length = range.end - range.start;
    from.seek(SeekFrom::Start(range.start))?;
    if io::copy(&mut from.take(length), to)? < length {
        return Err(io::Error::other("a source file was cut short while it was being read"));
    }
    Ok(())
}
