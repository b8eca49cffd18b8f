//! Tar files, plain or in gzip. They have no directory: a header stands before each file.

use std::cell::Cell;
use std::io::{self, BufRead, Read, Seek, SeekFrom};

use flate2::bufread::GzDecoder;
use tar::EntryType;

use super::members::{MOST_INFLATED_BYTES, Members, key_of, too_large};
use crate::source::error::{damaged, over_limit};
use crate::source::listing::{Entry, key_beside};
use crate::source::stream::Reader;
use crate::text;

/// The tar crate reads a long name whole, whatever length it claims.
const MOST_HEADER_BYTES: usize = 1 << 20;
const MOST_LINK_STEPS: usize = 8;

pub(super) fn list(mut reader: Reader, members: &mut Members) -> io::Result<()> {
    read_headers(&mut reader, members, false)
}

pub(super) fn list_compressed(reader: Reader, members: &mut Members) -> io::Result<()> {
    let mut stream = Forwards { stream: inflated(reader), position: 0 };
    read_headers(&mut stream, members, true)?;
    // The checksum is at the very end.
    let rest = io::copy(&mut (&mut stream.stream).take(MOST_INFLATED_BYTES), &mut io::sink())?;
    members.inflates(stream.position + rest)
}

trait Seekable: Read + Seek {}

impl<T: Read + Seek> Seekable for T {}

fn read_headers(file: &mut dyn Seekable, members: &mut Members, is_compressed: bool) -> io::Result<()> {
    let (allowance, mut links) = (Cell::new(MOST_HEADER_BYTES), Vec::new());
    for item in tar::Archive::new(Headers { file, allowance: &allowance }).entries_with_seek()? {
        let mut item = item.map_err(plainly)?;
        let (key, target) = (key_of(&item.path_bytes()), item.link_name_bytes().map(Vec::from).unwrap_or_default());
        members.count(key.len() + target.len())?;
        let mut extensions = item.pax_extensions()?.into_iter().flatten().flatten();
        let sparse_name = extensions.find(|extension| extension.key_bytes() == b"GNU.sparse.name");
        let sparse_name = sparse_name.map(|name| key_of(name.value_bytes()));
        let entry = Entry { bytes: item.size(), start: item.raw_file_position(), ..Entry::default() };
        match item.header().entry_type() {
            kind if kind.is_gnu_sparse() || sparse_name.is_some() => {
                let unreadable = Some("it is stored as a sparse file; unpack the archive");
                members.add(sparse_name.unwrap_or(key), Entry { unreadable, ..entry });
            }
            EntryType::Regular | EntryType::Continuous => members.add(key, entry),
            // A hard link names an earlier file from the top, and a symbolic one any file from its own folder.
            EntryType::Link => links.push((key, Some(key_of(&target)))),
            EntryType::Symlink => links.push((key.clone(), key_beside(&key, &text::from_bytes(&target)))),
            _ => {}
        }
        allowance.set(MOST_HEADER_BYTES);
    }
    follow(links, members, is_compressed)
}

/// The tar crate gives its own errors no kind, and quotes the bytes of a header that it cannot read.
fn plainly(error: io::Error) -> io::Error {
    if error.kind() == io::ErrorKind::Other { damaged("it is no archive, or a header in it is damaged") } else { error }
}

fn follow(mut links: Vec<(String, Option<String>)>, members: &mut Members, is_compressed: bool) -> io::Result<()> {
    for _ in 0..MOST_LINK_STEPS {
        for (key, target) in std::mem::take(&mut links) {
            let Some(entry) = target.as_ref().and_then(|target| members.entries.get(target)).cloned() else {
                links.push((key, target));
                continue;
            };
            // To read a file for the second time, the stream must start again.
            members.inflates(if is_compressed { entry.start.saturating_add(entry.bytes) } else { 0 })?;
            members.add(key, entry);
        }
    }
    let unreadable = Some("it is a link to no file in the archive");
    links.into_iter().for_each(|(key, _)| members.add(key, Entry { unreadable, ..Entry::default() }));
    Ok(())
}

/// What the tar crate reads through. It seeks past the files, so all that it reads is headers.
struct Headers<'h> {
    file: &'h mut dyn Seekable,
    allowance: &'h Cell<usize>,
}

impl Read for Headers<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let bytes = self.file.read(into)?;
        // A whole archive ends with a block of zeros. Without this, one that is cut short would only look smaller.
        if bytes == 0 && !into.is_empty() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let left = self.allowance.get().checked_sub(bytes);
        self.allowance.set(left.ok_or_else(|| over_limit("a header in it is longer than 1 MB"))?);
        Ok(bytes)
    }
}

impl Seek for Headers<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

/// A stream that seeks by dropping bytes.
struct Forwards {
    stream: Box<dyn Read>,
    position: u64,
}

impl Read for Forwards {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.stream.read(into).inspect(|&bytes| self.position += bytes as u64)
    }
}

impl Seek for Forwards {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Current(bytes @ 0..) = to else { return Err(io::ErrorKind::Unsupported.into()) };
        if self.position.saturating_add(bytes.cast_unsigned()) > MOST_INFLATED_BYTES {
            return Err(too_large());
        }
        io::copy(&mut self.take(bytes.cast_unsigned()), &mut io::sink())?;
        Ok(self.position)
    }
}

pub(super) fn inflated(reader: Reader) -> Box<dyn Read> {
    Box::new(Gzip(Some(GzDecoder::new(reader))))
}

/// Reads on through the parts of a gzip file, and stops at the zeros with which BSD's tar pads it.
struct Gzip(Option<GzDecoder<Reader>>);

impl Read for Gzip {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while let Some(part) = &mut self.0 {
            let bytes = part.read(into)?;
            if bytes > 0 || into.is_empty() {
                return Ok(bytes);
            }
            let goes_on = part.get_mut().fill_buf()?.first().is_some_and(|&byte| byte != 0);
            self.0 = self.0.take().filter(|_| goes_on).map(|part| GzDecoder::new(part.into_inner()));
        }
        Ok(0)
    }
}
