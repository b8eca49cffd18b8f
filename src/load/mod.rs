//! From a file to a [`Model`], without reading weights.
//!
//! Weights are about 99% of a zoo's bytes and bear on none of zooscan's answers. So the
//! decoder reads only the structure: nodes, attributes, declared types, and each tensor's name, type and shape. It
//! steps over a tensor's elements (`raw_data`, the typed lists, long attribute lists) by their length, so their pages
//! never leave the disk. Side files are never opened. The elements of a small constant are read later, on request.

mod error;
mod file;
mod limits;
mod onnx;
mod ort;
#[cfg(test)]
mod tests;

use bumpalo::Bump;
pub(crate) use error::LoadError;
pub(crate) use file::{ModelFile, format_of, open};
pub(crate) use limits::MAX_INLINED_NODES;

use crate::diagnostic::WarningId;
use crate::ir::{Census, Format, Model, SideTensor};
use crate::source::Encoded;
pub(crate) use crate::wire::message::MAX_DEPTH;

/// Decodes a model file, and warns about side files that are not beside it or are too short.
pub(crate) fn decode<'a>(file: &'a ModelFile, arena: &'a Bump) -> Result<Model<'a>, LoadError> {
    let mut model = decode_bytes(file.encoded(), arena)?;
    file.note_returning_paths(&mut model);
    for name in model.external_files.clone() {
        let bytes = file.neighbour_bytes(&name.text());
        model.remarks.side_file_bytes.push((name, bytes));
        if bytes.is_none() {
            model.warn(
                WarningId::AbsentWeights
                    .says(format!("the external weights file \"{name}\" is absent; the analysis does not need it")),
            );
        }
    }
    let is_cut =
        |tensor: &&SideTensor| model.remarks.file_bytes(tensor).flatten().is_some_and(|bytes| bytes < tensor.end());
    if let Some(name) = model.remarks.side_tensors.iter().find(is_cut).and_then(|tensor| tensor.location) {
        model.warn(
            WarningId::AbsentWeights
                .says(format!("the external weights file \"{name}\" is too short; the analysis does not need it")),
        );
    }
    Ok(model)
}

/// Decodes a model of either format. Its graphs are in topological order, and no types are inferred yet.
///
/// Given plain bytes, the model's names and tensors are slices of them. A file's may be copies.
pub(crate) fn decode_bytes<'a>(source: impl Into<Encoded<'a>>, arena: &'a Bump) -> Result<Model<'a>, LoadError> {
    let source = source.into();
    match format_of(&source.start()?) {
        Format::Onnx => onnx::decode(source, arena),
        Format::Ort => ort::decode(source.all, arena),
    }
}

/// What [`Model::census`] gives, without building the graph. `None` for a file in the ORT format.
pub(crate) fn census(encoded: Encoded) -> Result<Option<Census>, LoadError> {
    (format_of(&encoded.start()?) == Format::Onnx).then(|| onnx::census(encoded)).transpose()
}
