//! The top level of a model, which both the decoder and the census start from.

use crate::catalog::Domain;
use crate::diagnostic::{Warning, WarningId};
use crate::ir::{Name, Opsets};
use crate::load::LoadError;
use crate::source::{Encoded, SourceError};
use crate::wire::Payload::{self, Bytes, Varint};
use crate::wire::field::{model, opset};
use crate::wire::{Fields, Pieces, WireError};

const LFS_POINTER: &[u8] = b"version https://git-lfs";

/// The top level of a `ModelProto`.
#[derive(Default)]
pub(super) struct Header<'a> {
    pub ir_version: Option<i64>,
    pub producer: [Name<'a>; 2],
    pub graph: Pieces<'a>,
    /// Encoded `OperatorSetIdProto`s, until they are read into `opsets`.
    imports: Vec<&'a [u8]>,
    pub opsets: Opsets<'a>,
    /// As [`crate::ir::Remarks::imports`].
    pub written_imports: Vec<(Name<'a>, u32)>,
    pub functions: Vec<&'a [u8]>,
    pub warnings: Vec<Warning>,
}

impl<'a> Header<'a> {
    /// Protobuf has no magic number, so this is also where a file is judged to be no model, or only the start of one.
    pub(super) fn read(source: Encoded<'a>) -> Result<Self, LoadError> {
        if source.start()?.starts_with(LFS_POINTER) {
            return Err(LoadError::LfsPointer);
        }
        let mut header = Self::default();
        let most_copied = |number| if number == model::GRAPH { 0 } else { usize::MAX };
        let walked = source.each_field(source.all, most_copied, &mut |field, _| {
            header.take(field);
            Ok(())
        });
        let walked = match walked {
            Err(SourceError::Damaged(fault)) => Err(fault),
            other => Ok(other?),
        };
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

    fn take(&mut self, field: (u32, Payload<'a>)) {
        match field {
            (model::IR_VERSION, Varint(version)) => self.ir_version = Some(version.cast_signed()),
            (model::PRODUCER_NAME, Bytes(name)) => self.producer[0] = Name(name),
            (model::PRODUCER_VERSION, Bytes(version)) => self.producer[1] = Name(version),
            (model::GRAPH, Bytes(graph)) => self.graph.push(graph),
            (model::OPSET_IMPORT, Bytes(import)) => self.imports.push(import),
            (model::FUNCTION, Bytes(function)) => self.functions.push(function),
            _ => {}
        }
    }

    fn import(&mut self, (domain, version): (&'a [u8], u32)) {
        let name = Opsets::spelt(domain);
        self.written_imports.push((Name(domain), version));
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
pub(super) fn read_import(encoded: &[u8]) -> Result<(&[u8], u32), LoadError> {
    let (mut domain, mut version) = (&b""[..], 0);
    for field in Fields::of(encoded) {
        match field? {
            (opset::DOMAIN, Bytes(name)) => domain = name,
            (opset::VERSION, Varint(number)) => version = number.cast_signed(),
            _ => {}
        }
    }
    let invalid =
        |_| LoadError::Invalid(format!("it imports {} as opset {version}, which cannot exist", Opsets::spelt(domain)));
    Ok((domain, version.try_into().map_err(invalid)?))
}
