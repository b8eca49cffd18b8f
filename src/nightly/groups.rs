//! The outputs of a pipeline's groups: for each a config, a build command, and a folder of tables.

use std::io::Write;
use std::path::Path;

use super::pipeline::Pipeline;
use crate::error::{Error, ErrorKind};
use crate::files::{Batch, Role};
use crate::report::{GroupBuild, Report, build_command, build_config, terminal};
use crate::run::{Overview, Run};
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

pub(super) fn write(pipeline: &Pipeline, whole: &Run, outputs: &Batch) -> Result<Vec<GroupBuild>, Error> {
    let mut builds = Vec::new();
    for (name, group) in &pipeline.groups {
        let run = whole.of_build(name).as_ref().unwrap_or(whole).only(|path| group.filter.takes(path));
        let report = Report { overview: Overview::of(&run, true), changes: None, history: Vec::new() };
        report.write_into(outputs, Path::new(name))?;
        let (file, settings) = (config_name(name), &run.header.settings);
        if report.overview.config.is_empty() {
            pipeline.options.listener.warn(format_args!(
                "no readable model of the group has an operator, so {file} is not written; an earlier one stays"
            ));
            outputs.spare(file);
            continue;
        }
        let providers = if group.names_providers { settings.provider_ids() } else { Vec::new() };
        let command = build_command(&run, &file, &providers, group.os);
        let how = vec![format!("Build it in a checkout of ONNX Runtime {} with:", settings.release()), command.clone()];
        let text = build_config::render(&report.overview, &format!(" of the group {name}"), how);
        outputs.write(file, Role::Optional, |out| out.write_all(text.as_bytes()))?;
        builds.push(GroupBuild { name: name.clone(), facts: terminal::group(&report.overview, &providers), command });
    }
    Ok(builds)
}
