//! A trend as CSV, and the history of a model as text.

use std::io;

use super::{Event, Standing, Step, Trend, figures};
use crate::provider::View;
use crate::report::csv_writer::CsvWriter;
use crate::report::tables;
use crate::text::{counted, printable_lines};

const RUNS: &str = "run,started,ort_version,provider,models,failures,kernels,yes,maybe,no,unknown,nodes,supported_nodes,\
    coverage,fixed_yes,fixed_maybe,fixed_no,fixed_unknown,fixed_nodes,fixed_supported_nodes,fixed_coverage,refused,build_bytes,\
    work_percent,fixed_work_percent,verdict_rule,rule_changed";
const MODELS: &str = "path,run,started,event,error,ort_version,provider,nodes,supported_nodes,partitions,verdict,\
    fixed_nodes,fixed_supported_nodes,fixed_partitions,fixed_verdict,work_percent,mac_percent,copied_bytes,gain,\
    fixed_work_percent,fixed_mac_percent,fixed_copied_bytes,fixed_gain,parameters,macs,largest_value_bytes,peak_bytes,\
    assumed_sizes,verdict_rule";

impl Trend {
    /// `trend.csv`: a row for each run, provider and release.
    pub(crate) fn write_runs(&self, out: &mut impl io::Write) -> io::Result<()> {
        let mut table = CsvWriter::new(out, RUNS)?;
        for (index, run) in self.runs.iter().enumerate() {
            for lane in &run.providers {
                table.text(&run.label).text(&run.started).value(lane.ort_version).text(&lane.provider);
                table.value(run.files).value(run.failures).optional(run.kernels.get(&lane.ort_version));
                for totals in [lane.as_is, lane.if_fixed] {
                    table.value(totals.yes).value(totals.maybe).value(totals.no).value(totals.unknown);
                    table.value(totals.nodes).value(totals.supported_nodes);
                    table.optional(totals.coverage().map(|percent| format!("{percent:.2}")));
                }
                table.optional(run.refused.get(&lane.ort_version)).optional(run.build_bytes);
                table.optional(lane.work_percent[0]).optional(lane.work_percent[1]);
                table.text(run.verdict_rule()).value(self.rule_change(index).is_some()).end_row()?;
            }
        }
        table.finish()
    }

    /// `model_trend.csv`: a row for each step of each model, provider and release; one row for a step without verdicts.
    pub(super) fn write_models(&self, out: &mut impl io::Write) -> io::Result<()> {
        let mut table = CsvWriter::new(out, MODELS)?;
        for (path, step) in self.models.iter().flat_map(|(path, steps)| steps.iter().map(move |step| (path, step))) {
            let run = &self.runs[step.run];
            let mut assessments = self.assessments(step);
            for assessment in std::iter::once(assessments.next()).chain(assessments.map(Some)) {
                table.text(path).text(&run.label).text(&run.started).text(step.event.name()).optional(step.error());
                if let Some(assessment) = assessment {
                    table.value(assessment.ort_version).text(&assessment.provider);
                    View::BOTH.into_iter().for_each(|view| tables::figures(&mut table, assessment, view));
                    tables::work(&mut table, assessment);
                    tables::footprint(&mut table, step.footprint());
                    table.text(run.verdict_rule());
                }
                table.end_row()?;
            }
        }
        table.finish()
    }

    /// The history of each model for a terminal. A step lists only the figures that differ from the step before.
    pub(crate) fn stories(&self) -> String {
        let mut lines = Vec::new();
        for (path, steps) in &self.models {
            lines.push(format!("{path} in {}", self.span()));
            let (mut before, mut earlier) = (Vec::new(), None::<&Step>);
            for step in steps {
                let now: Vec<_> = self.assessments(step).map(figures).collect();
                let since = earlier.map_or(step.run, |earlier| earlier.run) + 1;
                lines.extend((since..=step.run).filter_map(|run| Some(format!("  {}", self.rule_change(run)?))));
                lines.push(self.step_heading(step));
                let both = earlier.and_then(Step::footprint).zip(step.footprint());
                lines.extend(
                    both.iter().flat_map(|(old, new)| old.growth_to(new)).map(|growth| format!("    {growth}")),
                );
                for (provider, release, [as_is, fixed]) in now.iter().filter(|lane| !before.contains(*lane)) {
                    let fixed = if fixed == as_is { String::new() } else { format!("; if fixed {}", in_words(fixed)) };
                    lines.push(format!("    {provider} {release}: {}{fixed}", in_words(as_is)));
                }
                (before, earlier) = (now, Some(step));
            }
        }
        printable_lines(lines)
    }

    fn step_heading(&self, step: &Step) -> String {
        let nodes = step.nodes().map(|nodes| format!(", {}", counted(nodes, "node")));
        let detail = nodes.or_else(|| step.error().map(|error| format!(" ({error})"))).unwrap_or_default();
        let event = if step.event == Event::None { "unchanged" } else { step.event.name() };
        format!("  {}: {event}{detail}", self.runs[step.run].label)
    }
}

fn in_words(standing: &Standing) -> String {
    standing.map_or_else(
        || "UNKNOWN".to_owned(),
        |(verdict, nodes, supported, partitions, work)| {
            let work = work.map(|work| format!(", {work}")).unwrap_or_default();
            format!(
                "{verdict}, {supported} of {} in {}{work}",
                counted(nodes as usize, "node"),
                counted(partitions as usize, "partition")
            )
        },
    )
}
