//! Encodes types, and the declarations that give them to values.

use prost::Message as _;

use super::rope::Rope;
use crate::ir::{Dim, Model, Type};
use crate::wire::field::value_info;
use crate::wire::onnx::tensor_shape_proto::Dimension;
use crate::wire::onnx::type_proto::{self, Value};
use crate::wire::onnx::{TensorShapeProto, TypeProto};
use crate::wire::whole::fields;

/// A `ValueInfoProto` with whatever else `earlier` says.
pub(super) fn declaration<'a>(name: &[u8], ty: &TypeProto, earlier: &'a [u8]) -> Rope<'a> {
    let mut rope = Rope::default();
    rope.push_field(value_info::NAME, name.to_vec());
    rope.push_field(value_info::TYPE, ty.encode_to_vec());
    let others = fields(earlier).flatten().filter(|field| !matches!(field.number, value_info::NAME | value_info::TYPE));
    others.for_each(|field| rope.push(field.whole));
    rope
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
