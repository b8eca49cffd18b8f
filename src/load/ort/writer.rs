//! For tests: a model in the text form, stored in the ORT format as it stands, with only the types that it declares.

use super::schema;
use super::types::{NAMED, NUMBERED};
use crate::catalog::Op;
use crate::testing::onnx_text::onnx::type_proto::Value;
use crate::testing::onnx_text::{self, onnx};

pub(super) fn session(text: &str) -> schema::Session {
    let proto = onnx_text::parse(text);
    let import =
        |import: &onnx::OperatorSetIdProto| schema::Import { domain: import.domain.clone(), version: import.version() };
    let model = schema::Model {
        ir_version: proto.ir_version(),
        imports: each(&proto.opset_import, import),
        graph: proto.graph.as_ref().map(|main| Box::new(graph(main, &proto))),
        ..<_>::default()
    };
    schema::Session { format_version: Some("6".to_owned()), model: Some(Box::new(model)) }
}

pub(super) fn encode(session: &schema::Session) -> Vec<u8> {
    planus::Builder::new().finish(session, None).to_vec()
}

fn each<T, U>(items: &[T], convert: impl FnMut(&T) -> U) -> Option<Vec<U>> {
    Some(items.iter().map(convert).collect())
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8(bytes.to_vec()).unwrap()
}

fn graph(proto: &onnx::GraphProto, model: &onnx::ModelProto) -> schema::Graph {
    let value = |info: &onnx::ValueInfoProto| schema::Value {
        name: info.name.clone(),
        value_type: value_type(info.r#type.as_ref()),
    };
    let sparse = |sparse: &onnx::SparseTensorProto| schema::SparseTensor {
        values: sparse.values.as_ref().map(|values| Box::new(tensor(values))),
        dims: Some(sparse.dims.clone()),
    };
    schema::Graph {
        initializers: each(&proto.initializer, tensor),
        values: each(&[&proto.output[..], &proto.input, &proto.value_info].concat(), value),
        nodes: each(&proto.node, |proto| node(proto, model)),
        inputs: each(&proto.input, |info| text(info.name())),
        outputs: each(&proto.output, |info| text(info.name())),
        sparse_initializers: each(&proto.sparse_initializer, sparse),
        saved_optimizations: None,
    }
}

fn node(proto: &onnx::NodeProto, model: &onnx::ModelProto) -> schema::Node {
    let opset = model.opset_import.iter().find(|import| import.domain() == proto.domain()).map_or(1, |i| i.version());
    let op = Op::named(proto.domain(), proto.op_type());
    let attribute = |attr: &onnx::AttributeProto| schema::Attribute {
        name: attr.name.clone(),
        kind: attr.r#type(),
        float_value: attr.f(),
        int_value: attr.i(),
        text: attr.s.clone(),
        tensor: attr.t.as_ref().map(|proto| Box::new(tensor(proto))),
        graph: attr.g.as_ref().map(|proto| Box::new(graph(proto, model))),
        floats: Some(attr.floats.clone()),
        ints: Some(attr.ints.clone()),
        texts: each(&attr.strings, |bytes| text(bytes)),
        graphs: None,
    };
    schema::Node {
        name: proto.name.clone(),
        domain: proto.domain.clone(),
        since_version: op.and_then(|op| op.schema(opset as u32)).map_or(1, |schema| schema.since as i32),
        index: 0,
        op_type: proto.op_type.clone(),
        inputs: each(&proto.input, |bytes| text(bytes)),
        outputs: each(&proto.output, |bytes| text(bytes)),
        attributes: each(&proto.attribute, attribute),
    }
}

fn tensor(proto: &onnx::TensorProto) -> schema::Tensor {
    schema::Tensor {
        name: proto.name.clone(),
        dims: Some(proto.dims.clone()),
        element: proto.data_type(),
        data: proto.raw_data.clone(),
    }
}

fn value_type(proto: Option<&onnx::TypeProto>) -> Option<Box<schema::ValueType>> {
    let form = match proto?.value.as_ref()? {
        Value::TensorType(tensor) => {
            let shape = tensor.shape.as_ref().map(|shape| Box::new(schema::Shape { dims: each(&shape.dim, dim) }));
            schema::Form::TensorType(Box::new(schema::TensorType { element: tensor.elem_type(), shape }))
        }
        Value::SequenceType(sequence) => schema::Form::SequenceType(Box::new(schema::SequenceType {
            item: value_type(sequence.elem_type.as_deref()),
        })),
        Value::MapType(map) => schema::Form::MapType(Box::new(schema::MapType {
            key: map.key_type(),
            item: value_type(map.value_type.as_deref()),
        })),
        _ => panic!("the ORT format has no such type"),
    };
    Some(Box::new(schema::ValueType { form: Some(form) }))
}

fn dim(proto: &onnx::tensor_shape_proto::Dimension) -> schema::Dim {
    let kind = if proto.dim_value.is_some() { NUMBERED } else { NAMED };
    let size = schema::Size { kind, value: proto.dim_value(), name: proto.dim_param.clone() };
    schema::Dim { size: Some(Box::new(size)) }
}
