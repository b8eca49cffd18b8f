//! One run of a pipeline file: the scan, its gates, the outputs that only a pipeline has, and pruning.

use std::io::Write;
use std::path::Path;

use super::armed::{ArmedGates, Context};
use super::delivery::{Delivery, Destination, Written};
use super::gates::{Baseline, Gate, Rule};
use super::groups;
use super::pipeline::Pipeline;
use crate::error::{Error, ErrorKind};
use crate::files::Role;
use crate::history::{self, History, Standing};
use crate::report::{GroupBuild, Report, changes, trend};
use crate::run::{GateOutcome, Run};
use crate::scan::{Options, Plan};
use crate::text::shell_word;

/// What the user asks of this run, beyond the file.
pub(crate) struct Flags {
    pub(crate) label: Option<String>,
    pub(crate) replace: bool,
    pub(crate) accept: bool,
    pub(crate) reuse: bool,
}

pub(crate) struct Night {
    pub(crate) written: Written,
    pub(crate) groups: Vec<GroupBuild>,
    pub(crate) gates: Vec<GateOutcome>,
}

impl Night {
    /// `file` is where `pipeline` was read from.
    pub(crate) fn run(pipeline: &Pipeline, file: &Path, flags: &Flags) -> Result<Self, Error> {
        let in_file = |error: Error| error.about(file);
        let label = flags.label.as_deref().or_else(|| pipeline.history.as_ref()?.label.as_deref());
        let accepts = flags.accepts(pipeline, label).map_err(in_file)?;
        let gates = ArmedGates::new(pipeline).map_err(in_file)?;
        let context = Context { earlier: None, baseline: pipeline.baseline(), accepts, is_subject: &|_| true };

        let plan = Plan::new(&Options { label: label.map(str::to_owned), ..gates.options(&pipeline.options) })?;
        let destination = destination(pipeline, flags.replace).sparing([file]);
        let mut opened = destination.open(label, Some(&plan))?;
        groups::check(pipeline, &plan, &opened.outputs).map_err(in_file)?;
        let earlier = baseline_run(pipeline, opened.history.as_ref(), label).map_err(in_file)?;
        gates.rehearse(&plan, Context { earlier: earlier.as_ref(), ..context }).map_err(in_file)?;

        let run = opened.scan(plan, flags.reuse)?;
        let mut delivery = opened.receive(&run)?;
        // Another run may have been stored during the scan.
        let earlier = baseline_run(pipeline, delivery.history.as_deref(), label)?;
        let gates = gates.check(&run, Context { earlier: earlier.as_ref(), ..context })?;
        let standing = match (accepts, gates.iter().any(GateOutcome::failed)) {
            (true, _) => Standing::Accepted,
            (false, true) => Standing::Failed,
            (false, false) => Standing::Passed,
        };
        // A run that failed goes by its time rather than replace the one that it was held against.
        let baseline = earlier.as_ref().and_then(Run::label);
        let label = label.filter(|&label| standing != Standing::Failed || baseline != Some(label));

        let standing = Some(standing).filter(|_| accepts || !gates.is_empty());
        delivery.report.accept = accepting_command(pipeline, file, &gates);
        delivery.report.gates = gates;
        write_extra_outputs(pipeline, &mut delivery)?;
        delivery.store(label, standing)?;
        prune(pipeline, &delivery)?;
        let (written, Report { groups, gates, .. }) = delivery.finish()?;
        Ok(Self { written, groups, gates })
    }
}

impl Flags {
    /// Whether they make this run the baseline. A pipeline file alone cannot, or its gate would never compare.
    fn accepts(&self, pipeline: &Pipeline, label: Option<&str>) -> Result<bool, Error> {
        let refusal = match pipeline.baseline() {
            Some(Baseline::Labelled(own)) if label == Some(own) => {
                return Ok(self.accept || self.replace || self.label.is_some());
            }
            Some(other @ Baseline::Labelled(name)) if self.accept => {
                format!(
                    "the baseline is the run \"{name}\", so --accept cannot move it; give {}",
                    other.accepting_flags()
                )
            }
            _ if self.accept && pipeline.history.is_none() => {
                "--accept needs a [history] table to keep the baseline in".to_owned()
            }
            _ => return Ok(self.accept),
        };
        Err(ErrorKind::InvalidOption.says(refusal))
    }
}

fn destination(pipeline: &Pipeline, replace: bool) -> Destination {
    let configs = pipeline.gates.iter().filter_map(|gate| match &gate.rule {
        Rule::Covered { path, .. } => Some(path),
        _ => None,
    });
    let destination = Destination::new(&pipeline.folder).sparing(configs);
    match &pipeline.history {
        Some(history) => destination.history(&history.file).replace(replace || history.replace),
        None => destination,
    }
}

/// The run that the gates compare with. The one that this run replaces serves where there is no earlier one.
fn baseline_run(pipeline: &Pipeline, history: Option<&History>, label: Option<&str>) -> Result<Option<Run>, Error> {
    let Some((baseline, history)) = pipeline.baseline().zip(history) else { return Ok(None) };
    let stored = history.list()?;
    let (earlier, replaced) = history::split_at_label(&stored, label);
    let found = match baseline {
        Baseline::Previous => history::baseline(earlier).or_else(|| history::baseline(replaced)),
        Baseline::Labelled(name) if stored.iter().any(|run| run.summary.label == *name) => Some(name.as_str()),
        Baseline::Labelled(name) if label == Some(name) => None,
        Baseline::Labelled(name) => {
            return Err(
                ErrorKind::Run.says(format!("the history has no run \"{name}\"; make it with --label \"{name}\""))
            );
        }
    };
    found.map(|label| history.run(label)).transpose()
}

/// The command that makes this run the baseline, if a gate that compares with that has failed.
fn accepting_command(pipeline: &Pipeline, file: &Path, outcomes: &[GateOutcome]) -> Option<String> {
    let compares = |gate: &Gate| matches!(gate.rule, Rule::NoWorseThan { .. } | Rule::SameSignature);
    pipeline.gates.iter().zip(outcomes).find(|(gate, outcome)| compares(gate) && outcome.failed())?;
    let flags = pipeline.baseline()?.accepting_flags();
    Some(format!("zooscan run {} {flags}", shell_word(&format!("./{}", file.file_name()?.display()))))
}

fn write_extra_outputs(pipeline: &Pipeline, delivery: &mut Delivery) -> Result<(), Error> {
    let Delivery { report, outputs, previous, .. } = delivery;
    groups::write(pipeline, report, previous.take().as_ref(), outputs)?;
    let summary = changes::ci_summary(report, &report.gates, &report.groups);
    outputs.write("summary.md", Role::Optional, |out| out.write_all(summary.as_bytes()))?;
    if pipeline.trend {
        trend::write_for(report, outputs)?;
    }
    Ok(())
}

/// A run that a gate compares with stays, however old.
fn prune(pipeline: &Pipeline, delivery: &Delivery) -> Result<(), Error> {
    let keep = pipeline.history.as_ref().and_then(|history| history.keep);
    let Some((revision, keep)) = delivery.history.as_ref().zip(keep) else { return Ok(()) };
    let mut old = history::older_than_last(&revision.list()?, keep.get());
    old.retain(|label| !matches!(pipeline.baseline(), Some(Baseline::Labelled(kept)) if kept == label));
    if !old.is_empty() {
        revision.remove(&old)?;
    }
    Ok(())
}
