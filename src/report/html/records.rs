//! Packs the models, blockers and changes of a run. `reports/script/records.js` reads the same fields in the same order.

use serde::Serialize;

use super::frame::write_standing;
use super::table::{List, Table};
use crate::model::Analysis;
use crate::needs::{Kernel, Needs};
use crate::provider::{Assessment, Placement, Verdict, View, ZooBlocker};
use crate::report::Report;
use crate::report::tables::format_name;
use crate::run::ModelRecord;
use crate::run::compare::{Comparison, KernelChange, VerdictChange};

#[derive(Serialize)]
pub(super) struct Records {
    models: List,
    blockers: List,
    changes: Changes,
}

/// All empty without an earlier run.
#[derive(Default, Serialize)]
struct Changes {
    models: List,
    verdicts: List,
    kernels: List,
}

impl Records {
    pub(super) fn of(report: &Report, table: &mut Table) -> Self {
        let overview = &report.overview;
        let models = overview.run.models.iter().zip(&overview.own_kernels);
        Self {
            models: table.list_of(models, |table, (model, own_kernels)| write_model(table, model, own_kernels)),
            blockers: table.list_of(&overview.blockers, write_zoo_blocker),
            changes: report.changes.as_ref().map(|changes| pack_changes(table, changes)).unwrap_or_default(),
        }
    }
}

fn write_model(table: &mut Table, model: &ModelRecord, own_kernels: &[Kernel]) {
    table.text(&model.path).number(model.bytes).number(model.analysis.is_some());
    match &model.analysis {
        Some(analysis) => write_analysis(table, analysis, own_kernels),
        None => _ = table.text(model.error().unwrap_or_default()),
    }
}

fn write_analysis(table: &mut Table, analysis: &Analysis, own_kernels: &[Kernel]) {
    table.text(format_name(analysis.format)).text(&analysis.producer).number(analysis.nodes);
    let [inputs, outputs] = [&analysis.inputs, &analysis.outputs]
        .map(|ports| table.texts(ports.iter().flat_map(|port| [&port.name, &port.ty])));
    let written = table.list_of(&analysis.operators, |table, entry| {
        table.text(&entry.domain).text(&entry.operator).number(entry.opset).number(entry.nodes);
    });
    let needs = pack_needs(table, &analysis.needs);
    let own_kernels = table.texts(own_kernels.iter().map(Kernel::to_string));
    let warnings = table.texts(analysis.all_warnings().map(|warning| &warning.text));
    let placements = pack_placements(table, &analysis.assessments);
    for list in [inputs, outputs, written, needs, own_kernels, warnings, placements] {
        table.reference(list);
    }
}

/// A reference to each group of operators that share an origin, a domain and an opset. Most groups recur in other models.
fn pack_needs(table: &mut Table, needs: &Needs) -> List {
    let needs = Vec::from_iter(needs.iter());
    table.list_of(needs.chunk_by(|a, b| std::ptr::eq(a.origin, b.origin)), |table, group| {
        let first = group[0];
        let list = table.list(|table| {
            table.text(&first.origin.to_string()).text(first.domain).number(first.opset);
            group.iter().for_each(|need| _ = table.text(need.operator));
        });
        table.reference(list);
    })
}

/// A reference for each target and view. Neighbours often share their placement, which is then packed once.
fn pack_placements(table: &mut Table, assessments: &[Assessment]) -> List {
    let mut last = None;
    let placements = assessments.iter().flat_map(|assessment| View::BOTH.map(|view| assessment.placement(view)));
    table.list_of(placements, |table, placement| {
        let list = placement.map(|placement| {
            let known = last.filter(|&(packed, _)| std::ptr::eq(packed, placement)).map(|(_, list)| list);
            let list = known.unwrap_or_else(|| table.list(|table| write_placement(table, placement)));
            last = Some((placement, list));
            list
        });
        table.reference(list.unwrap_or_default());
    })
}

fn write_placement(table: &mut Table, placement: &Placement) {
    write_standing(table, placement);
    placement.partition_sizes.iter().for_each(|&size| _ = table.number(size));
    table.number(placement.blockers.len());
    for blocker in &placement.blockers {
        table.reason(&blocker.cause).number(blocker.nodes);
        match blocker.without {
            Some(then) => table.verdict(then.verdict).number(then.supported_nodes).number(then.partitions),
            None => table.verdict(Verdict::Unknown).number(0).number(0),
        };
    }
    for unchecked in &placement.unchecked {
        table.text(unchecked.condition.sentence()).number(unchecked.nodes);
    }
}

fn write_zoo_blocker(table: &mut Table, blocker: &ZooBlocker) {
    table.text(&blocker.provider).release(blocker.ort_version).number(blocker.view == View::IfFixed);
    table.reason(&blocker.cause).number(blocker.models).number(blocker.nodes).number(blocker.freed_nodes);
    table.number(blocker.partitions).number(blocker.partitions_without);
    table.number(blocker.become_yes).number(blocker.become_maybe);
}

fn pack_changes<'c>(table: &mut Table, changes: &'c Comparison) -> Changes {
    let bare = |kind, paths: &'c [String]| paths.iter().map(move |path| [kind, path.as_str(), ""]);
    let models = (changes.broken.iter().map(|file| ["unreadable", &file.path, &file.error]))
        .chain(bare("added", &changes.added))
        .chain(bare("removed", &changes.removed))
        .chain(changes.changed.iter().map(|model| ["changed", &model.path, &model.detail]))
        .chain(bare("readable again", &changes.repaired));
    let kernels = [("kernel gained", &changes.build.kernels_gained), ("kernel lost", &changes.build.kernels_lost)];
    let kernels = kernels.into_iter().flat_map(|(kind, changes)| changes.iter().map(move |change| (kind, change)));
    Changes {
        models: table.texts(models.flatten()),
        verdicts: table.list_of(&changes.verdicts, write_verdict_change),
        kernels: table.list_of(kernels, |table, (kind, KernelChange { kernel, models })| {
            let models = table.texts(models);
            table.text(kind).text(&kernel.to_string()).reference(models);
        }),
    }
}

fn write_verdict_change(table: &mut Table, change: &VerdictChange) {
    table.text(&change.path).number(change.is_worse()).text(&change.provider);
    table.release(change.old_ort_version).release(change.new_ort_version);
    table.verdict(change.old_verdict).verdict(change.new_verdict);
    table.verdict(change.old_fixed_verdict).verdict(change.new_fixed_verdict);
    table.text(&change.cause.to_string()).text(&change.detail);
}
