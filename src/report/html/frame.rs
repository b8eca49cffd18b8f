//! What both pages share: the style sheet, the script and the policy that pins it, and the data behind the charts.

use std::borrow::Cow;

use base64::Engine;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::table::{List, Table};
use crate::catalog::Release;
use crate::config::REFERENCE_BUILD;
use crate::provider::{Placement, ProviderRelease, Reason};
use crate::run::{Summary, Totals};
use crate::text::{printable, shell_word};

/// The id of the reason that every provider has for a model that the release refuses.
const NOT_LOADED: &str = "*/not_loaded";

/// Joins the shared files of `reports/script` and a page's own into one script.
macro_rules! script {
    ($($own:literal)*) => {
        $crate::report::html::frame::script!(@join "data" "dom" "route" "table" "standings" "chart" "trends" "releases" $($own)*)
    };
    (@join $($name:literal)*) => {
        concat!($(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/reports/script/", $name, ".js")),)*)
    };
}
pub(super) use script;

/// The values that `reports/frame.html` spells.
pub(super) struct Frame<'a> {
    pub(super) style: &'static str,
    pub(super) script: Cow<'static, str>,
    /// The page's policy lets no other script run.
    pub(super) script_hash: String,
    /// JSON in which no text can end the element that holds it.
    pub(super) data: String,
    /// Oldest first.
    pub(super) releases: &'a [Release],
}

/// What a page is about.
pub(super) struct Subject<'a> {
    pub(super) runs: &'a [Summary],
    /// A provider's targets stand together.
    pub(super) targets: &'a [ProviderRelease],
    pub(super) releases: &'a [Release],
}

#[derive(Serialize)]
struct Data<'a, Own> {
    providers: Vec<Provider<'a>>,
    releases: &'a [Release],
    reference_build: &'static str,
    runs: List,
    #[serde(flatten)]
    own: Own,
    #[serde(flatten)]
    table: Table,
}

#[derive(Serialize)]
struct Provider<'a> {
    id: Cow<'a, str>,
    name: Cow<'a, str>,
    /// The id as a word of a shell's command.
    word: String,
    /// For each release with facts, whether they were compared, read or estimated.
    bases: Vec<(Release, &'static str)>,
    /// What its gain assumes, in words.
    device: Option<String>,
}

impl<'a> Provider<'a> {
    fn of(targets: &'a [ProviderRelease]) -> Self {
        let bases = targets.iter().filter(|target| target.known).map(|target| (target.ort_version, target.basis()));
        let ProviderRelease { provider, name, device, runs_on_cpu, .. } = &targets[0];
        let (id, device) = (printable(provider), device.map(|device| device.in_words(*runs_on_cpu)));
        Self { word: shell_word(&id).into_owned(), id, name: printable(name), bases: bases.collect(), device }
    }
}

impl<'a> Frame<'a> {
    /// `own` is the data that only this page has; its lists are in `table`.
    pub(super) fn new(
        script: &'static str,
        subject: Subject<'a>,
        mut table: Table,
        own: impl Serialize,
    ) -> serde_json::Result<Self> {
        let Subject { runs, targets, releases } = subject;
        let providers = targets.chunk_by(|a, b| a.provider == b.provider).map(Provider::of).collect();
        let runs = table.list_of(runs, write_run);
        let data = Data { providers, releases, reference_build: REFERENCE_BUILD, runs, own, table };
        let data = serde_json::to_string(&data)?.replace('<', r"\u003c");
        // A browser hashes the script with Unix line ends, whatever a checkout on Windows has made of them.
        let script = if script.contains('\r') { script.replace('\r', "").into() } else { Cow::Borrowed(script) };
        let script_hash = base64::engine::general_purpose::STANDARD.encode(Sha256::digest(script.as_bytes()));
        Ok(Self { style: include_str!("../../../reports/style.css"), script, script_hash, data, releases })
    }
}

/// Read by `RUNS` in `trends.js`.
fn write_run(table: &mut Table, run: &Summary) {
    let lanes = table.list_of(&run.providers, |table, lane| {
        table.text(&lane.provider).release(lane.ort_version);
        for (totals, work_percent) in [lane.as_is, lane.if_fixed].into_iter().zip(lane.work_percent) {
            let Totals { unknown, no, maybe, yes, nodes, supported_nodes } = totals;
            table.number(unknown).number(no).number(maybe).number(yes).number(nodes).number(supported_nodes);
            table.optional(work_percent.map(|percent| percent.0));
        }
    });
    table.text(&run.label).text(&run.started).text(run.verdict_rule()).number(run.files).number(run.failures);
    table.optional(run.build_bytes).reference(lanes).number(run.kernels.len());
    for (release, &kernels) in &run.kernels {
        table.release(*release).number(kernels).optional(run.refused.get(release).copied());
    }
}

/// Read by `readStanding` in `data.js`. A share of work is packed in thousandths, and a gain in hundredths.
pub(super) fn write_standing(table: &mut Table, placement: &Placement) {
    table.verdict(placement.verdict).number(placement.nodes);
    table.number(placement.supported_nodes).number(placement.partitions());
    table.optional(placement.work.map(|work| work.work_percent.0)).optional(placement.work.map(|work| work.gain.0));
    // A refusal above the basic level is a caution, and no failure.
    let refusal = placement.failure.iter().chain(&placement.cautions).find(|it| it.id().as_str() == NOT_LOADED);
    table.text(placement.failure().unwrap_or_default()).text(refusal.map_or("", Reason::sentence));
}
