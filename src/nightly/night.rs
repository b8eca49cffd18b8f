//! One run of a pipeline file: the scan, its gates, the outputs that only a pipeline has, and pruning.

use std::io::Write;
use std::path::Path;

use super::armed::{ArmedGate, Context, accepting_flags};
use super::delivery::{Delivery, Destination, Opened, Written};
use super::gates::{Baseline, Rule};
use super::pipeline::Pipeline;
use crate::error::{Error, ErrorKind};
use crate::files::Role;
use crate::history::{self, Standing};
use crate::report::{build_config, changes, trend};
use crate::run::{GateOutcome, ModelRecord};
use crate::scan::{Options, Plan};

/// What the user asks of this run, beyond the file.
pub(crate) struct Flags {
    pub(crate) label: Option<String>,
    pub(crate) replace: bool,
    pub(crate) accept: bool,
    pub(crate) reuse: bool,
}

pub(crate) struct Night {
    pub(crate) written: Written,
    pub(crate) gates: Vec<GateOutcome>,
}

impl Night {
    /// `file` is where `pipeline` was read from.
    pub(crate) fn run(pipeline: &Pipeline, file: &Path, flags: &Flags) -> Result<Self, Error> {
        let (in_file, listener) = (|error: Error| error.about(file), pipeline.options.listener);
        let label = flags.label.as_deref().or_else(|| pipeline.history.as_ref()?.label.as_deref());
        let accepts = flags.accepts(pipeline, label).map_err(in_file)?;
        let gates = pipeline.gates.iter().map(|gate| ArmedGate::new(gate, listener));
        let gates = gates.collect::<Result<Vec<_>, _>>().map_err(in_file)?;
        let checks_types = gates.iter().any(ArmedGate::checks_types);

        let plan = Plan::new(&Options { label: label.map(str::to_owned), checks_types, ..pipeline.options.clone() })?;
        let destination = destination(pipeline, flags.replace).sparing([file]);
        let mut opened = destination.open(label, Some(&plan))?;
        let context = Context { history: opened.history.as_ref(), label, accepts };
        check_groups(pipeline, &plan, &opened).map_err(in_file)?;
        gates.iter().try_for_each(|gate| gate.rehearse(&plan, context)).map_err(in_file)?;

        let run = opened.scan(plan, flags.reuse)?;
        let mut delivery = opened.receive(&run)?;
        let context = Context { history: delivery.history.as_deref(), label, accepts };
        let gates = gates.iter().map(|gate| gate.check(&run, context)).collect::<Result<Vec<_>, _>>()?;
        let standing = match (accepts, gates.iter().any(GateOutcome::failed)) {
            (true, _) => Standing::Accepted,
            (false, true) => Standing::Failed,
            (false, false) => Standing::Passed,
        };
        // A run that failed goes by its time rather than replace the one that it was held against.
        let baseline = pipeline.baseline().map(|baseline| context.baseline_label(baseline)).transpose()?.flatten();
        let label = label.filter(|&label| standing != Standing::Failed || baseline.as_deref() != Some(label));

        write_extra_outputs(pipeline, &mut delivery, &gates)?;
        delivery.store(label, Some(standing).filter(|_| accepts || !gates.is_empty()))?;
        prune(pipeline, &delivery)?;
        Ok(Self { written: delivery.finish()?, gates })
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
                    accepting_flags(other)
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

fn check_groups(pipeline: &Pipeline, plan: &Plan, opened: &Opened) -> Result<(), Error> {
    for (name, filter) in &pipeline.groups {
        if !plan.names().any(|model| filter.takes(model)) {
            return Err(ErrorKind::NoModels.says(format_args!("no model is in the group `{name}`; check its globs")));
        }
        for warning in filter.idle_globs(plan.names()) {
            pipeline.options.listener.warn(format_args!("group {name}: {warning}"));
        }
        opened.outputs.check(group_file(name))?;
    }
    Ok(())
}

fn group_file(name: &str) -> String {
    format!("required_operators.{name}.config")
}

fn write_extra_outputs(pipeline: &Pipeline, delivery: &mut Delivery, gates: &[GateOutcome]) -> Result<(), Error> {
    let Delivery { report, outputs, .. } = delivery;
    let run = report.overview.run;
    outputs.write("summary.md", Role::Optional, |out| out.write_all(changes::ci_summary(report, gates).as_bytes()))?;
    for (name, filter) in &pipeline.groups {
        let members: Vec<&ModelRecord> = run.models.iter().filter(|model| filter.takes(&model.path)).collect();
        let file = group_file(name);
        if let Some(text) = build_config::of_group(&run.header, name, &members) {
            outputs.write(file, Role::Optional, |out| out.write_all(text.as_bytes()))?;
        } else {
            pipeline.options.listener.warn(format_args!(
                "no readable model of the group has an operator, so {file} is not written; an earlier one stays"
            ));
            outputs.spare(file);
        }
    }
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
