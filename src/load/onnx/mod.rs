//! The ONNX format.

mod attr;
mod census;
mod expansion;
mod function;
mod graph;
mod header;
mod sources;
mod tensor;

use bumpalo::Bump;
pub(super) use census::census;
use function::Function;
use header::Header;

use super::LoadError;
use crate::ir::{Format, Model};

pub(super) fn decode<'a>(bytes: &'a [u8], arena: &'a Bump) -> Result<Model<'a>, LoadError> {
    let header = Header::read(bytes)?;
    let mut model = Model::new(arena, Format::Onnx);
    model.ir_version = header.ir_version.unwrap_or_default();
    model.producer = header.producer;
    model.opsets = header.opsets;
    header.warnings.into_iter().for_each(|warning| model.warn(warning));
    let functions: Vec<_> = header.functions.into_iter().map(Function::read).collect::<Result<_, _>>()?;
    model.remarks.imports = header.written_imports;
    model.remarks.imports.extend(functions.iter().flat_map(|function| &function.written_imports));
    graph::read_main(&mut model, &header.graph, &functions)?;
    Ok(model)
}
