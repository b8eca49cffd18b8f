//! External weights: the ranges that a new model uses, laid out in a side file of its own.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::error::SpliceError;
use super::location::{beside, leads_elsewhere};
use super::rope::{Rope, copy_range};
use crate::ir::ElemType;
use crate::load::LoadError;
use crate::sorting;
use crate::text;
use crate::wire::Payload;
use crate::wire::field::{entry, tensor};
use crate::wire::whole::{Field, merged_fields, occurrences, single};

/// Runtimes map the file and use a tensor in place, so it must be aligned for its elements, and if large to a page.
const ELEMENT_ALIGNMENT: u64 = 16;
const PAGE_ALIGNMENT: u64 = 4096;
const LEAST_PAGE_ALIGNED_BYTES: u64 = 1 << 20;
/// The starts of the `external_data` keys that describe the old file, and would be wrong for the new one.
const OLD_FILE_KEYS: [&str; 6] = ["location", "offset", "length", "checksum", "basepath", "prepacked"];

/// A range of one of the source model's side files.
type Stretch = (PathBuf, Range<u64>);

pub(super) struct SideFile {
    /// The source model as it was named, since its side files are beside a link and not beside the link's target.
    model: PathBuf,
    pub path: PathBuf,
    /// Where each stretch starts in the new file. Tensors that share one go on sharing it.
    offsets: FxHashMap<Stretch, u64>,
    length: u64,
    /// The source's side files that are known not to lead elsewhere.
    confined: FxHashSet<PathBuf>,
}

impl SideFile {
    pub fn new(model: &Path, out: &Path) -> Self {
        Self {
            model: model.to_owned(),
            path: out.with_added_extension("data"),
            offsets: FxHashMap::default(),
            length: 0,
            confined: FxHashSet::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }

    pub fn sources(&self) -> impl Iterator<Item = &Path> {
        self.offsets.keys().map(|(path, _)| path.as_path())
    }

    /// An external `TensorProto` pointed at its place in this file; `None` for a tensor that is not external.
    pub fn adopt<'a>(&mut self, pieces: &[&'a [u8]]) -> Result<Option<Rope<'a>>, SpliceError> {
        let data_location =
            merged_fields(pieces).flatten().filter(|field| field.number == tensor::DATA_LOCATION).last();
        if data_location.is_none_or(|field| field.payload != Payload::Varint(tensor::IN_SIDE_FILE)) {
            return Ok(None);
        }
        let stretch = self.locate(pieces)?;
        let length = stretch.1.end - stretch.1.start;
        let offset = *self.offsets.entry(stretch).or_insert_with(|| {
            let alignment = if length < LEAST_PAGE_ALIGNED_BYTES { ELEMENT_ALIGNMENT } else { PAGE_ALIGNMENT };
            let offset = self.length.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
            self.length = offset.saturating_add(length);
            offset
        });
        let mut moved = Rope::default();
        for field in merged_fields(pieces) {
            moved.push(Some(field?).filter(|&field| !describes_old_file(field)).map_or(&[][..], |field| field.whole));
        }
        let location = self.path.file_name().unwrap_or_default().as_encoded_bytes().to_vec();
        let digits = |number: u64| number.to_string().into_bytes();
        for (key, value) in [("location", location), ("offset", digits(offset)), ("length", digits(length))] {
            let mut pair = Rope::default();
            pair.push_field(entry::KEY, Vec::from(key));
            pair.push_field(entry::VALUE, value);
            moved.push_field(tensor::EXTERNAL_DATA, pair);
        }
        Ok(Some(moved))
    }

    fn locate(&mut self, pieces: &[&[u8]]) -> Result<Stretch, SpliceError> {
        let name = text::from_bytes(occurrences(pieces, tensor::NAME).pop().unwrap_or_default());
        let pairs = occurrences(pieces, tensor::EXTERNAL_DATA);
        let lookup = |key: &str| {
            let pair = pairs.iter().rfind(|pair| single(pair, entry::KEY) == key.as_bytes());
            pair.map(|pair| text::from_bytes(single(pair, entry::VALUE)))
        };
        let invalid = |key| LoadError::Invalid(format!("the external tensor \"{name}\" has no valid {key}"));
        let number = |key| lookup(key).map_or(Ok(0), |digits| digits.trim().parse::<u64>().map_err(|_| invalid(key)));
        let location = lookup("location").filter(|location| !location.is_empty()).ok_or_else(|| invalid("location"))?;
        let path =
            beside(&self.model, &location).ok_or_else(|| SpliceError::EscapingLocation(location.into_owned()))?;
        let unusable = |cause: String| SpliceError::SideFile { path: path.clone(), cause };
        let metadata = path.metadata().map_err(|error| unusable(error.to_string()))?;
        if !metadata.is_file() {
            return Err(unusable("it is not a regular file".to_owned()));
        }
        if !self.confined.contains(&path) {
            if let Some(target) = leads_elsewhere(&self.model, &path).map_err(|error| unusable(error.to_string()))? {
                return Err(SpliceError::EscapingLink { path, target });
            }
            self.confined.insert(path.clone());
        }
        let (start, size) = (number("offset")?, metadata.len());
        let length = match number("length")? {
            0 => byte_count(pieces).unwrap_or(size.saturating_sub(start)),
            length => length,
        };
        match start.checked_add(length).filter(|&end| end <= size) {
            Some(end) => Ok((path, start..end)),
            None => {
                Err(unusable(format!("it has {size} bytes, too few for \"{name}\", {length} bytes from {start} on")))
            }
        }
    }

    pub fn write(&self, out: &mut File) -> Result<(), SpliceError> {
        let mut stretches: Vec<_> = self.offsets.iter().collect();
        sorting::sort_by_key(&mut stretches, |&(_, offset)| offset);
        for of_one_file in stretches.chunk_by(|a, b| a.0.0 == b.0.0) {
            let path = &of_one_file[0].0.0;
            let from =
                File::open(path).map_err(|e| SpliceError::SideFile { path: path.clone(), cause: e.to_string() })?;
            let copy = |&((_, range), &offset): &(&Stretch, &u64)| -> io::Result<()> {
                out.seek(SeekFrom::Start(offset))?;
                copy_range(&from, range.clone(), out)
            };
            of_one_file.iter().try_for_each(copy).map_err(SpliceError::writing(&self.path))?;
        }
        out.set_len(self.length).map_err(SpliceError::writing(&self.path))
    }
}

fn describes_old_file(field: Field) -> bool {
    let key = || single(field.bytes().unwrap_or_default(), entry::KEY);
    field.number == tensor::EXTERNAL_DATA && OLD_FILE_KEYS.iter().any(|old| key().starts_with(old.as_bytes()))
}

/// The size of a tensor's elements, which the runtime reads where no length is given.
fn byte_count(pieces: &[&[u8]]) -> Option<u64> {
    let (mut elements, mut bits) = (Some(1_u64), None);
    for field in merged_fields(pieces).flatten() {
        let multiply = |size: i64| elements = elements.and_then(|count| count.checked_mul(size.try_into().ok()?));
        match (field.number, field.payload) {
            (tensor::DIMS, sizes) => sizes.each_int(multiply).ok()?,
            (tensor::DATA_TYPE, Payload::Varint(number)) => bits = ElemType::from_number(number.cast_signed())?.bits(),
            _ => {}
        }
    }
    Some(elements?.checked_mul(bits? as u64)?.div_ceil(u8::BITS.into()))
}
