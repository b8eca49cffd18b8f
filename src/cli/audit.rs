//! `zooscan audit`.

use std::path::PathBuf;

use super::{Status, console, progress};
use crate::audit::{Accepted, Audit};
use crate::scan;
use crate::text::counted;

/// Find the optimizers of an ONNX Runtime checkout whose opset lists lag behind their operators
#[derive(clap::Args)]
#[command(after_help = "Examples:
  zooscan audit --ort-root onnxruntime
  zooscan audit -o onnxruntime --accepted accepted.txt --zoo models")]
pub(super) struct Args {
    /// The top folder of an ONNX Runtime checkout
    #[arg(long, short = 'o', value_name = "DIR")]
    ort_root: PathBuf,
    /// The top folder of an ONNX checkout [default: cmake/external/onnx, else the release in cmake/deps.txt]
    #[arg(long, value_name = "DIR")]
    onnx_root: Option<PathBuf>,
    /// Findings that do not fail the audit, one a line: FILE[:LINE] OPERATOR, or a line of the report
    #[arg(long, visible_alias = "accept", value_name = "FILE")]
    accepted: Option<PathBuf>,
    /// Rank the findings by how many models in this file or folder they touch (may repeat)
    #[arg(long, value_name = "PATH")]
    zoo: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let mut audit = Audit::of_checkout(&args.ort_root, args.onnx_root.as_deref())?;
    audit.notes.iter().for_each(console::note);
    if let Some(path) = &args.accepted {
        for (line, entry) in Accepted::read(path)?.apply(&mut audit) {
            console::warn(format_args!(
                "{}:{line}: `{entry}` matches no finding; correct or remove it",
                path.display()
            ));
        }
    }
    let unreadable = scan::rank_findings(&mut audit, &args.zoo, progress::LISTENER)?;
    unreadable.iter().for_each(console::error);
    if args.json {
        console::print_json(&audit)?;
    } else if args.csv {
        console::print(&String::from_utf8(audit.to_csv()?)?)?;
    } else {
        console::print(&audit.to_text())?;
    }
    let (open, unresolved) = (audit.open_findings().count(), audit.open_unresolved().count());
    console::note(format_args!(
        "{} in {}; {} accepted, {unresolved} unresolved",
        counted(open, "finding"),
        counted(audit.lists, "list"),
        audit.findings.len() + audit.unresolved.len() - open - unresolved,
    ));
    Ok(Status::clean_if(open + unresolved + unreadable.len() == 0))
}
