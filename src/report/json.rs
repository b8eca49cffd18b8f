//! `scan.json`: the whole run, with one model a line, so that `grep` and `diff` work on it as well as `jq`.

use std::io::{self, Write};

use serde::Serialize;

use super::Report;
use crate::files::Sink;
use crate::needs::Kernel;
use crate::run::{FORMAT_VERSION, ModelRecord, Overview, Summary};

#[derive(Serialize)]
struct Line<'r> {
    #[serde(flatten)]
    model: &'r ModelRecord,
    own_kernels: &'r [Kernel],
    own_bytes: u64,
}

pub(super) fn write(report: &Report, out: &mut Sink) -> io::Result<()> {
    let Overview { run, summary, own_kernels, own_bytes, .. } = &report.overview;
    write!(out, "{{\"format_version\":{FORMAT_VERSION},\n\"run\":")?;
    serde_json::to_writer(&mut *out, &run.header)?;
    out.write_all(b",\n\"summary\":")?;
    // The name and the time stand once, above.
    serde_json::to_writer(&mut *out, &Summary { label: String::new(), started: String::new(), ..summary.clone() })?;
    out.write_all(b",\n\"models\":[")?;
    for (index, (model, own_kernels)) in run.models.iter().zip(own_kernels).enumerate() {
        out.write_all(if index == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut *out, &Line { model, own_kernels, own_bytes: own_bytes[index] })?;
    }
    out.write_all(b"\n]}\n")
}
