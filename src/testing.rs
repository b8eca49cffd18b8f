//! Models for unit tests, written in the text form of `tests/support/onnx_text.rs`.

#[path = "../tests/support/onnx_text.rs"]
pub(crate) mod onnx_text;

use bumpalo::Bump;

use crate::ir::{Model, ValueId};
use crate::load::{self, LoadError};

/// Loads a model as written. Its memory lasts until the test process ends.
pub(crate) fn model(text: &str) -> Model<'static> {
    decode(onnx_text::encode(text)).unwrap_or_else(|error| panic!("{error}: {text:.1000}"))
}

pub(crate) fn decode(bytes: Vec<u8>) -> Result<Model<'static>, LoadError> {
    load::decode_bytes(&*bytes.leak(), Box::leak(Box::new(Bump::new())))
}

/// The newest value of this name.
pub(crate) fn value(model: &Model, name: &str) -> ValueId {
    let named = |&value: &ValueId| model[value].name.0 == name.as_bytes();
    (0..model.value_limit()).map(ValueId::at).rfind(named).unwrap_or_else(|| panic!("no value is named {name}"))
}

/// The type of the value of this name: `float[N,3,?]`.
pub(crate) fn type_of(model: &Model, name: &str) -> String {
    model.type_text(model[value(model, name)].ty)
}

/// The operators of all nodes, in order, main graph first: `Conv Relu`.
pub(crate) fn ops(model: &Model) -> String {
    model.all_nodes().map(|node| model[node].operator.op_type.to_string()).collect::<Vec<_>>().join(" ")
}
