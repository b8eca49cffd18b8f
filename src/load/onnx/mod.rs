//! The ONNX format. Field numbers are those of `proto/onnx.proto`, named in a comment where the use does not show it.

mod attr;
mod census;
mod expansion;
mod function;
mod graph;
mod tensor;

use bumpalo::Bump;
pub(super) use census::census;
use function::Function;

use super::LoadError;
use crate::catalog::Domain;
use crate::diagnostic::{Warning, WarningId};
use crate::ir::{Format, Model, Name, Opsets};
use crate::wire::Payload::{Bytes, Varint};
use crate::wire::{Fields, Pieces, WireError};

const LFS_POINTER: &[u8] = b"version https://git-lfs";

/// The top level of a `ModelProto`.
#[derive(Default)]
struct Header<'a> {
    ir_version: Option<i64>,
    producer: [Name<'a>; 2],
    graph: Pieces<'a>,
    /// Encoded `OperatorSetIdProto`s, until they are read into `opsets`.
    imports: Vec<&'a [u8]>,
    opsets: Opsets<'a>,
    functions: Vec<&'a [u8]>,
    warnings: Vec<Warning>,
}

impl<'a> Header<'a> {
    /// Protobuf has no magic number, so this is also where a file is judged to be no model, or only the start of one.
    fn read(bytes: &'a [u8]) -> Result<Self, LoadError> {
        if bytes.starts_with(LFS_POINTER) {
            return Err(LoadError::LfsPointer);
        }
        let mut header = Self::default();
        let walked = header.read_fields(bytes);
        let Some(ir_version @ 1..100) = header.ir_version else { return Err(LoadError::NotAModel) };
        match walked {
            Err(WireError::Overrun) => return Err(LoadError::Truncated),
            Err(error) => return Err(error.into()),
            Ok(()) if header.graph.is_empty() => return Err(LoadError::NotAModel),
            Ok(()) if !header.imports.is_empty() => {}
            // Imports came with IR version 3; before it, there was only opset 1.
            Ok(()) if ir_version < 3 => header.import((b"", 1)),
            Ok(()) => return Err(LoadError::Invalid("it imports no opset; the file may be truncated".to_owned())),
        }
        for import in std::mem::take(&mut header.imports) {
            header.import(read_import(import)?);
        }
        Ok(header)
    }

    fn read_fields(&mut self, bytes: &'a [u8]) -> Result<(), WireError> {
        for field in Fields::of(bytes) {
            match field? {
                (1, Varint(version)) => self.ir_version = Some(version.cast_signed()),
                (2, Bytes(name)) => self.producer[0] = Name(name),
                (3, Bytes(version)) => self.producer[1] = Name(version),
                (7, Bytes(graph)) => self.graph.push(graph),
                (8, Bytes(import)) => self.imports.push(import),
                (25, Bytes(function)) => self.functions.push(function),
                _ => {}
            }
        }
        Ok(())
    }

    fn import(&mut self, (domain, version): (&'a [u8], u32)) {
        let name = Opsets::spelt(domain);
        if let Some(earlier) = self.opsets.import(domain, version).filter(|&earlier| earlier != version) {
            self.warnings.push(
                WarningId::RepeatedOpset.says(format!(
                    "{name} is imported as opset {earlier} and as {version}; the runtime takes the last"
                )),
            );
        }
        if let Some(newest) = Domain::find(domain).map(Domain::newest_opset).filter(|&newest| version > newest) {
            self.warnings.push(
                WarningId::NewerOpset
                    .says(format!("{name} opset {version} is newer than zooscan knows; it is read as {newest}")),
            );
        }
    }
}

/// The domain and version of an `OperatorSetIdProto`.
fn read_import(encoded: &[u8]) -> Result<(&[u8], u32), LoadError> {
    let (mut domain, mut version) = (&b""[..], 0);
    for field in Fields::of(encoded) {
        match field? {
            (1, Bytes(name)) => domain = name,
            (2, Varint(number)) => version = number.cast_signed(),
            _ => {}
        }
    }
    let invalid =
        |_| LoadError::Invalid(format!("it imports {} as opset {version}, which cannot exist", Opsets::spelt(domain)));
    Ok((domain, version.try_into().map_err(invalid)?))
}

pub(super) fn decode<'a>(bytes: &'a [u8], arena: &'a Bump) -> Result<Model<'a>, LoadError> {
    let header = Header::read(bytes)?;
    let mut model = Model::new(arena, Format::Onnx);
    model.ir_version = header.ir_version.unwrap_or_default();
    model.producer = header.producer;
    model.opsets = header.opsets;
    header.warnings.into_iter().for_each(|warning| model.warn(warning));
    let functions: Result<Vec<_>, _> = header.functions.into_iter().map(Function::read).collect();
    graph::read_main(&mut model, &header.graph, &functions?)?;
    Ok(model)
}
