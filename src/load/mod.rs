//! From a file to a [`Model`], without reading weights.
//!
//! Weights are about 99% of a zoo's bytes and bear on none of zooscan's answers. A large file is mapped, and the
//! decoder reads only the structure: nodes, attributes, declared types, and each tensor's name, type and shape. It
//! steps over a tensor's elements (`raw_data`, the typed lists, long attribute lists) by their length, so their pages
//! never leave the disk. Side files are never opened. The elements of a small constant are read later, on request.

mod error;
mod file;
#[cfg(unix)]
mod guard;
mod onnx;
mod ort;
#[cfg(test)]
mod tests;
mod window;

use bumpalo::Bump;
pub(crate) use error::LoadError;
pub(crate) use file::{Encoded, ModelFile, open};

use crate::catalog::Op;
use crate::diagnostic::WarningId;
use crate::ir::{Census, Format, Model, NodeId};

/// How deep subgraphs, function calls and container types may nest.
pub(crate) const MAX_DEPTH: usize = 64;
/// How many nodes a model's function calls may expand to.
pub(crate) const MAX_INLINED_NODES: usize = 1_000_000;
/// No operator that the runtime defines has a fifth as many. Each look-up of an attribute goes through them all.
const MAX_ATTRIBUTES: usize = 256;
/// From this IR version on, an initializer that is also an input is only that input's default.
const OVERRIDABLE_SINCE: i64 = 4;

/// Tells the format by content, so that a misnamed file is still read rightly.
pub(crate) fn format_of(bytes: &[u8]) -> Format {
    if bytes.get(4..8) == Some(b"ORTM") { Format::Ort } else { Format::Onnx }
}

/// Decodes a model file, and warns about side files that are not beside it.
pub(crate) fn decode<'a>(file: &'a ModelFile, arena: &'a Bump) -> Result<Model<'a>, LoadError> {
    let mut model = decode_bytes(file.bytes(), arena)?;
    for name in model.external_files.clone() {
        if !file.has_neighbour(&name.text()) {
            model.warn(
                WarningId::AbsentWeights
                    .says(format!("the external weights file \"{name}\" is absent; the analysis does not need it")),
            );
        }
    }
    Ok(model)
}

/// Decodes a model of either format. Its graphs are in topological order, and no types are inferred yet.
pub(crate) fn decode_bytes<'a>(bytes: &'a [u8], arena: &'a Bump) -> Result<Model<'a>, LoadError> {
    match format_of(bytes) {
        Format::Onnx => onnx::decode(bytes, arena),
        Format::Ort => ort::decode(bytes, arena),
    }
}

fn check_attribute_count(model: &Model, node: NodeId, count: usize) -> Result<(), LoadError> {
    if count > MAX_ATTRIBUTES && model[node].operator.op != Op::Custom {
        return Err(LoadError::Invalid(format!("{} has more than {MAX_ATTRIBUTES} attributes", model.describe(node))));
    }
    Ok(())
}

/// What [`Model::census`] gives, without building the graph.
pub(crate) fn census(encoded: Encoded) -> Result<Census, LoadError> {
    match format_of(encoded.all) {
        Format::Onnx => onnx::census(encoded),
        Format::Ort => Ok(ort::decode(encoded.all, &Bump::new())?.census()),
    }
}
