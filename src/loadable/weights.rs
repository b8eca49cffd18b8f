//! Whether each weight is as long as its shape says, in the model or in a side file. Only lengths are looked at.
//!
//! The runtime drops an initializer that nothing reads before it loads any, and folding a Shape reads no elements.
//! Nor does the Cast that takes the place of a CastLike.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::findings::Findings;
use super::loading::Loads;
use crate::catalog::{Op, Releases};
use crate::ir::{Data, ElemType, GraphId, Model, Name, SideTensor, Use, Value, ValueId};
use crate::wire::field::tensor;
use crate::wire::{Fields, Payload};

/// The sizes that a Git LFS pointer can have: a fixed line, a hash, and a size of 1 to 15 digits.
const LFS_POINTER_BYTES: std::ops::RangeInclusive<u64> = 126..=140;
/// The integers of a longer list are not counted, which would read a weight.
const MAX_COUNTED_BYTES: usize = 256;
/// From 1.23 on, an initializer that is larger than this is loaded apart from the graph.
pub(super) const MAX_INLINE_BYTES: u64 = 127;

pub(super) fn check(model: &Model, findings: &mut Findings) {
    let (mut unused, copies) = (FxHashSet::default(), OnceCell::new());
    for id in (0..model.value_limit()).map(ValueId::at) {
        let value = &model[id];
        match value.data {
            Some(Data::External) if !is_read(model, id) => _ = unused.insert(value.name),
            Some(data) if is_misfit(value, data) == Some(true) => {
                let copies = copies.get_or_init(|| copies_by_name(model));
                let copies = copies.get(&(value.graph, value.name)).map_or(&[][..], Vec::as_slice);
                findings.refuse(releases_loading(model, id, copies), "weight_size", &|| {
                    format!(
                        "the data of \"{}\" is not of the size that {} needs",
                        value.name,
                        model.type_text(value.ty)
                    )
                });
            }
            _ => {}
        }
    }
    for tensor in model.remarks.side_tensors.iter().filter(|tensor| !unused.contains(&tensor.name)) {
        check_side_tensor(model, tensor, findings);
    }
}

fn is_read(model: &Model, value: ValueId) -> bool {
    let reads_elements = |at: Use| !matches!((model[at.node].op, at.input), (Op::Shape, _) | (Op::CastLike, 1));
    model[value].is_graph_output() || model.uses(value).any(reads_elements)
}

/// The constants of each name in each graph, in the order of the file. The graph's nodes read the last.
fn copies_by_name<'a>(model: &Model<'a>) -> FxHashMap<(GraphId, Name<'a>), Vec<ValueId>> {
    let mut copies = FxHashMap::<_, Vec<_>>::default();
    for id in (0..model.value_limit()).map(ValueId::at).filter(|&id| model[id].constant) {
        copies.entry((model[id].graph, model[id].name)).or_default().push(id);
    }
    copies
}

/// The releases that are sure to load this one among the `copies` of a weight. That is the last, but of large ones the
/// first in the releases that load those apart.
fn releases_loading(model: &Model, id: ValueId, copies: &[ValueId]) -> Releases {
    let is_large = |&copy: &ValueId| model[copy].ty.stored_bytes().is_none_or(|bytes| bytes > MAX_INLINE_BYTES);
    match *copies {
        [first, .., last] if is_large(&first) || is_large(&last) => match is_read(model, last) {
            true if id == last => Releases::until(22),
            true if id == first && is_large(&first) && is_large(&last) => Releases::since(23),
            _ => Releases::NONE,
        },
        _ if is_read(model, id) => Releases::ALL,
        _ => Releases::NONE,
    }
}

fn is_misfit(value: &Value, data: Data) -> Option<bool> {
    match data {
        Data::Raw(_) if value.ty.elem() == Some(ElemType::String) => Some(true),
        Data::Raw(bytes) => Some(bytes.len() as u64 != value.ty.stored_bytes()?),
        Data::Listed(encoded) => {
            let elem = value.ty.elem().filter(|elem| elem.bits().is_none_or(|bits| bits >= 8))?;
            Some(most_listed(encoded, elem) < value.ty.element_count()?)
        }
        _ => None,
    }
}

/// An upper bound on the number of elements in a tensor's typed lists.
fn most_listed(encoded: &[u8], elem: ElemType) -> usize {
    let lists = Fields::of(encoded).flatten().filter(|(number, _)| tensor::LISTS.contains(number));
    let count = |(_, items)| match (items, elem) {
        (Payload::Bytes(packed), ElemType::Float) => packed.len() / size_of::<f32>(),
        (Payload::Bytes(packed), ElemType::Double) => packed.len() / size_of::<f64>(),
        (Payload::Bytes(_), ElemType::String) => 1,
        (Payload::Bytes(packed), _) if packed.len() <= MAX_COUNTED_BYTES && elem.is_integral() => {
            packed.iter().filter(|byte| byte.is_ascii()).count()
        }
        (Payload::Bytes(packed), _) => packed.len(),
        _ => 1,
    };
    lists.map(count).sum()
}

fn leaves_folder(path: &[u8]) -> bool {
    let descend = |depth: usize, part: &[u8]| match part {
        b".." => depth.checked_sub(1),
        b"." | b"" => Some(depth),
        _ => Some(depth + 1),
    };
    path.starts_with(b"/") || path.split(|&byte| byte == b'/').try_fold(0, descend).is_none()
}

fn check_side_tensor(model: &Model, tensor: &SideTensor, findings: &mut Findings) {
    let SideTensor { name, length, .. } = *tensor;
    let Some(file) = tensor.location.filter(|file| !file.is_empty()) else {
        return findings
            .refuse(Releases::ALL, "side_file_path", &|| format!("\"{name}\" is in a side file, but names none"));
    };
    if leaves_folder(file.0) && model.remarks.returning_paths.binary_search(&file).is_err() {
        findings.refuse(Releases::since(24), "side_file_path", &|| {
            format!("the side file \"{file}\" of \"{name}\" is not within the model's folder")
        });
    }
    let bytes = tensor.bytes.unwrap_or(length);
    if length != 0 && length != bytes {
        findings.refuse(Releases::ALL, "weight_size", &|| {
            format!("\"{name}\" has {length} bytes in \"{file}\", but its type and shape need {bytes}")
        });
    }
    let Some(size) = model.remarks.file_bytes(tensor) else { return };
    let mut lack = |id, cause: &dyn Fn() -> String| findings.add(Loads::NeedsWeights, Releases::ALL, id, cause);
    match (size, tensor.end()) {
        (None, _) => lack("side_file_absent", &|| format!("the side file \"{file}\" is absent")),
        (Some(size), end) if size < end => lack("side_file_short", &|| {
            let hint = if LFS_POINTER_BYTES.contains(&size) { "; it has the size of a Git LFS pointer" } else { "" };
            format!("the side file \"{file}\" is too short: it has {size} bytes, and \"{name}\" ends at {end}{hint}")
        }),
        _ => {}
    }
}
