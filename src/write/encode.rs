//! Encodes the attributes and constants that have no bytes of their own in the source file.

use half::f16;

use super::declaration::encode_type;
use super::rope::Rope;
use crate::catalog::Domain;
use crate::ir::{Attr, AttrValue, Data, Dim, ElemType, GraphId, Model, Name, Role, Tensor, ValueId};
use crate::wire::field::{attribute, attribute_kind, tensor};
use crate::wire::whole::fields;

/// More values of [`attribute::KIND`].
const KIND_TENSOR: u64 = 4;
const KIND_GRAPH: u64 = 5;
const KIND_GRAPHS: u64 = 10;
const KIND_TYPE: u64 = 13;

/// A domain as files spell it.
pub(super) fn written_domain(domain: Name<'_>) -> &[u8] {
    if Domain::find(domain.0) == Some(Domain::Onnx) { b"" } else { domain.0 }
}

/// Whether all that a graph holds, and nests, can be written from memory.
pub(crate) fn is_encodable(model: &Model, graph: GraphId) -> bool {
    let has_bytes =
        |value: ValueId| model[value].tensor().is_none_or(|tensor| encode_tensor(model, tensor, None).is_some());
    model.values_of(graph).all(|value| model[value].role != Role::DefaultedInput && has_bytes(value))
        && model[graph].nodes().iter().all(|&node| {
            model[node].attrs.iter().all(|&attr| encode_attribute(model, attr, Vec::new()).is_some())
                && model[node].nested().all(|nested| is_encodable(model, nested))
        })
}

/// An `AttributeProto`, given the `graphs` that it holds. `None` for a value that was not kept in memory.
pub(super) fn encode_attribute<'a>(model: &Model<'a>, attr: Attr<'a>, graphs: Vec<Rope<'a>>) -> Option<Rope<'a>> {
    let mut rope = Rope::default();
    rope.push_field(attribute::NAME, attr.name.0);
    let mut numbers = Vec::new();
    let kind = match attr.value.read(model.arena) {
        AttrValue::Int(number) => {
            rope.push_number(attribute::INT, number);
            attribute_kind::INT
        }
        AttrValue::Float(number) => {
            prost::encoding::float::encode(attribute::FLOAT, &number, &mut numbers);
            attribute_kind::FLOAT
        }
        AttrValue::String(text) => {
            rope.push_field(attribute::STRING, text);
            attribute_kind::STRING
        }
        AttrValue::Ints(list) => {
            prost::encoding::int64::encode_repeated(attribute::INTS, list, &mut numbers);
            attribute_kind::INTS
        }
        AttrValue::Floats(list) => {
            prost::encoding::float::encode_repeated(attribute::FLOATS, list, &mut numbers);
            attribute_kind::FLOATS
        }
        AttrValue::Strings(list) => {
            list.iter().for_each(|&text| rope.push_field(attribute::STRINGS, text));
            attribute_kind::STRINGS
        }
        AttrValue::Tensor(tensor) => {
            rope.push_field(attribute::TENSOR, encode_tensor(model, *tensor, None)?);
            KIND_TENSOR
        }
        AttrValue::Type(ty) => {
            rope.push_field(attribute::TYPE, prost::Message::encode_to_vec(&encode_type(model, *ty)?));
            KIND_TYPE
        }
        AttrValue::Graph(_) => {
            graphs.into_iter().for_each(|graph| rope.push_field(attribute::GRAPH, graph));
            KIND_GRAPH
        }
        AttrValue::Graphs(_) => {
            graphs.into_iter().for_each(|graph| rope.push_field(attribute::GRAPHS, graph));
            KIND_GRAPHS
        }
        AttrValue::Long(..) | AttrValue::Messages(_) | AttrValue::Other => return None,
    };
    rope.push(numbers);
    rope.push_number(attribute::KIND, kind.cast_signed());
    Some(rope)
}

/// A `TensorProto`. `None` if its elements are in a side file, or sparse.
pub(super) fn encode_tensor<'a>(model: &Model<'a>, constant: Tensor<'a>, name: Option<Vec<u8>>) -> Option<Rope<'a>> {
    let (mut rope, elem) = (Rope::default(), constant.ty.elem()?);
    for size in constant.ty.shape()? {
        rope.push_number(tensor::DIMS, size.known()?);
    }
    rope.push_number(tensor::DATA_TYPE, elem as i64);
    name.into_iter().for_each(|name| rope.push_field(tensor::NAME, name));
    match constant.data {
        Data::Listed(encoded) => {
            let lists = fields(encoded).flatten().filter(|field| tensor::LISTS.contains(&field.number));
            lists.for_each(|field| rope.push(field.whole));
        }
        data => rope.push_field(tensor::RAW_DATA, raw_elements(model, elem, data)?),
    }
    Some(rope)
}

/// Elements as `raw_data` holds them, if all are in memory.
pub(crate) fn raw_elements<'a>(model: &Model<'a>, elem: ElemType, data: Data<'a>) -> Option<&'a [u8]> {
    let word = |number: f64| match elem {
        ElemType::Float => Some(u64::from((number as f32).to_bits())),
        ElemType::Float16 => Some(f16::from_f64(number).to_bits().into()),
        ElemType::Double => Some(number.to_bits()),
        _ => None,
    };
    let integer = |number: &Dim| number.known().filter(|_| elem.is_integral()).map(i64::cast_unsigned);
    let words: Vec<u64> = match data {
        Data::Raw(bytes) => return Some(bytes),
        Data::Ints(numbers) => numbers.iter().map(integer).collect::<Option<_>>()?,
        Data::Floats(numbers) => numbers.iter().copied().map(word).collect::<Option<_>>()?,
        Data::Listed(_) | Data::External | Data::Derived => return None,
    };
    let width = elem.bits()? / 8;
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes().into_iter().take(width)).collect();
    Some(model.arena.alloc_slice_copy(&bytes))
}
