//! `zooscan config why`.

use serde::Serialize;

use super::shared::ModelArgs;
use crate::catalog::qualified;
use crate::cli::Status;
use crate::config::REFERENCE_BUILD;
use crate::scan::{Unreadable, User, ZooNeeds};
use crate::text::{counted, in_thousands, printable_lines};

/// Name the models that need an operator, and where it comes from in each
#[derive(clap::Args)]
#[command(after_help = "Examples:
  zooscan config why Gemm models
  zooscan config why com.microsoft:FusedConv models")]
pub(super) struct Args {
    /// The operator in any domain, or DOMAIN:OP
    #[arg(value_name = "OP")]
    operator: String,

    #[command(flatten)]
    models: ModelArgs,
}

#[derive(Serialize)]
struct Report<'a> {
    operator: &'a str,
    /// What the build would shed without it.
    bytes: u64,
    models_checked: usize,
    models: Vec<User<'a>>,
    unreadable: Vec<Unreadable>,
}

pub(super) fn run(Args { operator, models: args }: &Args) -> anyhow::Result<Status> {
    let zoo = ZooNeeds::of(&args.options(), args.output.output.as_deref(), None)?;
    let (operator, is_read) = (operator.trim(), args.zoo.report_failures(&zoo));
    let (models, models_checked) = (zoo.users_of(operator)?, zoo.models().count());
    let report =
        Report { operator, bytes: zoo.bytes_of(&models), models_checked, models, unreadable: zoo.unreadable() };
    args.output.emit_bytes(&report, &as_text(&report), zoo.inputs.clone())?;
    Ok(Status::clean_if(is_read))
}

fn as_text(report: &Report) -> String {
    let mut lines = Vec::new();
    for User { path, reasons } in &report.models {
        lines.push((*path).to_owned());
        lines.extend(
            reasons.iter().map(|need| {
                format!("  {}, opset {}: {}", qualified(need.domain, need.operator), need.opset, need.origin)
            }),
        );
    }
    let checked = counted(report.models_checked, "model");
    lines.push(format!("{} is needed by {} of {checked}.", report.operator, report.models.len()));
    let bytes = in_thousands(report.bytes);
    lines.extend((!report.models.is_empty()).then(|| format!("Its kernels add {bytes} bytes {REFERENCE_BUILD}.")));
    printable_lines(&lines)
}
