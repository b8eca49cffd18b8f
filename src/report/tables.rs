//! The CSV files of a scan. Each has a list of columns and a function that writes one row in that order.

use std::io;

use super::Report;
use super::csv_writer::CsvWriter;
use crate::cost::Footprint;
use crate::files::Sink;
use crate::ir::Format;
use crate::loadable::Loading;
use crate::model::Analysis;
use crate::provider::{Assessment, Placement, ProviderRelease, View};
use crate::run::Overview;

const MODELS: &str = "path,status,error,format,bytes,nodes,opset,producer,inputs,outputs,kernels,own_kernel_count,\
    own_kernels,warnings,loads_on,own_bytes,parameters,macs,largest_value_bytes,peak_bytes,assumed_sizes";
const PROVIDERS: &str = "path,provider,ort_version,nodes,supported_nodes,partitions,verdict,fixed_nodes,\
    fixed_supported_nodes,fixed_partitions,fixed_verdict,partition_sizes,subgraph_nodes,refused_operator,\
    refused_dynamic_shape,refused_rank,refused_other,unchecked_conditions,top_blocker,top_blocker_nodes,\
    partitions_without,verdict_without,conditions_read_from,compared_with_provider,top_blocker_id,failure,\
    work_percent,mac_percent,copied_bytes,gain,fixed_work_percent,fixed_mac_percent,fixed_copied_bytes,fixed_gain,\
    gain_without,failure_id,cautions,basis";
const RELEASES: &str = "path,ort_version,loads,cause,id";
const OPERATORS: &str = "domain,operator,opset,models,nodes";
const BLOCKERS: &str = "provider,ort_version,view,cause,kind,models,nodes,freed_nodes,partitions,partitions_without,\
    become_yes,become_maybe,effect,id,gain_added,fix";

