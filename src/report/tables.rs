//! The CSV files. Each has a list of columns and a function that writes one row in that order.

use std::fmt::{Display, Write};
use std::io;

use super::folder::Sink;
use super::{Report, escape};
use crate::ir::Format;
use crate::provider::{Assessment, Placement, Target, View};
use crate::scan::Analysis;
use crate::scan::overview::Overview;

const MODELS: &str = "path,status,error,format,bytes,nodes,opset,producer,inputs,outputs,kernels,own_kernel_count,\
    own_kernels,warnings";
const PROVIDERS: &str = "path,provider,ort_version,nodes,supported_nodes,partitions,verdict,fixed_nodes,\
    fixed_supported_nodes,fixed_partitions,fixed_verdict,partition_sizes,subgraph_nodes,refused_operator,\
    refused_dynamic_shape,refused_rank,refused_other,unchecked_conditions,top_blocker,top_blocker_nodes,\
    partitions_without,verdict_without,conditions_read_from,compared_with_provider";
const OPERATORS: &str = "domain,operator,opset,models,nodes";
const BLOCKERS: &str = "provider,ort_version,view,cause,kind,models,nodes,freed_nodes,partitions,partitions_without,\
    become_yes,become_maybe,effect";

/// A CSV file being written. The writer refuses a row that is longer than the header; a shorter one is filled up.
pub(super) struct Table<W: io::Write> {
    writer: csv::Writer<W>,
    columns: usize,
    row: csv::ByteRecord,
    scratch: String,
}

impl<W: io::Write> Table<W> {
    pub(super) fn new(out: W, header: &str) -> io::Result<Self> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(header.split(','))?;
        Ok(Self { writer, columns: header.split(',').count(), row: csv::ByteRecord::new(), scratch: String::new() })
    }

    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        self.row.push_field(escape::cell(text).as_bytes());
        self
    }

    pub(super) fn value(&mut self, value: impl Display) -> &mut Self {
        self.list([value], "")
    }

    pub(super) fn optional(&mut self, value: Option<impl Display>) -> &mut Self {
        self.list(value, "")
    }

    pub(super) fn list(&mut self, items: impl IntoIterator<Item = impl Display>, separator: &str) -> &mut Self {
        self.scratch.clear();
        for item in items {
            self.scratch.push_str(if self.scratch.is_empty() { "" } else { separator });
            // Writing to a string cannot fail.
            let _ = write!(self.scratch, "{item}");
        }
        self.row.push_field(escape::cell(&self.scratch).as_bytes());
        self
    }

    pub(super) fn end_row(&mut self) -> io::Result<()> {
        self.row.extend(std::iter::repeat_n("", self.columns.saturating_sub(self.row.len())));
        self.writer.write_byte_record(&self.row)?;
        self.row.clear();
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

pub(super) fn models(report: &Report, out: &mut Sink) -> io::Result<()> {
    let Overview { run, own_kernels, .. } = &report.overview;
    let mut table = Table::new(out, MODELS)?;
    for (model, own_kernels) in run.models.iter().zip(own_kernels) {
        table.text(&model.path).text(if model.analysis.is_some() { "ok" } else { "error" }).optional(model.error());
        table.optional(model.analysis.as_ref().map(|analysis| format_name(analysis.format))).value(model.bytes);
        if let Some(analysis) = &model.analysis {
            describe(&mut table, analysis);
            table.value(own_kernels.len()).list(own_kernels, "; ").list(analysis.all_warnings(), " | ");
        }
        table.end_row()?;
    }
    table.finish()
}

pub(super) fn format_name(format: Format) -> &'static str {
    match format {
        Format::Onnx => "onnx",
        Format::Ort => "ort",
    }
}

fn describe(table: &mut Table<impl io::Write>, analysis: &Analysis) {
    table.value(analysis.nodes).optional(analysis.opsets.get("ai.onnx")).text(&analysis.producer);
    table.list(&analysis.inputs, "; ").list(&analysis.outputs, "; ");
    table.value(analysis.kernels);
}

pub(super) fn providers(report: &Report, out: &mut Sink) -> io::Result<()> {
    let run = report.overview.run;
    let mut table = Table::new(out, PROVIDERS)?;
    for (path, analysis) in run.analyses() {
        for (assessment, target) in analysis.assessments.iter().zip(&run.header.settings.targets) {
            table.text(path).text(&assessment.provider).value(assessment.ort_version);
            View::BOTH.into_iter().for_each(|view| figures(&mut table, assessment, view));
            if let Some(placement) = assessment.placement(View::AsIs) {
                reasons(&mut table, placement, target);
            }
            table.end_row()?;
        }
    }
    table.finish()
}

pub(super) fn figures(table: &mut Table<impl io::Write>, assessment: &Assessment, view: View) {
    match assessment.placement(view) {
        Some(placement) => table.value(placement.nodes).value(placement.supported_nodes).value(placement.partitions()),
        None => table.text("").text("").text(""),
    };
    table.text(assessment.verdict(view).name());
}

fn reasons(table: &mut Table<impl io::Write>, placement: &Placement, target: &Target) {
    let (refused, top) = (placement.refused, placement.blockers.first());
    let without = top.and_then(|blocker| blocker.without);
    table.list(&placement.partition_sizes, " ").value(placement.subgraph_nodes);
    table.value(refused.operator).value(refused.dynamic_shape).value(refused.rank).value(refused.other);
    table.value(placement.unchecked.len());
    table.optional(top.map(|blocker| &blocker.cause)).optional(top.map(|blocker| blocker.nodes));
    table.optional(without.map(|then| then.partitions)).optional(without.map(|then| then.verdict));
    table.text(&target.read_from).value(target.compared);
}

pub(super) fn operators(report: &Report, out: &mut Sink) -> io::Result<()> {
    let mut table = Table::new(out, OPERATORS)?;
    for used in &report.overview.operators {
        table.text(used.domain).text(used.operator).value(used.opset).value(used.models.len()).value(used.nodes);
        table.end_row()?;
    }
    table.finish()
}

pub(super) fn blockers(report: &Report, out: &mut Sink) -> io::Result<()> {
    let mut table = Table::new(out, BLOCKERS)?;
    for row in &report.overview.blockers {
        table.text(&row.provider).value(row.ort_version).text(row.view.name()).text(&row.cause).text(row.kind.name());
        table.value(row.models).value(row.nodes).value(row.freed_nodes).value(row.partitions);
        table.value(row.partitions_without).value(row.become_yes).value(row.become_maybe).text(&row.effect());
        table.end_row()?;
    }
    table.finish()
}
