//! One `AttributeProto`.

use prost::Message;
use smallvec::SmallVec;

use super::tensor::{read_sparse, read_tensor, read_type};
use crate::ir::{AttrValue, Data, Dim, ElemType, Ints, ListKind, Model, Name, Tensor, Type};
use crate::load::LoadError;
use crate::wire::Payload::{Bytes, Fixed32, Varint};
use crate::wire::field::{attribute, attribute_kind};
use crate::wire::onnx::TensorProto;
use crate::wire::{self, Fields, Pieces};

/// A list in an attribute longer than this is left encoded.
const LONGEST_DECODED_BYTES: usize = 4096;

/// What an attribute holds, before the graph around it is known.
pub(super) enum Content<'a> {
    Value(AttrValue<'a>),
    /// An encoded `GraphProto`.
    Graph(Pieces<'a>),
    Graphs(Vec<&'a [u8]>),
    /// In a function: whatever the call gives for the attribute of this name.
    Reference(Name<'a>),
}

pub(super) fn read_attr<'a>(model: &mut Model<'a>, encoded: &'a [u8]) -> Result<(Name<'a>, Content<'a>), LoadError> {
    let arena = model.arena;
    let (mut name, mut reference, mut declared) = (Name::default(), Name::default(), 0);
    let mut value = AttrValue::Other;
    let (mut ints, mut floats, mut strings) = (Ints::new(), SmallVec::<[f32; 8]>::new(), Vec::new());
    // The last field that holds a message, and how many such there are.
    let (mut message, mut messages, mut graphs) = (None, 0_usize, Vec::new());
    for field in Fields::of(encoded) {
        match field? {
            (attribute::NAME, Bytes(text)) => name = Name(text),
            (attribute::FLOAT, Fixed32(bits)) => value = AttrValue::Float(f32::from_bits(bits)),
            (attribute::INT, Varint(number)) => value = AttrValue::Int(number.cast_signed()),
            (attribute::STRING, Bytes(text)) => value = AttrValue::String(text),
            (
                number @ (attribute::TENSOR | attribute::GRAPH | attribute::TYPE | attribute::SPARSE_TENSOR),
                Bytes(piece),
            ) => (message, messages) = (Some((number, piece)), messages + 1),
            (number @ attribute::FLOATS..=attribute::STRINGS, _)
                if encoded.len() > LONGEST_DECODED_BYTES && !name.is_empty() =>
            {
                let kind = [ListKind::Floats, ListKind::Ints, ListKind::Strings][(number - attribute::FLOATS) as usize];
                return Ok((name, Content::Value(AttrValue::Long(kind, encoded))));
            }
            (attribute::FLOATS, items) => items.each_float(|number| floats.push(number))?,
            (attribute::INTS, items) => items.each_int(|number| ints.push(number))?,
            (attribute::STRINGS, Bytes(text)) => strings.push(text),
            (attribute::TENSORS | attribute::TYPES | attribute::SPARSE_TENSORS, Bytes(_)) => {
                value = AttrValue::Messages(encoded)
            }
            (attribute::GRAPHS, Bytes(graph)) => graphs.push(graph),
            (attribute::KIND, Varint(kind)) => declared = kind,
            (attribute::REFERENCE, Bytes(outer)) => reference = Name(outer),
            _ => {}
        }
    }
    if !reference.is_empty() {
        return Ok((name, Content::Reference(reference)));
    }
    if let Some((number, piece)) = message {
        let pieces = if messages == 1 { Pieces::from_buf([piece]) } else { wire::pieces(&[encoded], number)? };
        value = match number {
            attribute::TENSOR => AttrValue::Tensor(arena.alloc(read_tensor(model, &pieces)?.1)),
            attribute::GRAPH => return Ok((name, Content::Graph(pieces))),
            attribute::TYPE => AttrValue::Type(arena.alloc(read_type(model, &pieces, 0)?)),
            _ => AttrValue::Tensor(arena.alloc(read_sparse(model, &pieces)?.1)),
        };
    }
    // A zero or an empty list may be written as no field at all; then only `AttributeProto.type` tells the kind.
    let value = match (value, declared) {
        _ if !graphs.is_empty() => return Ok((name, Content::Graphs(graphs))),
        _ if declared == attribute_kind::INTS || !ints.is_empty() => AttrValue::Ints(arena.alloc_slice_copy(&ints)),
        _ if declared == attribute_kind::FLOATS || !floats.is_empty() => {
            AttrValue::Floats(arena.alloc_slice_copy(&floats))
        }
        _ if declared == attribute_kind::STRINGS || !strings.is_empty() => {
            AttrValue::Strings(arena.alloc_slice_copy(&strings))
        }
        (AttrValue::Other, attribute_kind::FLOAT) => AttrValue::Float(0.0),
        (AttrValue::Other, attribute_kind::INT) => AttrValue::Int(0),
        (AttrValue::Other, attribute_kind::STRING) => AttrValue::String(b""),
        _ => value,
    };
    Ok((name, Content::Value(value)))
}

/// The value of a Constant node that has this attribute (`value`, `value_ints` and so on).
pub(super) fn constant_of<'a>(model: &Model<'a>, attr: AttrValue<'a>) -> Option<Tensor<'a>> {
    let arena = model.arena;
    let scalar = |elem, data| Tensor { ty: Type::tensor(elem, &[]), data };
    let list =
        |elem, length: usize, data| Tensor { ty: Type::tensor(elem, arena.alloc([Dim::Known(length as i64)])), data };
    let texts = |texts: &[&[u8]]| {
        let tensor = TensorProto { string_data: texts.iter().map(|text| text.to_vec()).collect(), ..<_>::default() };
        Data::Listed(arena.alloc_slice_copy(&tensor.encode_to_vec()))
    };
    Some(match attr.read(arena) {
        AttrValue::Tensor(tensor) => *tensor,
        AttrValue::Int(number) => scalar(ElemType::Int64, Data::Ints(arena.alloc([Dim::Known(number)]))),
        AttrValue::Float(number) => scalar(ElemType::Float, Data::Floats(arena.alloc([number.into()]))),
        AttrValue::String(text) => scalar(ElemType::String, texts(&[text])),
        AttrValue::Ints(numbers) => Tensor::of_ints(arena, numbers.iter().copied().map(Dim::Known)),
        AttrValue::Floats(numbers) => {
            let elements = arena.alloc_slice_fill_iter(numbers.iter().copied().map(f64::from));
            list(ElemType::Float, numbers.len(), Data::Floats(elements))
        }
        AttrValue::Strings(items) => list(ElemType::String, items.len(), texts(items)),
        _ => return None,
    })
}