pub(super) fn models(report: &Report, out: &mut Sink) -> io::Result<()> {
    let Overview { run, own_kernels, own_bytes, .. } = &report.overview;
    let mut table = CsvWriter::new(out, MODELS)?;
    for ((model, own_kernels), own_bytes) in run.models.iter().zip(own_kernels).zip(own_bytes) {
        table.text(&model.path).text(if model.analysis.is_some() { "ok" } else { "error" }).optional(model.error());
        table.optional(model.analysis.as_ref().map(|analysis| format_name(analysis.format))).count(model.bytes);
        if let Some(analysis) = &model.analysis {
            describe(&mut table, analysis);
            table.count(own_kernels.len()).list(own_kernels, "; ").list(analysis.all_warnings(), " | ");
            table.optional(analysis.needs.loading.as_ref().map(Loading::loads_on)).value(own_bytes);
            footprint(&mut table, analysis.footprint.as_ref());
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

fn describe(table: &mut CsvWriter<impl io::Write>, analysis: &Analysis) {
    table.count(analysis.nodes).optional(analysis.opsets.get("ai.onnx")).text(&analysis.producer);
    table.list(&analysis.inputs, "; ").list(&analysis.outputs, "; ");
    table.count(analysis.kernels);
}

pub(super) fn footprint(table: &mut CsvWriter<impl io::Write>, footprint: Option<&Footprint>) {
    table.optional(footprint.map(|it| it.parameters)).optional(footprint.map(|it| it.macs));
    table.optional(footprint.map(|it| it.largest_value_bytes)).optional(footprint.map(|it| it.peak_bytes));
    table.list(footprint.iter().flat_map(|it| &it.assumed_sizes), "; ");
}

pub(super) fn providers(report: &Report, out: &mut Sink) -> io::Result<()> {
    let run = report.overview.run;
    let mut table = CsvWriter::new(out, PROVIDERS)?;
    for (path, analysis) in run.analyses() {
        for (assessment, target) in analysis.assessments.iter().zip(&run.header.settings.targets) {
            table.text(path).text(&assessment.provider).value(assessment.ort_version);
            View::BOTH.into_iter().for_each(|view| figures(&mut table, assessment, view));
            if let Some(placement) = assessment.placement(View::AsIs) {
                reasons(&mut table, placement, target);
                work(&mut table, assessment);
                table.optional(placement.blockers.first().and_then(|top| top.without?.gain));
                table.optional(placement.failure_id()).list(placement.cautions(), " | ").text(target.basis());
            }
            table.end_row()?;
        }
    }
    table.finish()
}

/// The columns `nodes` to `verdict`, in one view.
pub(super) fn figures(table: &mut CsvWriter<impl io::Write>, assessment: &Assessment, view: View) {
    match assessment.placement(view) {
        Some(placement) => table.count(placement.nodes).count(placement.supported_nodes).count(placement.partitions()),
        None => table.text("").text("").text(""),
    };
    table.text(assessment.verdict(view).name());
}

/// The columns `work_percent` to `fixed_gain`.
pub(super) fn work(table: &mut CsvWriter<impl io::Write>, assessment: &Assessment) {
    for work in View::BOTH.map(|view| assessment.placement(view)?.work) {
        table.optional(work.map(|it| it.work_percent)).optional(work.map(|it| it.mac_percent));
        table.optional(work.map(|it| it.copied_bytes)).optional(work.map(|it| it.gain));
    }
}

fn reasons(table: &mut CsvWriter<impl io::Write>, placement: &Placement, target: &ProviderRelease) {
    let (refused, top) = (placement.refused, placement.blockers.first());
    let (cause, id) = top.map(|blocker| blocker.cause.parts()).map_or(("", ""), |(cause, id)| (cause, id.as_str()));
    let without = top.and_then(|blocker| blocker.without);
    table.list(&placement.partition_sizes, " ").count(placement.subgraph_nodes);
    table.count(refused.operator).count(refused.dynamic_shape).count(refused.rank).count(refused.other);
    table.count(placement.unchecked.len());
    table.text(cause).optional(top.map(|blocker| blocker.nodes));
    table.optional(without.map(|then| then.partitions)).optional(without.map(|then| then.verdict));
    table.text(&target.read_from).value(target.compared).text(id).optional(placement.failure());
}

pub(super) fn releases(report: &Report, out: &mut Sink) -> io::Result<()> {
    let run = report.overview.run;
    let mut table = CsvWriter::new(out, RELEASES)?;
    for model in &run.models {
        let Some(loading) = model.needs().and_then(|needs| needs.loading.as_ref()) else { continue };
        for &release in &run.header.settings.ort_versions {
            table.text(&model.path).value(release).value(loading.on(release)).optional(loading.cause(release));
            table.optional(loading.obstacle(release).map(|obstacle| &obstacle.id)).end_row()?;
        }
    }
    table.finish()
}

pub(super) fn operators(report: &Report, out: &mut Sink) -> io::Result<()> {
    let mut table = CsvWriter::new(out, OPERATORS)?;
    for used in &report.overview.operators {
        table.text(used.domain).text(used.operator).count(used.opset).count(used.models).count(used.nodes);
        table.end_row()?;
    }
    table.finish()
}

pub(super) fn blockers(report: &Report, out: &mut Sink) -> io::Result<()> {
    let mut table = CsvWriter::new(out, BLOCKERS)?;
    for (row, &rewrite) in report.overview.blockers.iter().zip(&report.overview.rewrites) {
        let (cause, id) = row.cause.parts();
        table.text(&row.provider).value(row.ort_version).text(row.view.name()).text(cause).text(row.kind.name());
        table.count(row.models).count(row.nodes).count(row.freed_nodes).count(row.partitions);
        table.count(row.partitions_without).count(row.become_yes).count(row.become_maybe).text(&row.effect());
        table.text(id.as_str()).optional(row.gain_added()).optional(rewrite).end_row()?;
    }
    table.finish()
}
