//! `zooscan run`.

mod gates;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail, ensure};

use self::gates::{ArmedGate, Context, accepting_flags};
use super::scan::destination::{Delivery, Destination, DestinationArgs};
use super::{Status, console};
use crate::files::Role;
use crate::history::{self, Standing};
use crate::nightly::gates::{Baseline, Outcome, Rule};
use crate::nightly::pipeline::Pipeline;
use crate::report::{build_config, changes, trend};
use crate::run::ModelRecord;
use crate::scan::Plan;

/// Run a scan that a TOML file describes, and check its gates
#[derive(clap::Args)]
#[command(after_help = "Example:\n  zooscan run pipelines/nightly.toml --label v2")]
pub(super) struct Args {
    /// The pipeline file; paths in it are relative to it
    #[arg(value_name = "PIPELINE.toml")]
    pipeline: PathBuf,
    /// The run's name, instead of the file's `label` [default: the time]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    label: Option<String>,
    /// Replace the stored run that has this label
    #[arg(long)]
    replace: bool,
    /// Make this run the baseline of `no_worse_than`, whatever got worse
    #[arg(long)]
    accept: bool,
    /// Analyse every model again, even if the history has its result
    #[arg(long)]
    no_cache: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let in_file = || args.pipeline.display().to_string();
    let mut pipeline = Pipeline::read(&args.pipeline)?;
    let stored = pipeline.history.as_ref();
    let label = args.label.clone().or_else(|| stored?.label.clone());
    let accepts = args.accepts(&pipeline, label.as_deref()).with_context(in_file)?;
    let gates = pipeline.gates.iter().map(ArmedGate::new).collect::<anyhow::Result<Vec<_>>>().with_context(in_file)?;
    pipeline.options.label.clone_from(&label);
    pipeline.options.checks_types = gates.iter().any(ArmedGate::checks_types);

    let plan = super::scan::plan(&pipeline.options)?;
    let mut destination = open(&pipeline, &args.pipeline, &plan, args.replace)?;
    let context = Context { history: destination.history.as_ref(), label: label.as_deref(), accepts };
    check_groups(&pipeline, &plan).with_context(in_file)?;
    gates.iter().try_for_each(|gate| gate.rehearse(&plan, context)).with_context(in_file)?;

    let run = super::scan::execute(plan, &pipeline.options, &mut destination, args.no_cache)?;
    let mut delivery = destination.receive(&run)?;
    let context = Context { history: delivery.history.as_deref(), label: label.as_deref(), accepts };
    let outcomes = gates.iter().map(|gate| gate.check(&run, context)).collect::<anyhow::Result<Vec<_>>>()?;
    let passed = !outcomes.iter().any(Outcome::failed);
    let standing = match (accepts, passed) {
        (true, _) => Standing::Accepted,
        (false, true) => Standing::Passed,
        (false, false) => Standing::Failed,
    };
    // A run that failed goes by its time rather than replace the one that it was held against.
    let baseline = pipeline.baseline().map(|baseline| context.baseline_label(baseline)).transpose()?.flatten();
    let label = label.filter(|label| standing != Standing::Failed || baseline.as_ref() != Some(label));

    write_extra_outputs(&pipeline, &mut delivery, &outcomes)?;
    delivery.store(label.as_deref(), Some(standing).filter(|_| accepts || !outcomes.is_empty()))?;
    prune(&pipeline, &delivery)?;
    delivery.finish()?;
    if !outcomes.is_empty() {
        console::print(&format!("\n{}", changes::gates(&outcomes).text()))?;
    }
    Ok(if passed { Status::Clean } else { Status::Findings })
}

impl Args {
    /// Whether the flags make this run the baseline. A pipeline file alone cannot, or its gate would never compare.
    fn accepts(&self, pipeline: &Pipeline, label: Option<&str>) -> anyhow::Result<bool> {
        ensure!(!self.accept || pipeline.history.is_some(), "--accept needs a [history] table to keep the baseline in");
        match pipeline.baseline() {
            Some(Baseline::Labelled(own)) if label == Some(own) => {
                Ok(self.accept || self.replace || self.label.is_some())
            }
            Some(other @ Baseline::Labelled(name)) if self.accept => {
                bail!("the baseline is the run \"{name}\", so --accept cannot move it; give {}", accepting_flags(other))
            }
            _ => Ok(self.accept),
        }
    }
}

fn open(pipeline: &Pipeline, file: &Path, plan: &Plan, replace: bool) -> anyhow::Result<Destination> {
    let history = pipeline.history.as_ref();
    let args = DestinationArgs {
        out: pipeline.folder.clone(),
        history: history.map(|history| history.file.clone()),
        label: pipeline.options.label.clone(),
        replace: replace || history.is_some_and(|history| history.replace),
        allow_failures: !pipeline.gates.iter().any(|gate| gate.rule == Rule::NoUnreadable),
    };
    let mut inputs = plan.inputs();
    inputs.extend([file]);
    inputs.extend(pipeline.gates.iter().filter_map(|gate| match &gate.rule {
        Rule::Covered { path, .. } => Some(path),
        _ => None,
    }));
    let destination = Destination::open(&args, inputs)?;
    pipeline.groups.keys().try_for_each(|name| destination.outputs.check(group_file(name)))?;
    Ok(destination)
}

fn check_groups(pipeline: &Pipeline, plan: &Plan) -> anyhow::Result<()> {
    for (name, selection) in &pipeline.groups {
        ensure!(plan.names().any(|model| selection.takes(model)), "no model is in the group `{name}`; check its globs");
        let warn = |warning| console::warn(format_args!("group {name}: {warning}"));
        selection.idle_globs(plan.names()).into_iter().for_each(warn);
    }
    Ok(())
}

fn group_file(name: &str) -> String {
    format!("required_operators.{name}.config")
}

fn write_extra_outputs(pipeline: &Pipeline, delivery: &mut Delivery, gates: &[Outcome]) -> anyhow::Result<()> {
    let Delivery { report, outputs, .. } = delivery;
    let run = report.overview.run;
    outputs.write("summary.md", Role::Optional, |out| out.write_all(changes::ci_summary(report, gates).as_bytes()))?;
    for (name, selection) in &pipeline.groups {
        let members: Vec<&ModelRecord> = run.models.iter().filter(|model| selection.takes(&model.path)).collect();
        let file = group_file(name);
        if let Some(text) = build_config::of_group(&run.header, name, &members) {
            outputs.write(file, Role::Optional, |out| out.write_all(text.as_bytes()))?;
        } else {
            console::warn(format_args!(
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
fn prune(pipeline: &Pipeline, delivery: &Delivery) -> anyhow::Result<()> {
    let keep = pipeline.history.as_ref().and_then(|history| history.keep);
    let Some((revision, keep)) = delivery.history.as_ref().zip(keep) else { return Ok(()) };
    let mut old = history::older_than_last(&revision.list()?, keep.get());
    old.retain(|label| !matches!(pipeline.baseline(), Some(Baseline::Labelled(kept)) if kept == label));
    if !old.is_empty() {
        revision.remove(&old)?;
    }
    Ok(())
}
