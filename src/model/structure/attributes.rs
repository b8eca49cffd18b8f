//! A digest of the values that the digest of the structure leaves out. It means something only beside that one.
//!
//! An attribute says what its node computes, so it counts at any length: a forest with other thresholds is another
//! forest. Weights are the initializers and the larger tensors of Constant nodes, and are not read. Stored runs hold
//! this digest too, so what it covers must never change.

use crate::digest::Digest;
use crate::ir::{AttrValue, Data, ElemType, GraphId, Model, Role, Tensor, Value};
use crate::wire::{Fields, Payload};

/// A constant with more elements than the pads of a tensor of rank 8 is a weight.
const MAX_CONSTANT_ELEMENTS: usize = 16;
/// Room for that many elements and a long name. It bounds the work for each reader, whatever the shape claims.
const MAX_CONSTANT_BYTES: usize = 1024;

/// The digest of a model that has just been decoded.
pub(crate) fn digest(model: &Model) -> Digest {
    let (mut digest, mut graphs) = (Digest::START, vec![GraphId::MAIN]);
    while let Some(graph) = graphs.pop() {
        for &id in model[graph].nodes() {
            let node = &model[id];
            digest = node.attrs.iter().fold(digest, |digest, attr| attribute(model, digest, attr.value));
            let written = node.results().map(|value| &model[value]).filter(|value| is_literal(value));
            let read = model.operands(id).map(|value| &model[value]).filter(|value| is_setting(value));
            digest = written.chain(read).filter_map(Value::tensor).fold(digest, elements);
            if node.nests {
                graphs.extend(node.nested());
            }
        }
    }
    digest
}

/// Whether it is the output of a Constant node, and no weight.
fn is_literal(value: &Value) -> bool {
    let is_list = matches!(value.data, Some(Data::Ints(_) | Data::Floats(_)));
    value.constant && (is_list || value.ty.elem() == Some(ElemType::String) || is_small(value))
}

/// Whether it is an initializer that holds sizes, axes or flags. Training changes none of those.
fn is_setting(value: &Value) -> bool {
    value.role == Role::Initializer
        && matches!(value.ty.elem(), Some(ElemType::Int64 | ElemType::Bool))
        && is_small(value)
}

fn is_small(value: &Value) -> bool {
    matches!(value.data, Some(Data::Raw(bytes) | Data::Listed(bytes)) if bytes.len() <= MAX_CONSTANT_BYTES)
        && value.ty.element_count().is_some_and(|count| count <= MAX_CONSTANT_ELEMENTS)
}

fn attribute<'a>(model: &Model<'a>, digest: Digest, value: AttrValue<'a>) -> Digest {
    match value {
        AttrValue::Floats(list) => {
            digest.numbers(list.iter().map(|number| number.to_bits().into())).number(list.len() as u64)
        }
        AttrValue::Strings(list) => {
            list.iter().fold(digest, |digest, text| digest.bytes(text)).number(list.len() as u64)
        }
        AttrValue::Long(_, encoded) | AttrValue::Messages(encoded) => digest.bytes(encoded),
        AttrValue::Tensor(tensor) => elements(digest, *tensor),
        AttrValue::Type(ty) => digest.bytes(model.type_text(*ty).as_bytes()),
        // The structure covers these.
        AttrValue::Int(_) | AttrValue::Float(_) | AttrValue::String(_) | AttrValue::Ints(_) => digest,
        AttrValue::Graph(_) | AttrValue::Graphs(_) | AttrValue::Other => digest,
    }
}

fn elements(digest: Digest, tensor: Tensor) -> Digest {
    match tensor.data {
        Data::Raw(bytes) => digest.bytes(bytes),
        Data::Listed(encoded) => {
            let lists =
                Fields::of(encoded).flatten().filter(|(number, _)| crate::wire::field::tensor::LISTS.contains(number));
            lists.fold(digest, |digest, (_, items)| match items {
                Payload::Bytes(bytes) => digest.bytes(bytes),
                Payload::Varint(word) | Payload::Fixed64(word) => digest.number(word),
                Payload::Fixed32(word) => digest.number(word.into()),
            })
        }
        Data::Ints(list) => digest.numbers(list.iter().filter_map(|item| item.known()).map(i64::cast_unsigned)),
        Data::Floats(list) => digest.numbers(list.iter().map(|number| number.to_bits())),
        Data::External | Data::Derived => digest,
    }
}
