//! `zooscan fix`: an equivalent model that suits the providers and the release.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::config::build_from;
use super::provider_args::provider_names;
use super::sizes::SizeArgs;
use super::target_args::TargetArgs;
use super::{Status, console};
use crate::catalog::Release;
use crate::files::{Batch, Inputs};
use crate::fix::{Figures, Fixed, Job};
use crate::needs::{BuildTarget, Kernel};
use crate::runtime::{self, DEFAULT_TIME_LIMIT, Runtime};
use crate::scan::discover::{Formats, Search};
use crate::text::{counted, printable_lines};

/// Write an equivalent model that suits the providers and the release
#[derive(clap::Args)]
#[command(after_help = "Examples:
  zooscan fix model.onnx fixed.onnx --provider nnapi --dim batch=1
  zooscan fix models fixed --provider coreml-mlprogram,nnapi --ort-version 1.20")]
pub(super) struct Args {
    /// The ONNX file to fix, or a folder of them
    model: PathBuf,
    /// The file to write; for a folder, the folder
    #[arg(required_unless_present = "dry_run")]
    out: Option<PathBuf>,
    /// Rewrite what these providers refuse or fail on: their ids, or paths of profiles (may repeat) [default: none]
    #[arg(long = "provider", value_name = "ID|FILE")]
    providers: Vec<String>,
    /// Judge under this ONNX Runtime release, and lower the IR version and opsets to what it loads
    #[arg(long = "ort-version", value_name = "VERSION")]
    release: Option<Release>,
    #[command(flatten)]
    sizes: SizeArgs,
    /// Also allow rewrites that are not exact, such as Tanh for Erf
    #[arg(long)]
    approximate: bool,
    /// Make no rewrite that needs a kernel which the build from this config lacks
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
    /// Run both models with this ONNX Runtime, and write nothing if they disagree: its shared library, or a Python
    /// environment that holds the onnxruntime wheel
    #[arg(long, value_name = "PATH")]
    runtime: Option<PathBuf>,
    /// Give up if the runtime has not compared a model in this time
    #[arg(long, value_name = "SECONDS", requires = "runtime", default_value_t = DEFAULT_TIME_LIMIT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    runtime_timeout: u64,
    /// Say what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Json<'r> {
    ort_version: Release,
    models: &'r [Fixed],
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let job = args.job()?;
    let inputs = Inputs::of(job.providers.iter().map(Path::new).chain(args.config.as_deref()).chain([&*args.model]));
    let out = args.out.as_deref().filter(|_| !args.dry_run);
    let (models, batch) = if args.model.is_dir() {
        (
            models_in(&args.model, args.out.as_deref())?,
            out.map(|out| Batch::for_folder(out, "fix", inputs)).transpose()?,
        )
    } else {
        let (batch, name) = out.map(|out| Batch::for_file(out, inputs)).transpose()?.unzip();
        (vec![(args.model.clone(), name.map(PathBuf::from).unwrap_or_default())], batch)
    };
    let reports = job.run(&models, batch)?;
    for ((path, _), report) in models.iter().zip(&reports) {
        report.warnings.iter().for_each(|warning| console::warn(format_args!("{}: {warning}", path.display())));
    }
    if args.json {
        console::print_json(&Json { ort_version: args.release.unwrap_or(Release::NEWEST), models: &reports })?;
    } else {
        let texts = models.iter().zip(&reports).map(|((path, _), report)| printable_lines(lines(path, report)));
        console::print(&texts.collect::<Vec<_>>().join("\n"))?;
    }
    Ok(Status::clean_if(reports.iter().all(|report| report.build_lacks.is_empty())))
}

