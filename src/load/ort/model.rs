//! The top level of the file: its version, producer and imports.

use bumpalo::Bump;
use planus::ReadAsRoot;
use planus::errors::ErrorKind;

use super::error::{Result, missing, opset};
use super::graph;
use super::schema::{ModelRef, SessionRef};
use super::source::Source;
use crate::diagnostic::WarningId;
use crate::ir::{Format, Model, Name};
use crate::load::LoadError;

/// The versions of the format that current runtimes load.
const FORMAT_VERSIONS: [&str; 2] = ["5", "6"];

pub(in crate::load) fn decode<'a>(bytes: &'a [u8], arena: &'a Bump) -> Result<Model<'a>> {
    // The runtime writes the version first, which in a flatbuffer puts it at the very end of the file.
    let (version, stored) = header(bytes).map_err(|error| match error.error_kind {
        ErrorKind::InvalidOffset | ErrorKind::InvalidLength => LoadError::Truncated,
        _ => error.into(),
    })?;
    let stored = stored.ok_or_else(|| missing("the model"))?;
    let source = Source::new(bytes);
    let mut model = Model::new(arena, Format::Ort);
    if !FORMAT_VERSIONS.contains(&version) {
        let known = FORMAT_VERSIONS.join(" and ");
        model.warn(
            WarningId::OrtFormatVersion.says(format!(
                "the ORT format version is \"{version:.16}\", but runtimes load {known}; convert it again"
            )),
        );
    }
    model.remarks.ort_format_version = Name(version.as_bytes());
    model.ir_version = stored.ir_version()?;
    model.producer = [source.name(stored.producer_name()?)?, source.name(stored.producer_version()?)?];
    for import in source.list(stored.imports()?)? {
        let import = import?;
        model.opsets.import(source.name(import.domain()?)?.0, opset(import.version()?)?);
    }
    graph::read_main(&mut model, &source, stored.graph()?.ok_or_else(|| missing("the graph"))?)?;
    model.deferred_operators.sort_unstable_by_key(|operator| operator.index);
    model.deferred_operators.dedup_by_key(|operator| operator.index);
    Ok(model)
}

fn header(bytes: &[u8]) -> planus::Result<(&str, Option<ModelRef<'_>>)> {
    let session = SessionRef::read_as_root(bytes)?;
    Ok((session.format_version()?.unwrap_or_default(), session.model()?))
}
