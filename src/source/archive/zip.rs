//! Zip files. A directory at the end says where each file is, and each is compressed by itself.

use std::io::{self, Read};

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::members::{Members, key_of};
use crate::source::error::damaged;
use crate::source::listing::Entry;
use crate::source::read_at::ReadAt;
use crate::source::stream::{Reader, Unpacked};

/// A file's own header ends with the lengths of the name and the extra field that follow it.
const HEADER_BYTES: usize = 30;
const HEADER_START: &[u8] = b"PK\x03\x04";

/// By [`Entry::index`].
pub(super) struct Directory(Vec<Packed>);

struct Packed {
    header: usize,
    bytes: usize,
    /// Set if it is compressed.
    checksum: Option<u32>,
}

pub(super) fn list(reader: Reader, members: &mut Members) -> io::Result<Directory> {
    let explain = |error| if let ZipError::Io(error) = error { error } else { damaged(error) };
    let (archive, mut directory) = (ZipArchive::new(reader).map_err(explain)?, Vec::new());
    for index in 0..archive.len() {
        let item = archive.by_index_data(index).map_err(explain)?;
        members.count(item.name_raw().len())?;
        let is_deflated = item.compression() == CompressionMethod::DEFLATE;
        members.inflates(if is_deflated { item.size() } else { 0 })?;
        let unreadable = [
            (item.encrypted(), "it is encrypted"),
            (item.is_symlink(), "it is a link; unpack the archive"),
            (
                !is_deflated && item.compression() != CompressionMethod::STORE,
                "it is compressed, but not by deflate; unpack the archive",
            ),
        ];
        let unreadable = unreadable.into_iter().find_map(|(holds, cause)| holds.then_some(cause));
        if !item.is_dir() {
            // Old tools on Windows write backslashes.
            let key = key_of(item.name().map_err(explain)?.replace('\\', "/").as_bytes());
            members.add(key, Entry { bytes: item.size(), index, unreadable, ..Entry::default() });
        }
        let checksum = is_deflated.then_some(item.crc32());
        directory.push(Packed {
            header: item.header_start() as usize,
            bytes: item.compressed_size() as usize,
            checksum,
        });
    }
    Ok(Directory(directory))
}

impl Directory {
    /// `archive` is `length` bytes long.
    pub(super) fn open(&self, archive: Box<dyn ReadAt>, length: usize, entry: &Entry) -> io::Result<Box<dyn ReadAt>> {
        let (&Packed { header, bytes, checksum }, size) = (&self.0[entry.index], entry.bytes);
        let misplaced = || damaged("it is not where the archive's directory says");
        let within =
            |start: usize, bytes: usize| start.checked_add(bytes).filter(|&end| end <= length).ok_or_else(misplaced);
        let (mut fields, after_fields) = ([0; HEADER_BYTES], within(header, HEADER_BYTES)?);
        archive.read_at(header, &mut fields)?;
        let [.., name_low, name_high, extra_low, extra_high] = fields;
        let lengths =
            [[name_low, name_high], [extra_low, extra_high]].map(|length| usize::from(u16::from_le_bytes(length)));
        let start = after_fields + lengths[0] + lengths[1];
        let extent = start..within(start, bytes)?;
        match checksum {
            _ if !fields.starts_with(HEADER_START) => Err(misplaced()),
            None if bytes as u64 != size => Err(misplaced()),
            None => Ok(Box::new(Stored { archive, start })),
            Some(checksum) => {
                let unpack = move |reader| -> Box<dyn Read> {
                    Box::new(Checked { stream: CrcReader::new(DeflateDecoder::new(reader)), left: size, checksum })
                };
                Ok(Box::new(Unpacked::new(archive.into(), extent, Box::new(unpack))))
            }
        }
    }
}

struct Stored {
    archive: Box<dyn ReadAt>,
    start: usize,
}

impl ReadAt for Stored {
    fn read_at(&self, start: usize, into: &mut [u8]) -> io::Result<()> {
        self.archive.read_at(self.start + start, into)
    }

    fn is_stream(&self) -> bool {
        self.archive.is_stream()
    }

    fn verify(&self) -> io::Result<()> {
        self.archive.verify()
    }
}

/// Fails at the file's last byte if its checksum is wrong.
struct Checked {
    stream: CrcReader<DeflateDecoder<Reader>>,
    left: u64,
    checksum: u32,
}

impl Read for Checked {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let bytes = (&mut self.stream).take(self.left).read(into)?;
        self.left -= bytes as u64;
        if self.left == 0 && self.stream.crc().sum() != self.checksum {
            return Err(damaged("its checksum in the archive is wrong"));
        }
        Ok(bytes)
    }
}
