//! The flags that the subcommands of `zooscan config` share: which models, and which build.

use std::path::{Path, PathBuf};

use super::output::OutputArgs;
use crate::catalog::{Release, kernels};
use crate::cli::runtime_args::RuntimeArgs;
use crate::cli::search_args::SearchArgs;
use crate::cli::target_args::TargetArgs;
use crate::cli::{console, progress};
use crate::config::Config;
use crate::provider::ProviderChoice;
use crate::scan::discover::Formats;
use crate::scan::{Options, ZooNeeds, read_build};

#[derive(clap::Args)]
pub(super) struct ReleaseArgs {
    /// The ONNX Runtime release that is built [default: that of --runtime, or else the newest]
    #[arg(long, value_name = "RELEASE")]
    pub ort_version: Option<Release>,
}

impl ReleaseArgs {
    pub fn or_newest(&self) -> Release {
        let release = self.ort_version.unwrap_or(Release::NEWEST);
        kernels::caveat(release).into_iter().for_each(console::warn);
        release
    }
}

/// The config as the runtime's build reads it.
pub(in crate::cli) fn build_from(path: &Path) -> anyhow::Result<Config> {
    let built = read_build(path, progress::LISTENER)?;
    match built.refusal(path) {
        Some(refusal) => anyhow::bail!("{refusal}\n{}", built.cure(path).unwrap_or_default()),
        None => Ok(built.config),
    }
}

#[derive(clap::Args)]
pub(super) struct ZooArgs {
    #[command(flatten)]
    target: TargetArgs,

    #[command(flatten)]
    release: ReleaseArgs,

    #[command(flatten)]
    runtime: RuntimeArgs,

    #[command(flatten)]
    search: SearchArgs,

    /// Go on, and exit with 0, although some models cannot be read
    #[arg(long)]
    pub allow_failures: bool,
}

impl ZooArgs {
    pub fn options(&self, paths: &[PathBuf], formats: Formats) -> Options {
        Options {
            providers: ProviderChoice { releases: Vec::from_iter(self.release.ort_version), ..Default::default() },
            level: self.target.level,
            platform: self.target.target_platform,
            runtime: self.runtime.options(),
            ..self.search.options(paths, formats)
        }
    }

    /// Names the models that could not be read. Returns whether the command may still end cleanly.
    pub fn report_failures(&self, zoo: &ZooNeeds) -> bool {
        let failures: Vec<_> = zoo.run.failures().map(|(path, cause)| format!("{path}: {cause}")).collect();
        console::failures(&failures, self.allow_failures)
    }
}

// What `check` and `why` take after their first argument. A doc comment here would become their help.
#[derive(clap::Args)]
pub(super) struct ModelArgs {
    /// Models of either format, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    pub zoo: ZooArgs,

    #[command(flatten)]
    pub output: OutputArgs,
}

impl ModelArgs {
    pub fn options(&self) -> Options {
        self.zoo.options(&self.paths, Formats::Both)
    }
}
