//! A model file in memory with holes where its weights are.
//!
//! Mapping the file is not enough to keep weights out of memory: Linux may make 2 MB resident for each tensor header
//! that is looked at, which comes to most of a typical model. So the structure is read into zeroed memory of the file's
//! size, at the same offsets. The pages of the holes are never touched, and cost nothing.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use memmap2::MmapMut;

use super::field::{MAX_MESSAGE_DEPTH, Message, tensor};
use super::walk::fields;
use crate::wire::LONGEST_HEAD;

/// Longer than any tensor whose values inference reads.
pub(super) const LEAST_HOLE_BYTES: usize = 32 * 1024;
const LEAST_READ_BYTES: usize = 4096;

pub(super) struct Skeleton<'f> {
    pub file: &'f File,
    bytes: MmapMut,
    /// Everything before this offset is either read or a hole.
    done: usize,
}

impl<'f> Skeleton<'f> {
    pub fn read(file: &'f File, length: usize) -> io::Result<Self> {
        let bytes = MmapMut::map_anon(length)?;
        // This fails only on a kernel without huge pages, where there is nothing to prevent.
        #[cfg(target_os = "linux")]
        let _ = bytes.advise(memmap2::Advice::NoHugePage);
        let mut skeleton = Self { file, bytes, done: 0 };
        skeleton.read_message(Message::Model, 0..length, 0)?;
        Ok(skeleton)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Where in the file a slice of [`Self::bytes`] is.
    pub fn range_of(&self, slice: &[u8]) -> Range<u64> {
        let start = (slice.as_ptr().addr() - self.bytes.as_ptr().addr()) as u64;
        start..start + slice.len() as u64
    }

    /// Gives up on a message at its first damaged field, which the loader then reports.
    fn read_message(&mut self, kind: Message, Range { mut start, end }: Range<usize>, depth: usize) -> io::Result<()> {
        while start < end {
            self.read_up_to(start + LONGEST_HEAD)?;
            let Some(Ok(field)) = fields(&self.bytes[start..end]).next() else { break };
            let (number, length) = (field.number, field.bytes().map_or(0, <[u8]>::len));
            start += field.whole.len();
            match kind.child(number) {
                _ if length < LEAST_HOLE_BYTES || depth > MAX_MESSAGE_DEPTH => self.read_up_to(start)?,
                Some(child) => self.read_message(child, start - length..start, depth + 1)?,
                None if kind == Message::Tensor && tensor::ELEMENTS.contains(&number) => {}
                None => self.read_up_to(start)?,
            }
            self.done = self.done.max(start);
        }
        Ok(())
    }

    fn read_up_to(&mut self, end: usize) -> io::Result<()> {
        if end > self.done {
            let end = end.max(self.done + LEAST_READ_BYTES).min(self.bytes.len());
            self.file.seek(SeekFrom::Start(self.done as u64))?;
            self.file.read_exact(&mut self.bytes[self.done..end])?;
            self.done = end;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use prost::Message as _;

    use super::*;
    use crate::testing::onnx_text;

    #[test]
    fn weights_become_holes_and_all_else_is_read() {
        const MARK: u8 = 0xee;
        let mut model = onnx_text::parse(
            "const w: uint8[1]; const small: int64[2] = {3,4}; k = Constant<value=uint8[1]>(); output k",
        );
        let graph = model.graph.as_mut().unwrap();
        graph.initializer[0].raw_data = Some(vec![MARK; 4 * LEAST_HOLE_BYTES]);
        graph.node[0].attribute[0].t.as_mut().unwrap().raw_data = Some(vec![MARK; 4 * LEAST_HOLE_BYTES]);
        graph.name = Some(vec![b'n'; 2 * LEAST_HOLE_BYTES]);
        let (encoded, mut file) = (model.encode_to_vec(), tempfile::tempfile().unwrap());
        file.write_all(&encoded).unwrap();
        let skeleton = Skeleton::read(&file, encoded.len()).unwrap();
        let unread: Vec<_> = encoded.iter().zip(skeleton.bytes()).filter(|(real, seen)| real != seen).collect();
        assert!(unread.iter().all(|&pair| pair == (&MARK, &0)));
        assert!(unread.len() > 7 * LEAST_HOLE_BYTES, "only {} bytes were stepped over", unread.len());
    }
}
