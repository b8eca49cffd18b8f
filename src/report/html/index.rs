//! `index.html`. The answer is spelt here, so that it can be read where scripts are blocked; the script draws the rest.

use std::io;

use askama::Template;

use super::frame::{Frame, Subject, script};
use super::records::Records;
use super::table::Table;
use crate::catalog::Release;
use crate::files::Sink;
use crate::provider::{ProviderRelease, Verdict, View};
use crate::report::totals::totals;
use crate::report::{Report, build_config, changes};
use crate::run::{Header, Run, Summary};
use crate::text::{counted, printable};

const SCRIPT: &str = script!("records" "changes" "models" "model" "index");
/// The table of models has the others.
const LISTED_FAILURES: usize = 5;

#[derive(Template)]
#[template(path = "index.html")]
struct Page<'r> {
    frame: Frame<'r>,
    header: &'r Header,
    summary: &'r Summary,
    headline: String,
    totals: String,
    tiles: [Tile; 4],
    failures: Vec<(&'r str, &'r str)>,
    unlisted_failures: usize,
    since: Option<Since<'r>>,
    verdicts: Vec<VerdictTable<'r>>,
    config: String,
}

/// One of the figures at the top.
struct Tile {
    title: &'static str,
    value: usize,
    remark: String,
    link: &'static str,
}

/// The comparison with the run before.
struct Since<'r> {
    run: &'r str,
    headline: String,
    options: &'r [String],
}

/// The verdicts in one release and view. The script shows the table that the reader chooses.
struct VerdictTable<'r> {
    release: Release,
    view: View,
    is_default: bool,
    rows: Vec<VerdictRow<'r>>,
}

struct VerdictRow<'r> {
    target: &'r ProviderRelease,
    counts: [(Verdict, usize); 3],
    /// Rounded down, so that 100% means every node.
    percent: Option<f64>,
}

pub(in crate::report) fn write(report: &Report, out: &mut Sink) -> io::Result<()> {
    let (run, summary) = (report.overview.run, &report.overview.summary);
    let settings = &run.header.settings;
    let subject = Subject { runs: report.runs(), targets: &settings.targets, releases: &settings.ort_versions };
    let mut table = Table::default();
    let records = Records::of(report, &mut table);
    let page = Page {
        frame: Frame::new(SCRIPT, subject, table, records)?,
        header: &run.header,
        summary,
        headline: headline(summary),
        totals: totals(summary),
        tiles: tiles(report),
        failures: run.failures().take(LISTED_FAILURES).collect(),
        unlisted_failures: summary.failures.saturating_sub(LISTED_FAILURES),
        since: report.changes.as_ref().map(|changes| Since {
            run: &changes.old,
            headline: changes::headline(changes),
            options: &changes.options,
        }),
        verdicts: verdict_tables(run, summary),
        config: build_config::render(&report.overview, "", Vec::new()),
    };
    page.write_into(out)
}

fn headline(summary: &Summary) -> String {
    match (summary.failures, summary.files) {
        (0, 0) => "There are no models".to_owned(),
        (0, 1) => "The model can be read".to_owned(),
        (0, files) => format!("All {files} models can be read"),
        (failures, files) => format!("{failures} of {} cannot be read", counted(files, "model")),
    }
}

fn tiles(report: &Report) -> [Tile; 4] {
    let (run, summary) = (report.overview.run, &report.overview.summary);
    let before = report.changes.as_ref().and_then(|changes| report.history.iter().find(|run| run.label == changes.old));
    let tile = |title, link, figure: fn(&Summary) -> usize, otherwise: String| {
        let remark = before.map_or(otherwise, |before| movement(figure(before), figure(summary)));
        Tile { title, value: figure(summary), remark, link }
    };
    let settings = &run.header.settings;
    let suited = |view| {
        let analyses = run.analyses().map(|(_, analysis)| &analysis.assessments);
        analyses
            .filter(|all| {
                all.iter().any(|one| one.ort_version == settings.release() && one.verdict(view) == Verdict::Yes)
            })
            .count()
    };
    let config = match summary.failures {
        0 => "every file was analysed",
        _ if report.overview.config.is_incomplete() => "the config is incomplete",
        _ => "the given sizes do not fit them",
    };
    [
        tile("Models", "#models", |run| run.files, counted(summary.nodes, "node")),
        tile("Unreadable", "#models?status=unreadable", |run| run.failures, config.to_owned()),
        Tile {
            title: "YES on some provider",
            value: suited(View::AsIs),
            remark: format!("{} if input shapes are fixed", suited(View::IfFixed)),
            link: "#models?verdict=YES&view=as_is&release=newest",
        },
        tile("Kernels in the build", "#config", Summary::config_kernels, format!("at level {}", settings.level)),
    ]
}

fn movement(before: usize, now: usize) -> String {
    match now.cmp(&before) {
        std::cmp::Ordering::Equal => "as in the run before".to_owned(),
        std::cmp::Ordering::Greater => format!("{} more than in the run before", now - before),
        std::cmp::Ordering::Less => format!("{} fewer than in the run before", before - now),
    }
}

fn verdict_tables<'r>(run: &'r Run, summary: &Summary) -> Vec<VerdictTable<'r>> {
    let settings = &run.header.settings;
    let table = |release, view| {
        let lanes = settings.targets.iter().zip(&summary.providers).filter(|(target, _)| target.ort_version == release);
        let rows = lanes.map(|(target, lane)| {
            let totals = if view == View::AsIs { lane.as_is } else { lane.if_fixed };
            let counts = [(Verdict::Yes, totals.yes), (Verdict::Maybe, totals.maybe), (Verdict::No, totals.no)];
            VerdictRow { target, counts, percent: totals.coverage().map(f64::floor) }
        });
        VerdictTable {
            release,
            view,
            is_default: (release, view) == (settings.release(), View::AsIs),
            rows: rows.collect(),
        }
    };
    settings.ort_versions.iter().flat_map(|&release| View::BOTH.map(|view| table(release, view))).collect()
}
