//! `index.html`. The answer is spelt here, so that it can be read where scripts are blocked; the script draws the rest.

use std::borrow::Cow;
use std::io;

use askama::Template;

use super::frame::{Frame, Subject, script};
use super::problems::{self, Problem, models_that, page_of};
use super::records::Records;
use super::table::Table;
use crate::catalog::Release;
use crate::config::REFERENCE_BUILD;
use crate::files::Sink;
use crate::loadable::Loads;
use crate::provider::{Percent, ProviderRelease, Verdict, View};
use crate::report::totals::totals;
use crate::report::{CONFIG, Report, build_config, changes};
use crate::run::compare::Comparison;
use crate::run::{Header, Run, Summary};
use crate::text::{byte_size, counted, in_thousands, printable};

const SCRIPT: &str =
    script!("records" "changes" "models" "operators" "loading" "advice" "placement" "model" "build" "index");

#[derive(Template)]
#[template(path = "index.html")]
struct Page<'r> {
    frame: Frame<'r>,
    report: &'r Report<'r>,
    header: &'r Header,
    summary: &'r Summary,
    totals: String,
    /// How the gates fared, if there are any.
    gates: Option<String>,
    answers: Vec<Answer<'r>>,
    since: Option<Since<'r>>,
    config_name: &'r str,
    config: Cow<'r, str>,
}

/// The overview in one release and view. The script shows the one that the address names.
struct Answer<'r> {
    release: Release,
    view: View,
    is_default: bool,
    headline: String,
    problems: Vec<Problem<'r>>,
    /// The models that are not refused and do not simply load, in words and by their answer.
    caveats: Vec<(String, Loads)>,
    tiles: [Tile; 4],
    rows: Vec<VerdictRow<'r>>,
}

/// One of the overview's figures.
struct Tile {
    title: String,
    value: String,
    remark: String,
    link: &'static str,
}

/// The comparison with the run before.
struct Since<'r> {
    run: &'r str,
    headline: String,
    /// How the size of the build moved, if it did.
    bytes: Option<String>,
    options: &'r [String],
}

struct VerdictRow<'r> {
    target: &'r ProviderRelease,
    counts: [(Verdict, usize); 3],
    /// Of the work and of the nodes. They are rounded down, so that 100% means all.
    percents: [Option<f64>; 2],
}

pub(in crate::report) fn write(report: &Report, out: &mut Sink) -> io::Result<()> {
    let (run, summary) = (report.overview.run, &report.overview.summary);
    let settings = &run.header.settings;
    let subject = Subject { runs: report.runs(), targets: &settings.targets, releases: &settings.ort_versions };
    let mut table = Table::default();
    let records = Records::of(report, &mut table);
    let answers =
        settings.ort_versions.iter().flat_map(|&release| View::BOTH.map(|view| answer(report, release, view)));
    let (config_name, config) = match &report.group {
        Some(group) => (&*group.config_name, Cow::Borrowed(&*group.config)),
        None => (CONFIG, build_config::render(&report.overview, "", Vec::new()).into()),
    };
    let page = Page {
        frame: Frame::new(SCRIPT, subject, table, records)?,
        report,
        header: &run.header,
        summary,
        totals: totals(summary),
        gates: (!report.gates.is_empty()).then(|| changes::gates(&report.gates).title),
        answers: answers.collect(),
        since: report.changes.as_ref().map(since),
        config_name,
        config,
    };
    page.write_into(out)
}

fn since(changes: &Comparison) -> Since<'_> {
    let sizes = changes.build.sizes.as_ref().map(|sizes| (sizes.old_size.bytes, sizes.new_size.bytes));
    let bytes = sizes.filter(|(old, new)| old != new).map(|(old, new)| {
        let (verb, change) = (if new > old { "grew" } else { "shrank" }, byte_size(old.abs_diff(new)));
        format!("The build {verb} by {change} to {}, {REFERENCE_BUILD}", byte_size(new))
    });
    Since { run: &changes.old, headline: changes::headline(changes), bytes, options: &changes.options }
}

