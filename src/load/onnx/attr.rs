//! One `AttributeProto`.

use smallvec::SmallVec;

use super::tensor::{read_sparse, read_tensor, read_type};
use crate::ir::{AttrValue, Data, Dim, ElemType, Ints, ListKind, Model, Name, Tensor, Type};
use crate::load::LoadError;
use crate::wire::Fields;
use crate::wire::Payload::{Bytes, Fixed32, Varint};

/// A list in an attribute longer than this is a weight, and is left encoded.
const LONGEST_DECODED_BYTES: usize = 4096;

/// What an attribute holds, before the graph around it is known.
pub(super) enum Content<'a> {
    Value(AttrValue<'a>),
    /// An encoded `GraphProto`.
    Graph(&'a [u8]),
    Graphs(Vec<&'a [u8]>),
    /// In a function: whatever the call gives for the attribute of this name.
    Reference(Name<'a>),
}

pub(super) fn read_attr<'a>(model: &mut Model<'a>, encoded: &'a [u8]) -> Result<(Name<'a>, Content<'a>), LoadError> {
    let arena = model.arena;
    let mut name = Name::default();
    let mut content = Content::Value(AttrValue::Other);
    let mut declared = 0;
    let (mut ints, mut floats, mut strings) = (Ints::new(), SmallVec::<[f32; 8]>::new(), Vec::new());
    let mut graphs = Vec::new();
    for field in Fields::of(encoded) {
        let value = match field? {
            (1, Bytes(text)) => {
                name = Name(text);
                continue;
            }
            (2, Fixed32(bits)) => AttrValue::Float(f32::from_bits(bits)),
            (3, Varint(number)) => AttrValue::Int(number.cast_signed()),
            (4, Bytes(text)) => AttrValue::String(text),
            (5, Bytes(tensor)) => AttrValue::Tensor(arena.alloc(read_tensor(model, tensor)?.1)),
            (14, Bytes(ty)) => AttrValue::Type(arena.alloc(read_type(model, ty, 0)?)),
            (22, Bytes(sparse)) => AttrValue::Tensor(arena.alloc(read_sparse(model, sparse)?.1)),
            (number @ 7..=9, _) if encoded.len() > LONGEST_DECODED_BYTES && !name.is_empty() => {
                let kind = [ListKind::Floats, ListKind::Ints, ListKind::Strings][number as usize - 7];
                return Ok((name, Content::Value(AttrValue::Long(kind, encoded))));
            }
            other => {
                match other {
                    (6, Bytes(graph)) => content = Content::Graph(graph),
                    (7, items) => items.each_float(|number| floats.push(number))?,
                    (8, items) => items.each_int(|number| ints.push(number))?,
                    (9, Bytes(text)) => strings.push(text),
                    (11, Bytes(graph)) => graphs.push(graph),
                    (20, Varint(kind)) => declared = kind,
                    (21, Bytes(outer)) if !outer.is_empty() => content = Content::Reference(Name(outer)),
                    _ => {}
                }
                continue;
            }
        };
        content = Content::Value(value);
    }
    // A zero or an empty list may be written as no field at all; then only `AttributeProto.type` tells the kind.
    let value = match (&content, declared) {
        (Content::Graph(_) | Content::Reference(_), _) => return Ok((name, content)),
        _ if !graphs.is_empty() => return Ok((name, Content::Graphs(graphs))),
        _ if declared == 7 || !ints.is_empty() => AttrValue::Ints(arena.alloc_slice_copy(&ints)),
        _ if declared == 6 || !floats.is_empty() => AttrValue::Floats(arena.alloc_slice_copy(&floats)),
        _ if declared == 8 || !strings.is_empty() => AttrValue::Strings(arena.alloc_slice_copy(&strings)),
        (Content::Value(AttrValue::Other), 1) => AttrValue::Float(0.0),
        (Content::Value(AttrValue::Other), 2) => AttrValue::Int(0),
        (Content::Value(AttrValue::Other), 3) => AttrValue::String(b""),
        _ => return Ok((name, content)),
    };
    Ok((name, Content::Value(value)))
}

/// The value of a Constant node that has this attribute (`value`, `value_ints` and so on).
pub(super) fn constant_of<'a>(model: &Model<'a>, attr: AttrValue<'a>) -> Option<Tensor<'a>> {
    let arena = model.arena;
    let scalar = |elem, data| Tensor { ty: Type::tensor(elem, &[]), data };
    let list =
        |elem, length: usize, data| Tensor { ty: Type::tensor(elem, arena.alloc([Dim::Known(length as i64)])), data };
    Some(match attr.read(arena) {
        AttrValue::Tensor(tensor) => *tensor,
        AttrValue::Int(number) => scalar(ElemType::Int64, Data::Ints(arena.alloc([Dim::Known(number)]))),
        AttrValue::Float(number) => scalar(ElemType::Float, Data::Floats(arena.alloc([number.into()]))),
        AttrValue::String(_) => scalar(ElemType::String, Data::Derived),
        AttrValue::Ints(numbers) => Tensor::of_ints(arena, numbers.iter().copied().map(Dim::Known)),
        AttrValue::Floats(numbers) => {
            let elements = arena.alloc_slice_fill_iter(numbers.iter().copied().map(f64::from));
            list(ElemType::Float, numbers.len(), Data::Floats(elements))
        }
        AttrValue::Strings(texts) => list(ElemType::String, texts.len(), Data::Derived),
        _ => return None,
    })
}
