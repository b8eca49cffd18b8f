//! Packs the models, blockers and changes of a run. `reports/script/records.js` reads the same fields in the same order.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::frame::write_standing;
use super::table::{List, Table};
use super::words::{SizeFlags, path_word};
use crate::catalog::Release;
use crate::cost::Footprint;
use crate::fix::rewrite_for;
use crate::loadable::Loading;
use crate::model::Analysis;
use crate::needs::{Kernel, Needs};
use crate::provider::{Assessment, Placement, Verdict, View};
use crate::report::Report;
use crate::report::tables::format_name;
use crate::run::compare::{Comparison, KernelChange, VerdictChange};
use crate::run::{Finding, GateOutcome, ModelRecord, Overview};
use crate::text::printable;

/// The obstacles to loading that `zooscan fix --ort-version` is for.
const VERSION_OBSTACLES: [&str; 2] = ["ir_version", "opset"];

/// In the place of a verdict: removing the blocker would change nothing.
const IDLE: u8 = Verdict::Yes as u8 + 1;

#[derive(Serialize)]
pub(super) struct Records {
    /// The release that is shown unless the address names another.
    release: Release,
    /// Those whose loading is known, and any other that was scanned.
    grid_releases: Vec<Release>,
    /// The index of this run among the page's.
    run: usize,
    is_group: bool,
    accept: Option<String>,
    gates: List,
    models: List,
    blockers: List,
    changes: Option<Changes>,
}

#[derive(Serialize)]
struct Changes {
    models: List,
    loading: List,
    verdicts: List,
    kernels: List,
}

impl Records {
    pub(super) fn of(report: &Report, table: &mut Table) -> Self {
        let (overview, settings) = (&report.overview, &report.overview.run.header.settings);
        let grid_releases: Vec<_> = (Loading::default().loads_on() | settings.releases()).iter().collect();
        let size_flags = SizeFlags::new(settings);
        let models = overview.run.models.iter().zip(&overview.own_kernels).zip(&overview.own_bytes);
        let models = table.list_of(models, |table, ((model, own_kernels), &own_bytes)| {
            let loading = pack_loading(table, model, &grid_releases);
            table.text(&model.path).text(&path_word(&model.path)).number(model.bytes).number(own_bytes);
            table.reference(loading).number(model.analysis.is_some());
            match &model.analysis {
                Some(analysis) => write_analysis(table, analysis, own_kernels, size_flags.of(&model.path, analysis)),
                None => _ = table.text(model.error().unwrap_or_default()),
            }
        });
        Self {
            release: settings.release(),
            grid_releases,
            run: report.runs().iter().rposition(|run| *run == overview.summary).unwrap_or_default(),
            is_group: report.group.is_some(),
            accept: report.accept.as_deref().map(|command| printable(command).into_owned()),
            gates: table.list_of(&report.gates, write_gate),
            models,
            blockers: pack_zoo_blockers(table, overview),
            changes: report.changes.as_ref().map(|changes| pack_changes(table, changes)),
        }
    }
}

fn write_gate(table: &mut Table, GateOutcome { gate, finding, faults }: &GateOutcome) {
    let finding = match finding {
        Finding::Passed => "passed",
        Finding::Failed => "failed",
        Finding::Accepted => "accepted",
        Finding::Skipped => "skipped",
    };
    let faults = table.texts(faults);
    table.text(gate).text(finding).reference(faults);
}

/// Each span of `releases` with one answer and one cause.
fn pack_loading(table: &mut Table, model: &ModelRecord, releases: &[Release]) -> List {
    let Some(loading) = model.needs().and_then(|needs| needs.loading.as_ref()) else { return List::default() };
    let answer = |release| (loading.on(release), loading.obstacle(release).map(|it| (&*it.id, &*it.cause)));
    table.list_of(releases.chunk_by(|&a, &b| answer(a) == answer(b)), |table, span| {
        let (loads, obstacle) = answer(span[0]);
        let (id, cause) = obstacle.unwrap_or_default();
        table.release(span[0]).release(span[span.len() - 1]).text(loads.into());
        table.text(cause).number(VERSION_OBSTACLES.contains(&id));
        table.number(loading.obstacle(span[0]).is_some_and(|it| it.above_basic));
    })
}

fn write_footprint(table: &mut Table, footprint: &Footprint) {
    table.number(footprint.parameters).number(footprint.macs);
    table.number(footprint.largest_value_bytes).number(footprint.peak_bytes).number(footprint.assumed_sizes.len());
    footprint.assumed_sizes.iter().for_each(|size| _ = table.text(size));
    footprint.heaviest_operators.iter().for_each(|(name, share)| _ = table.text(name).optional(Some(*share)));
}

