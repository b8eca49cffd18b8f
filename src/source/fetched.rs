//! All of a model but its weights, read ahead of its analysis. It takes no more room than what was read.

use std::cell::RefCell;
use std::io;
use std::ops::Range;

use super::error::SourceError;
use super::pieces::{Piece, Pieces};
use super::read_at::ReadAt;
use super::skeleton::Skeleton;
use super::window::{PAGE_BYTES, Window};
use super::{onnx_walk, ort_walk};

pub(super) struct Fetched {
    length: usize,
    pieces: Vec<Piece>,
}

impl Fetched {
    /// Reads the model at `extent` in `storage`. `reserve` is told of the memory that it is about to take.
    pub(super) fn read(
        storage: &dyn ReadAt,
        extent: Range<usize>,
        reserve: &mut dyn FnMut(usize),
    ) -> Result<Self, SourceError> {
        let length = extent.len();
        if length == 0 {
            return Err(SourceError::Empty);
        }
        let mut pieces = RefCell::new(Pieces::new(storage, extent, reserve));
        let walked = walk(&mut pieces, storage);
        storage.verify()?;
        walked?;
        Ok(Self { length, pieces: pieces.into_inner().into_kept() })
    }

    /// Puts each byte in its place.
    pub(super) fn skeleton(&self) -> io::Result<Skeleton> {
        let mut skeleton = Skeleton::of_zeros(self.length)?;
        for piece in &self.pieces {
            skeleton.0[piece.start..piece.end()].copy_from_slice(&piece.bytes);
        }
        Ok(skeleton)
    }
}

fn walk(pieces: &mut RefCell<Pieces>, storage: &dyn ReadAt) -> Result<(), SourceError> {
    let (length, mut start) = (pieces.get_mut().length(), [0; 8]);
    pieces.read_at(0, &mut start[..length.min(8)])?;
    let is_done = if !ort_walk::is_ort(&start) {
        let mut buffer = vec![0; length.min(onnx_walk::LONGEST_READ_BYTES + PAGE_BYTES)];
        onnx_walk::read(Window::new(pieces, 0..length, &mut buffer, 0), length)?
    } else if storage.is_stream() {
        false
    } else {
        ort_walk::read(pieces.get_mut())?;
        true
    };
    if !is_done {
        pieces.get_mut().fill(0..length)?;
    }
    Ok(())
}
