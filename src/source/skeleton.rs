//! A model file in memory with holes where its weights are.
//!
//! Mapping the file is not enough to keep weights out of memory: Linux may make 2 MB resident for each tensor header
//! that is looked at, which comes to most of a typical model. So the structure is read into zeroed memory of the file's
//! size, at the same offsets. The pages of the holes are never touched, and cost nothing.

use std::io;
use std::ops::Range;

use memmap2::MmapMut;

use super::error::SourceError;
use super::onnx_walk;
use super::read_at::ReadAt;
use super::window::Window;

/// Whatever was read ahead into a hole would stay in memory.
const MOST_AHEAD_BYTES: usize = 0;

pub(crate) struct Skeleton(pub(super) MmapMut);

impl Skeleton {
    /// Reads the ONNX model of `length` bytes in `storage`. Whoever needs the bytes of a hole takes them from there.
    pub(crate) fn read(storage: &dyn ReadAt, length: usize) -> Result<Self, SourceError> {
        let mut skeleton = Self::of_zeros(length)?;
        onnx_walk::read(Window::new(storage, 0..length, &mut skeleton.0, MOST_AHEAD_BYTES), length)?;
        Ok(skeleton)
    }

    pub(super) fn of_zeros(length: usize) -> io::Result<Self> {
        let bytes = MmapMut::map_anon(length)?;
        // This fails only on a kernel without huge pages, where there is nothing to prevent.
        #[cfg(target_os = "linux")]
        let _ = bytes.advise(memmap2::Advice::NoHugePage);
        Ok(Self(bytes))
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Where in the file a slice of [`Self::bytes`] is.
    pub(crate) fn range_of(&self, slice: &[u8]) -> Range<u64> {
        let start = (slice.as_ptr().addr() - self.0.as_ptr().addr()) as u64;
        start..start + slice.len() as u64
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use prost::Message as _;

    use super::*;
    use crate::source::LEAST_HOLE_BYTES;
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
