//! What has been read so far of a file whose every read is a wait.
//!
//! A read takes more than was asked for, since the next tensor's header is often near. Reads that follow on from each
//! other are going through the graph, and grow. No byte is read twice.

use std::cell::RefCell;
use std::io;
use std::ops::Range;

use super::error::over_limit;
use super::read_at::ReadAt;

const FIRST_READ_BYTES: usize = 64 << 10;
const LEAST_READ_BYTES: usize = 32 << 10;
const MOST_READ_BYTES: usize = 2 << 20;
const MOST_KEPT_BYTES: usize = 1 << 30;

/// Some bytes of a file, and their offset in it.
pub(super) struct Piece {
    pub(super) start: usize,
    pub(super) bytes: Vec<u8>,
}

impl Piece {
    pub(super) fn end(&self) -> usize {
        self.start + self.bytes.len()
    }
}

pub(super) struct Pieces<'s> {
    storage: &'s dyn ReadAt,
    /// Where the file is in `storage`.
    extent: Range<usize>,
    /// Is told of each piece's size before it is allocated, and may wait until there is room.
    reserve: &'s mut dyn FnMut(usize),
    /// In the order of the file. They do not overlap.
    kept: Vec<Piece>,
    kept_bytes: usize,
    /// The last reads, as far back as each began where the one before ended.
    run: Range<usize>,
}

impl<'s> Pieces<'s> {
    pub(super) fn new(storage: &'s dyn ReadAt, extent: Range<usize>, reserve: &'s mut dyn FnMut(usize)) -> Self {
        Self { storage, extent, reserve, kept: Vec::new(), kept_bytes: 0, run: 0..0 }
    }

    pub(super) fn length(&self) -> usize {
        self.extent.len()
    }

    pub(super) fn into_kept(self) -> Vec<Piece> {
        self.kept
    }

    pub(super) fn read(&mut self, mut start: usize, mut into: &mut [u8]) -> io::Result<()> {
        while !into.is_empty() {
            let piece = self.piece_at(start, start + into.len(), true)?;
            let known = &piece.bytes[start - piece.start..];
            let (now, later) = into.split_at_mut(known.len().min(into.len()));
            now.copy_from_slice(&known[..now.len()]);
            (start, into) = (start + now.len(), later);
        }
        Ok(())
    }

    /// Reads what is missing of `range`, and no more.
    pub(super) fn fill(&mut self, mut range: Range<usize>) -> io::Result<()> {
        while !range.is_empty() {
            range.start = self.piece_at(range.start, range.end, false)?.end();
        }
        Ok(())
    }

    /// The piece with the byte at `start`. If there is none, it is read, towards `end`.
    fn piece_at(&mut self, start: usize, end: usize, reads_ahead: bool) -> io::Result<&Piece> {
        let next = self.kept.partition_point(|piece| piece.end() <= start);
        let gap = self.kept.get(next).map_or(self.length(), |piece| piece.start).saturating_sub(start);
        if gap > 0 {
            if start != self.run.end {
                self.run = start..start;
            }
            let ahead = if start == 0 { FIRST_READ_BYTES } else { (self.run.len() / 2).max(LEAST_READ_BYTES) };
            let size = (end - start).max(if reads_ahead { ahead } else { 0 }).min(MOST_READ_BYTES).min(gap);
            self.kept_bytes += size;
            if self.kept_bytes > MOST_KEPT_BYTES {
                return Err(over_limit("more than 1 GB of it would have to be held in memory"));
            }
            (self.reserve)(size);
            let mut bytes = vec![0; size];
            self.storage.read_at(self.extent.start + start, &mut bytes)?;
            self.kept.insert(next, Piece { start, bytes });
            self.run.end += size;
        }
        Ok(&self.kept[next])
    }
}

impl ReadAt for RefCell<Pieces<'_>> {
    fn read_at(&self, start: usize, into: &mut [u8]) -> io::Result<()> {
        self.borrow_mut().read(start, into)
    }
}