impl Args {
    fn job(&self) -> anyhow::Result<Job> {
        let config = self.config.as_deref().map(build_from).transpose()?;
        let runtime = self.runtime.clone().map(|library| {
            let time_limit = Duration::from_secs(self.runtime_timeout);
            Runtime::open(&runtime::Options { library, save_to: None, style: None, time_limit })
        });
        Ok(Job {
            providers: provider_names(&self.providers),
            release: self.release,
            sizes: self.sizes.sizes(),
            approximates: self.approximate,
            build: BuildTarget { level: self.target.level, platform: self.target.target_platform, ..<_>::default() },
            config,
            runtime: runtime.transpose()?,
        })
    }
}

/// The path of each ONNX file in a folder, and its name there. What an earlier run wrote into `out` is left out.
fn models_in(folder: &Path, out: Option<&Path>) -> anyhow::Result<Vec<(PathBuf, PathBuf)>> {
    let found = Search { formats: Formats::Onnx, ..Search::new([folder]) }.find()?;
    found.warnings().iter().for_each(console::warn);
    let real = |path: &Path| path.canonicalize().ok();
    let inner_out =
        out.and_then(real).zip(real(folder)).filter(|(out, folder)| out != folder && out.starts_with(folder));
    let mut models = Vec::new();
    for file in found.files {
        if let Some(cause) = file.unlisted {
            anyhow::bail!("{}: {cause}", file.name);
        }
        let Some(path) = file.location.path() else {
            anyhow::bail!("{}: only a file on a disk can be fixed", file.name)
        };
        if !inner_out.as_ref().is_some_and(|(out, _)| real(path).is_some_and(|path| path.starts_with(out))) {
            let name = path.strip_prefix(folder).map_or_else(|_| PathBuf::from(&file.name), PathBuf::from);
            models.push((path.to_owned(), name));
        }
    }
    Ok(models)
}

fn lines(path: &Path, report: &Fixed) -> Vec<String> {
    let mut lines = vec![match (&report.out, &report.side_file) {
        (Some(out), Some(weights)) => {
            format!("{} -> {}, weights in {}", path.display(), out.display(), weights.display())
        }
        (Some(out), None) => format!("{} -> {}", path.display(), out.display()),
        (None, _) => format!("{} (dry run)", path.display()),
    }];
    lines.extend(report.changes.is_empty().then(|| "  Nothing to change".to_owned()));
    for change in &report.changes {
        let count = if change.count == 0 { String::new() } else { change.count.to_string() };
        let caveat = if change.approximate { " (NOT EXACT)" } else { "" };
        lines.push(format!("  {count:>5}  {}{caveat}", change.description));
    }
    for provider in &report.providers {
        lines.push(format!("  {}", provider.name));
        lines.push(format!("    before  {}", figures(&provider.before)));
        lines.push(format!("    after   {}", figures(&provider.after)));
        for left in &provider.blockers {
            lines.push(format!("    left    {} ({}): {}", left.cause, counted(left.nodes as usize, "node"), left.why));
        }
    }
    let named = |kernels: &[Kernel]| kernels.iter().map(Kernel::to_string).collect::<Vec<_>>();
    for (heading, items) in [
        ("A reduced build gains", named(&report.kernels_gained)),
        ("A reduced build sheds", named(&report.kernels_shed)),
        ("The config's build still lacks", report.build_lacks.clone()),
    ] {
        lines.extend((!items.is_empty()).then(|| format!("  {heading}: {}", items.join(", "))));
    }
    lines.extend(report.largest_difference.map(|it| format!("  Largest difference under the runtime: {it:.1e}")));
    lines
}

fn figures(figures: &Figures) -> String {
    let Figures { verdict, nodes, supported_nodes, partitions, gain, failure } = figures;
    let gain = gain.map(|gain| format!(", estimated gain {gain:.2}")).unwrap_or_default();
    let (nodes, partitions) = (counted(*nodes as usize, "node"), counted(*partitions as usize, "partition"));
    match failure {
        Some(failure) => format!("{verdict}: {failure}"),
        None => format!("{verdict}: {supported_nodes} of {nodes} in {partitions}{gain}"),
    }
}
