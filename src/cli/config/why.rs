//! `zooscan config why`.

use std::collections::BTreeSet;

use anyhow::bail;
use serde::Serialize;

use super::ModelArgs;
use super::fleet::Unreadable;
use crate::catalog::{Domain, Op, qualified};
use crate::cli::Status;
use crate::needs::{Need, Needs};
use crate::text::{counted, printable_lines, suggestions};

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
    models_checked: usize,
    models: Vec<User<'a>>,
    unreadable: &'a [Unreadable],
}

#[derive(Serialize)]
struct User<'a> {
    path: &'a str,
    reasons: Vec<Need<'a>>,
}

pub(super) fn run(args: &Args) -> anyhow::Result<Status> {
    let (fleet, inputs) = args.models.survey(None, false)?;
    let asked = args.operator.trim();
    let users = fleet.models.iter().map(|(path, needs)| User {
        path,
        reasons: needs.iter().filter(|need| is_named(asked, need.domain, need.operator)).collect(),
    });
    let models: Vec<_> = users.filter(|user| !user.reasons.is_empty()).collect();
    if models.is_empty() {
        refuse_if_unknown(asked, &fleet.needs())?;
    }
    let report = Report { operator: asked, models_checked: fleet.models.len(), models, unreadable: &fleet.unreadable };
    args.models.output.emit(&report, inputs, as_text)?;
    Ok(fleet.status)
}

/// Takes `Op`, `domain:Op` and `domain.Op`, in any letter case.
fn is_named(asked: &str, domain: &str, operator: &str) -> bool {
    let in_domain = |(asked_domain, name): (&str, &str)| {
        asked_domain.trim_end_matches(':').eq_ignore_ascii_case(domain) && name.eq_ignore_ascii_case(operator)
    };
    asked.eq_ignore_ascii_case(operator) || asked.rsplit_once([':', '.']).is_some_and(in_domain)
}

/// "No model needs it" would be a dangerous answer to a slip of the keyboard.
fn refuse_if_unknown(asked: &str, models: &[&Needs]) -> anyhow::Result<()> {
    if Op::all().any(|op| is_named(asked, op.domain().map_or("", Domain::name), op.name())) {
        return Ok(());
    }
    let used = models.iter().flat_map(|needs| needs.iter()).map(|need| need.operator);
    let known: BTreeSet<&str> = used.chain(Op::all().map(|op| op.name())).collect();
    let close = suggestions(asked.rsplit([':', '.']).next().unwrap_or(asked), known);
    let hint = if close.is_empty() { String::new() } else { format!("; did you mean {}?", close.join(" or ")) };
    bail!("neither the runtime nor any of the models has an operator `{asked}`{hint}")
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
    printable_lines(&lines)
}
