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
use crate::catalog::Releases;
use crate::ir::{Format, Model, Name};
use crate::source::Encoded;

/// They call the last function of a name, whatever overload the call asks for.
const IGNORING_OVERLOADS: Releases = Releases::until(26);

pub(super) fn decode<'a>(source: Encoded<'a>, arena: &'a Bump) -> Result<Model<'a>, LoadError> {
    let header = Header::read(source)?;
    let mut model = Model::new(arena, Format::Onnx);
    model.ir_version = header.ir_version.unwrap_or_default();
    model.producer = header.producer;
    model.opsets = header.opsets;
    header.warnings.into_iter().for_each(|warning| model.warn(warning));
    let mut functions: Vec<_> = header.functions.into_iter().map(Function::read).collect::<Result<_, _>>()?;
    model.remarks.imports = header.written_imports;
    model.remarks.imports.extend(functions.iter().flat_map(|function| &function.written_imports));
    let mut other = functions.iter().any(|function| !function.key[2].is_empty()).then(|| Box::new(model.clone()));
    graph::read_main(&mut model, (source, &header.graph), &functions, true)?;
    functions.iter_mut().for_each(|function| function.key[2] = Name::default());
    let other = other.take_if(|other| graph::read_main(other, (source, &header.graph), &functions, false).is_ok());
    model.other_reading = other.map(|other| (IGNORING_OVERLOADS, other));
    Ok(model)
}