/// How many models get this answer from the release.
fn count(run: &Run, release: Release, loads: Loads) -> usize {
    run.models.iter().filter(|model| model.loading(release) == Some(loads)).count()
}

fn answer<'r>(report: &'r Report, release: Release, view: View) -> Answer<'r> {
    let (run, summary) = (report.overview.run, &report.overview.summary);
    let settings = &run.header.settings;
    let problems = problems::all(report, release, view);
    let headline = match (problems.first(), summary.files) {
        _ if report.gates.iter().any(|gate| gate.failed()) => changes::gates(&report.gates).title,
        (Some(gravest), _) => gravest.title.clone(),
        (None, 0) => "There are no models".to_owned(),
        (None, 1) if count(run, release, Loads::Yes) == 1 => format!("The model loads on {release}"),
        (None, all) if count(run, release, Loads::Yes) == all => format!("All {all} models load on {release}"),
        _ if summary.refused.contains_key(&release) => format!("ONNX Runtime {release} refuses no model"),
        _ => format!("Every model can be read; loading on {release} is not judged"),
    };
    let caveats = [
        (Loads::NeedsLibrary, "a custom library"),
        (Loads::NeedsProvider, "a provider"),
        (Loads::NeedsWeights, "weights that are absent"),
    ];
    let caveats = caveats.into_iter().filter_map(|(loads, what)| {
        let count = count(run, release, loads);
        (count > 0).then(|| (format!("{} {what}", models_that(count, ["needs", "need"])), loads))
    });
    let lanes = settings.targets.iter().zip(&summary.providers).filter(|(target, _)| target.ort_version == release);
    let rows = lanes.map(|(target, lane)| {
        let [work, fixed_work] = lane.work_percent;
        let (totals, work) = if view == View::AsIs { (lane.as_is, work) } else { (lane.if_fixed, fixed_work) };
        let counts = [(Verdict::Yes, totals.yes), (Verdict::Maybe, totals.maybe), (Verdict::No, totals.no)];
        let percents = [work.map(Percent::get), totals.coverage()].map(|percent| percent.map(f64::floor));
        VerdictRow { target, counts, percents }
    });
    Answer {
        release,
        view,
        is_default: (release, view) == (settings.release(), View::AsIs),
        headline,
        problems,
        caveats: caveats.collect(),
        tiles: tiles(report, release, view),
        rows: rows.collect(),
    }
}

fn tiles(report: &Report, release: Release, view: View) -> [Tile; 4] {
    let (run, summary) = (report.overview.run, &report.overview.summary);
    let suited = |view| {
        let all = run.analyses().map(|(_, analysis)| &analysis.assessments);
        all.filter(|all| all.iter().any(|one| one.ort_version == release && one.verdict(view) == Verdict::Yes)).count()
    };
    let other_view = match view {
        View::AsIs => format!("{} if input shapes are fixed", suited(View::IfFixed)),
        View::IfFixed => format!("with input shapes fixed; {} as is", suited(View::AsIs)),
    };
    let number = |count: usize| in_thousands(count as u64);
    let tile = |title: &str, value, remark, link| Tile { title: title.to_owned(), value, remark, link };
    let loading = count(run, release, Loads::Yes) + count(run, release, Loads::NeedsWeights);
    let (loading, refused) = match summary.refused.get(&release) {
        Some(&refused) => (number(loading), format!("given their weights; {} refused", number(refused))),
        None => ("–".to_owned(), "not judged".to_owned()),
    };
    let (bytes, kernels) = (summary.build_bytes.map_or_else(|| "–".to_owned(), byte_size), summary.config_kernels());
    let incomplete = if report.overview.config.is_incomplete() { ", incomplete" } else { "" };
    let build = format!("Build of {}, {}{incomplete}", run.header.settings.release(), counted(kernels, "kernel"));
    [
        tile("Models", number(summary.files), format!("{} unreadable", number(summary.failures)), "#models"),
        tile(&format!("Load on {release}"), loading, refused, "#loading"),
        tile("YES on some provider", number(suited(view)), other_view, "#models?verdict=YES"),
        tile(&build, bytes, REFERENCE_BUILD.to_owned(), "#config"),
    ]
}