fn write_analysis(table: &mut Table, analysis: &Analysis, own_kernels: &[Kernel], size_flags: [String; 2]) {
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
    let (sizes, work) = (table.texts(size_flags), table.list_of(&analysis.footprint, write_footprint));
    for list in [inputs, outputs, written, needs, own_kernels, warnings, placements, sizes, work] {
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
    table.number(placement.partition_work.len());
    placement.partition_work.iter().for_each(|&share| _ = table.optional(Some(share)));
    table.optional(placement.work.map(|work| work.copied_bytes));
    table.number(placement.failure_id().and_then(rewrite_for).is_some()).number(placement.cautions.len());
    placement.cautions().for_each(|caution| _ = table.text(caution));
    table.number(placement.blockers.len());
    for blocker in &placement.blockers {
        table.cause(&blocker.cause, blocker.kind).number(blocker.nodes);
        // Blockers are most of a page, and most of them change nothing when removed alone.
        match blocker.without {
            Some(then) if (then.verdict, then.supported_nodes) == (placement.verdict, placement.supported_nodes) => {
                table.number(IDLE)
            }
            Some(then) => {
                table.verdict(then.verdict).number(then.supported_nodes).number(then.partitions);
                table.optional(then.gain.map(|gain| gain.0))
            }
            None => table.verdict(Verdict::Unknown),
        };
    }
    for unchecked in &placement.unchecked {
        table.text(unchecked.condition.sentence()).number(unchecked.nodes);
    }
}

fn pack_zoo_blockers(table: &mut Table, overview: &Overview) -> List {
    table.list_of(overview.blockers.iter().zip(&overview.rewrites), |table, (blocker, rewrite)| {
        table.text(&blocker.provider).release(blocker.ort_version).number(blocker.view == View::IfFixed);
        table.cause(&blocker.cause, blocker.kind).number(blocker.models).number(blocker.nodes);
        table.number(blocker.freed_nodes).number(blocker.partitions).number(blocker.partitions_without);
        table.number(blocker.become_yes).number(blocker.become_maybe).number(rewrite.is_some());
    })
}

fn pack_changes<'c>(table: &mut Table, changes: &'c Comparison) -> Changes {
    let renamed: FxHashSet<_> = changes.renamed.iter().flat_map(|rename| [&rename.old, &rename.new]).collect();
    let former_names: Vec<_> = changes.renamed.iter().map(|rename| format!("from {}", rename.old)).collect();
    let bare = |kind, paths: &'c [String]| {
        paths.iter().filter(|path| !renamed.contains(path)).map(move |path| [kind, path.as_str(), ""])
    };
    let models = (changes.broken.iter().map(|file| ["unreadable", &file.path, &file.error]))
        .chain(bare("added", &changes.added))
        .chain(bare("removed", &changes.removed))
        .chain(changes.renamed.iter().zip(&former_names).map(|(rename, from)| ["renamed", &rename.new, from]))
        .chain(changes.changed.iter().map(|model| ["changed", &model.path, &model.detail]))
        .chain(bare("readable again", &changes.repaired));
    let kernels = [("kernel gained", &changes.build.kernels_gained), ("kernel lost", &changes.build.kernels_lost)];
    let kernels = kernels.into_iter().flat_map(|(kind, changes)| changes.iter().map(move |change| (kind, change)));
    Changes {
        models: table.texts(models.flatten()),
        loading: table.list_of(&changes.loading, |table, change| {
            table.text(if change.stops() { "stopped loading" } else { "started loading" }).text(&change.path);
            table
                .release(change.new_ort_version)
                .text(change.to_string().trim_start_matches(&change.path).trim_start());
        }),
        verdicts: table.list_of(changes.verdicts_of_loading_models(), write_verdict_change),
        kernels: table.list_of(kernels, |table, (kind, KernelChange { kernel, models })| {
            let models = table.texts(models);
            table.text(kind).text(&kernel.to_string()).reference(models);
        }),
    }
}

fn write_verdict_change(table: &mut Table, change: &VerdictChange) {
    table.text(&change.path).text(&change.provider);
    table.release(change.old_ort_version).release(change.new_ort_version);
    table.verdict(change.old_verdict).verdict(change.new_verdict);
    table.verdict(change.old_fixed_verdict).verdict(change.new_fixed_verdict);
    table.text(&change.cause.to_string()).text(&change.detail);
}
