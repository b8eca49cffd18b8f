//! The outputs of a pipeline's groups: for each a config, a build command, and a folder with its tables and its page.

use std::io::Write;
use std::path::Path;

use super::pipeline::Pipeline;
use crate::error::{Error, ErrorKind};
use crate::files::{Batch, Role};
use crate::report::{GroupBuild, Report, build_command, build_config, terminal};
use crate::run::{GateOutcome, Overview, Run};
use crate::scan::Plan;

fn config_name(group: &str) -> String {
    format!("required_operators.{group}.config")
}

/// Fails now, before the scan, if a group has no model or its config could not be written.
pub(super) fn check(pipeline: &Pipeline, plan: &Plan, outputs: &Batch) -> Result<(), Error> {
    for (name, group) in &pipeline.groups {
        if !plan.names().any(|model| group.filter.takes(model)) {
            return Err(ErrorKind::NoModels.says(format_args!("no model is in the group `{name}`; check its globs")));
        }
        for warning in group.filter.idle_globs(plan.names()) {
            pipeline.options.listener.warn(format_args!("group {name}: {warning}"));
        }
        outputs.check(config_name(name))?;
    }
    Ok(())
}

/// Writes each group's files, and adds to the report of the `whole` zoo what it says of them.
pub(super) fn write(
    pipeline: &Pipeline,
    whole: &mut Report,
    previous: Option<&Run>,
    outputs: &Batch,
) -> Result<(), Error> {
    for (name, group) in &pipeline.groups {
        let part = |run: &Run| run.of_build(name).as_ref().unwrap_or(run).only(|path| group.filter.takes(path));
        let run = part(whole.overview.run);
        let mut report = Report::of(Overview::of(&run, true));
        let (file, settings) = (config_name(name), &run.header.settings);
        let providers = if group.names_providers { settings.provider_ids() } else { Vec::new() };
        let command = build_command(&run, &file, &providers, group.os);
        let how = vec![format!("Build it in a checkout of ONNX Runtime {} with:", settings.release()), command.clone()];
        let config = build_config::render(&report.overview, &format!(" of the group {name}"), how);
        let build = GroupBuild { name: name.clone(), facts: terminal::group(&report.overview, &providers), command };
        if report.overview.config.is_empty() {
            pipeline.options.listener.warn(format_args!(
                "no readable model of the group has an operator, so {file} is not written; an earlier one stays"
            ));
            outputs.spare(&file);
        } else {
            outputs.write(&file, Role::Optional, |out| out.write_all(config.as_bytes()))?;
            whole.groups.push(build.clone());
        }
        whole.app_faults.extend(group.is_app.then(|| (name.clone(), report.faults())));
        report.changes = previous.map(|previous| part(previous).compare(&run));
        report.gates = own_gates(pipeline, name, &whole.gates);
        report.for_group(build, file, config).write_into(outputs, Path::new(name))?;
    }
    Ok(())
}

/// The outcomes of the gates that name the group.
fn own_gates(pipeline: &Pipeline, group: &str, outcomes: &[GateOutcome]) -> Vec<GateOutcome> {
    let scope = format!("group {group}");
    let all = pipeline.gates.iter().zip(outcomes);
    let own = all.filter(|(gate, _)| gate.scope.as_ref().is_some_and(|(words, _)| *words == scope));
    own.map(|(_, it)| GateOutcome { gate: it.gate.clone(), faults: it.faults.clone(), ..*it }).collect()
}
