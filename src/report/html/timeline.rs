//! `trend.html`: the charts, and the history of each model.

use std::io;

use askama::Template;
use serde::Serialize;

use super::frame::{Frame, Subject, script, write_standing};
use super::table::{List, Table};
use crate::provider::{ProviderRelease, View};
use crate::report::trend::{Step, Trend};
use crate::text::printable;

const SCRIPT: &str = script!("timeline");

#[derive(Template)]
#[template(path = "trend.html")]
struct Page<'t> {
    frame: Frame<'t>,
    span: String,
    /// The one model that the trend follows, if it is not of the whole zoo.
    only: Option<&'t str>,
    /// Each provider as the latest run that judged it describes it.
    targets: &'t [ProviderRelease],
}

#[derive(Serialize)]
struct Timelines {
    models: List,
}

pub(in crate::report) fn write(trend: &Trend, only: Option<&str>, out: &mut impl io::Write) -> io::Result<()> {
    let mut table = Table::default();
    let models = table.list_of(&trend.models, |table, (path, steps)| {
        let steps = table.list_of(steps, |table, step| write_step(table, trend, step));
        table.text(path).reference(steps);
    });
    let subject = Subject { runs: &trend.runs, targets: &trend.targets, releases: &trend.releases() };
    let frame = Frame::new(SCRIPT, subject, table, Timelines { models })?;
    Page { frame, span: trend.span(), only, targets: &trend.targets }.write_into(out)
}

/// Read by `readStep` in `timeline.js`.
fn write_step(table: &mut Table, trend: &Trend, step: &Step) {
    let lanes = table.list_of(trend.assessments(step), |table, assessment| {
        table.text(&assessment.provider).release(assessment.ort_version);
        for view in View::BOTH {
            let standing = table.list_of(assessment.placement(view), write_standing);
            table.reference(standing);
        }
    });
    table.number(step.run).text(step.event.name()).text(step.error().unwrap_or_default());
    table.number(step.nodes().unwrap_or(0)).reference(lanes);
}
