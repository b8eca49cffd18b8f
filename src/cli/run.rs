//! `zooscan run`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, ensure};

use super::scan::destination::{Destination, DestinationArgs};
use super::{Status, console};
use crate::config::{Config, Coverage};
use crate::report::folder::{Folder, Output};
use crate::report::{Report, build_config, changes, trend};
use crate::scan::compare::Comparison;
use crate::scan::gates::{self, Baseline, Gate, Outcome, Rule};
use crate::scan::pipeline_file::Pipeline;
use crate::scan::{ModelRecord, Plan, Run};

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
    /// Analyse every model again, even if the history has its result
    #[arg(long)]
    no_cache: bool,
}

/// A gate, with the config that it reads.
struct ArmedGate<'p>(&'p Gate, Option<Config>);

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let mut pipeline = Pipeline::read(&args.pipeline)?;
    let history = pipeline.history.as_ref();
    pipeline.options.label = args.label.or_else(|| history?.label.clone());
    let plan = super::scan::plan(&pipeline.options)?;
    let mut destination = Destination::open(&DestinationArgs {
        out: pipeline.folder.clone(),
        history: history.map(|history| history.file.clone()),
        label: pipeline.options.label.clone(),
        replace: args.replace || history.is_some_and(|history| history.replace),
        allow_failures: !pipeline.gates.iter().any(|gate| gate.rule == Rule::NoUnreadable),
    })?;
    let gates = arm(&pipeline, &plan, &destination).with_context(|| args.pipeline.display().to_string())?;

    let run = super::scan::execute(&plan, &pipeline.options, &mut destination, args.no_cache)?;
    let report = destination.report(&run)?;
    let outcomes = gates.iter().map(|gate| gate.check(&report, &destination)).collect::<anyhow::Result<Vec<_>>>()?;
    destination.publish(&report, extra_outputs(&pipeline, &report, &outcomes, &destination.folder)?)?;
    prune(&pipeline, &destination)?;

    if !outcomes.is_empty() {
        console::print(&format!("\n{}", changes::gates(&outcomes).text()))?;
    }
    Ok(if outcomes.iter().all(Outcome::passed) { Status::Clean } else { Status::Findings })
}

/// Finds before the scan what would make a group or a gate meaningless.
fn arm<'p>(pipeline: &'p Pipeline, plan: &Plan, destination: &Destination) -> anyhow::Result<Vec<ArmedGate<'p>>> {
    for (name, selection) in &pipeline.groups {
        ensure!(plan.names().any(|model| selection.takes(model)), "no model is in the group `{name}`; check its globs");
    }
    let arm = |gate: &'p Gate| {
        ensure!(
            plan.names().any(|model| gate.covers(model)),
            "no model is subject to the gate `{gate}`; check its globs"
        );
        match (&gate.rule, &destination.history) {
            (Rule::Covered(path), _) => return Ok(ArmedGate(gate, Some(super::config::read(path)?))),
            (Rule::LeastVerdict { provider, .. }, _) => {
                let scanned = plan.settings().provider_ids();
                ensure!(scanned.contains(&provider.as_str()), "the gate `{gate}` names none of {}", scanned.join(", "));
            }
            (Rule::NoWorseThan(Baseline::Labelled(label)), Some(history)) => {
                let is_stored = history.summaries()?.iter().any(|summary| summary.label == *label);
                let is_this_run = pipeline.options.label.as_ref() == Some(label);
                ensure!(
                    is_stored || is_this_run,
                    "the history has no run \"{label}\"; make it with --label \"{label}\""
                );
            }
            _ => {}
        }
        Ok(ArmedGate(gate, None))
    };
    pipeline.gates.iter().map(arm).collect()
}

impl ArmedGate<'_> {
    fn check(&self, report: &Report, destination: &Destination) -> anyhow::Result<Outcome> {
        let (Self(gate, config), run) = (self, report.overview.run);
        let models = || run.models.iter().filter(|model| gate.covers(&model.path));
        let faults = match (&gate.rule, config, &destination.history) {
            (Rule::NoUnreadable, ..) => Some(gates::unreadable(run)),
            (Rule::NoWorseThan(Baseline::Labelled(label)), _, Some(history)) => {
                let is_baseline = run.header.label.as_ref() == Some(label);
                let baseline = (!is_baseline).then(|| history.run(label)).transpose()?;
                baseline.map(|baseline| gates::regressions(&Comparison::of(&baseline, run)))
            }
            (Rule::NoWorseThan(_), ..) => report.changes.as_ref().map(gates::regressions),
            (Rule::Covered(path), config, _) => config.as_ref().map(|config| {
                warn_if_types_are_unchecked(path, config, run);
                gates::uncovered(models(), &Coverage::new(config, run.header.settings.release()))
            }),
            (Rule::LeastVerdict { provider, least, view }, ..) => Some(gates::below(models(), provider, *least, *view)),
        };
        Ok(Outcome { gate: gate.to_string(), faults })
    }
}

fn warn_if_types_are_unchecked(path: &std::path::Path, config: &Config, run: &Run) {
    if config.restricts_types() && !run.header.settings.type_reduction {
        console::warn(format_args!(
            "{} restricts types, but only its kernels are checked; set `type_reduction = true` under [scan]",
            path.display()
        ));
    }
}

fn extra_outputs(
    pipeline: &Pipeline,
    report: &Report,
    gates: &[Outcome],
    folder: &Folder,
) -> anyhow::Result<Vec<Output>> {
    let run = report.overview.run;
    let mut outputs =
        vec![folder.stage("summary.md", |out| out.write_all(changes::ci_summary(report, gates).as_bytes()))?];
    for (name, selection) in &pipeline.groups {
        let members: Vec<&ModelRecord> = run.models.iter().filter(|model| selection.takes(&model.path)).collect();
        let text = build_config::of_group(&run.header, name, &members);
        outputs.push(folder.stage(&format!("required_operators.{name}.config"), |out| out.write_all(text.as_bytes()))?);
    }
    if pipeline.trend {
        outputs.extend(trend::stage_for(report, folder)?);
    }
    Ok(outputs)
}

/// A run that a gate compares with stays, however old.
fn prune(pipeline: &Pipeline, destination: &Destination) -> anyhow::Result<()> {
    let keep = pipeline.history.as_ref().and_then(|history| history.keep);
    let Some((history, keep)) = destination.history.as_ref().zip(keep) else { return Ok(()) };
    let mut old = history.older_than_last(keep.get())?;
    old.retain(|label| {
        !pipeline.gates.iter().any(|gate| gate.rule == Rule::NoWorseThan(Baseline::Labelled(label.clone())))
    });
    if !old.is_empty() {
        history.remove(&old)?;
    }
    Ok(())
}
