//! What both pages share: the style sheet, the script and the policy that pins it, and the data behind the charts.

use std::borrow::Cow;

use base64::Engine;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::table::{List, Table};
use crate::catalog::Release;
use crate::provider::{Placement, ProviderRelease};
use crate::run::{Summary, Totals};
use crate::text::printable;

/// Joins the shared files of `reports/script` and a page's own into one script.
macro_rules! script {
    ($($own:literal)*) => {
        $crate::report::html::frame::script!(@join "data" "dom" "route" "table" "standings" "chart" "trends" $($own)*)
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
        let firsts = targets.chunk_by(|a, b| a.provider == b.provider).map(|targets| &targets[0]);
        let providers =
            firsts.map(|first| Provider { id: printable(&first.provider), name: printable(&first.name) }).collect();
        let runs = table.list_of(runs, write_run);
        let data = serde_json::to_string(&Data { providers, releases, runs, own, table })?.replace('<', r"\u003c");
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
        for Totals { unknown, no, maybe, yes, nodes, supported_nodes } in [lane.as_is, lane.if_fixed] {
            table.number(unknown).number(no).number(maybe).number(yes).number(nodes).number(supported_nodes);
        }
    });
    table.text(&run.label).text(&run.started).number(run.files).number(run.failures).reference(lanes);
    table.number(run.kernels.len());
    for (&release, &kernels) in &run.kernels {
        table.release(release).number(kernels);
    }
}

/// Read by `readStanding` in `data.js`.
pub(super) fn write_standing(table: &mut Table, placement: &Placement) {
    table.verdict(placement.verdict).number(placement.nodes);
    table.number(placement.supported_nodes).number(placement.partitions());
}
