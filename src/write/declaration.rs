//! Encodes types, and the declarations that give them to values.

use bumpalo::Bump;
use prost::Message as _;

use super::rope::Rope;
use crate::ir::{Dim, Model, Type};
use crate::wire::field::{shape, tensor_type, type_kind, value_info};
use crate::wire::onnx::tensor_shape_proto::Dimension;
use crate::wire::onnx::type_proto::{self, Value};
use crate::wire::onnx::{TensorShapeProto, TypeProto};
use crate::wire::whole::{fields, merged_fields, occurrences};

/// The field in which a `TypeProto`, and one of its dimensions, says what it stands for.
const TYPE_DENOTATION: u32 = 6;
const DIMENSION_DENOTATION: u32 = 3;

/// A `ValueInfoProto` with whatever else `earlier` says.
pub(super) fn declaration<'a>(name: &[u8], ty: &TypeProto, earlier: &'a [u8]) -> Rope<'a> {
    let mut rope = Rope::default();
    rope.push_field(value_info::NAME, name.to_vec());
    rope.push_field(value_info::TYPE, denoted(ty, &occurrences(&[earlier], value_info::TYPE)));
    let others = fields(earlier).flatten().filter(|field| !matches!(field.number, value_info::NAME | value_info::TYPE));
    others.for_each(|field| rope.push(field.whole));
    rope
}

/// A type with the denotations of an `earlier` one, which is in pieces.
fn denoted<'a>(ty: &TypeProto, earlier: &[&'a [u8]]) -> Rope<'a> {
    let keep = |rope: &mut Rope<'a>, pieces: &[&'a [u8]], number| {
        merged_fields(pieces).flatten().filter(|field| field.number == number).for_each(|field| rope.push(field.whole));
    };
    let axes = occurrences(&occurrences(&occurrences(earlier, type_kind::TENSOR), tensor_type::SHAPE), shape::DIM);
    let mut rope = Rope::default();
    match &ty.value {
        Some(Value::TensorType(type_proto::Tensor { elem_type, shape: Some(new) })) if new.dim.len() == axes.len() => {
            let mut dims = Rope::default();
            for (dim, &axis) in new.dim.iter().zip(&axes) {
                let mut dim = Rope::from(dim.encode_to_vec());
                keep(&mut dim, &[axis], DIMENSION_DENOTATION);
                dims.push_field(shape::DIM, dim);
            }
            let mut tensor = Rope::from(type_proto::Tensor { elem_type: *elem_type, shape: None }.encode_to_vec());
            tensor.push_field(tensor_type::SHAPE, dims);
            rope.push_field(type_kind::TENSOR, tensor);
        }
        _ => rope.push(ty.encode_to_vec()),
    }
    keep(&mut rope, earlier, TYPE_DENOTATION);
    rope
}

/// A type with another shape for the tensors in it.
pub(crate) fn reshaped<'a>(arena: &'a Bump, ty: Type<'a>, change: &dyn Fn(&'a [Dim]) -> Option<&'a [Dim]>) -> Type<'a> {
    let inner = |contents: &Type<'a>| &*arena.alloc(reshaped(arena, *contents, change));
    match ty {
        Type::Tensor(elem, shape) => Type::Tensor(elem, shape.and_then(change)),
        Type::Sparse(contents) => Type::Sparse(inner(contents)),
        Type::Sequence(contents) => Type::Sequence(inner(contents)),
        Type::Optional(contents) => Type::Optional(inner(contents)),
        Type::Map(key, contents) => Type::Map(key, inner(contents)),
    }
}

/// A declared type, which is in pieces, without the numbers in its shape. `None` if it has no shape.
pub(crate) fn without_declared_sizes(declared: &[&[u8]]) -> Option<TypeProto> {
    let mut ty = TypeProto::decode(&declared.concat()[..]).ok()?;
    blank_sizes(&mut ty).map(|()| ty)
}

fn blank_sizes(ty: &mut TypeProto) -> Option<()> {
    match ty.value.as_mut()? {
        Value::TensorType(tensor) | Value::SparseTensorType(tensor) => {
            tensor.shape.as_mut().map(|shape| shape.dim.iter_mut().for_each(|dim| dim.dim_value = None))
        }
        Value::SequenceType(wrapper) | Value::OptionalType(wrapper) => blank_sizes(wrapper.elem_type.as_mut()?),
        Value::MapType(map) => blank_sizes(map.value_type.as_mut()?),
    }
}

/// `None` unless every element type is known. The rank need not be.
pub(crate) fn encode_type(model: &Model, ty: Type) -> Option<TypeProto> {
    let inner = |contents: &Type| encode_type(model, *contents).map(Box::new);
    let wrapper = |contents| Some(Box::new(type_proto::Wrapper { elem_type: Some(inner(contents)?) }));
    let value = match ty {
        Type::Tensor(..) => Value::TensorType(encode_tensor(model, ty)?),
        Type::Sparse(dense) => Value::SparseTensorType(encode_tensor(model, *dense)?),
        Type::Sequence(contents) => Value::SequenceType(wrapper(contents)?),
        Type::Optional(contents) => Value::OptionalType(wrapper(contents)?),
        Type::Map(key, values) => {
            Value::MapType(Box::new(type_proto::Map { key_type: Some(key? as i32), value_type: Some(inner(values)?) }))
        }
    };
    Some(TypeProto { value: Some(value) })
}

fn encode_tensor(model: &Model, ty: Type) -> Option<type_proto::Tensor> {
    let dimension = |dim: &Dim| match *dim {
        Dim::Named(symbol) => Dimension { dim_value: None, dim_param: Some(model.symbol(symbol).0.to_vec()) },
        _ => Dimension { dim_value: dim.known(), dim_param: None },
    };
    let shape = ty.shape().map(|shape| TensorShapeProto { dim: shape.iter().map(dimension).collect() });
    Some(type_proto::Tensor { elem_type: Some(ty.elem()? as i32), shape })
}
