//! The flags that the subcommands of `zooscan config` share, and their ways to print.

use std::path::{Path, PathBuf};

use crate::catalog::{Release, kernels};
use crate::cli::runtime_args::RuntimeArgs;
use crate::cli::search_args::SearchArgs;
use crate::cli::target_args::TargetArgs;
use crate::cli::{console, progress};
use crate::config::{Config, REFERENCE_BUILD};
use crate::files::{self, Inputs};
use crate::provider::ProviderChoice;
use crate::scan::discover::Formats;
use crate::scan::{Options, ZooNeeds, read_build};

/// Raised when a field of the `--json` output changes its meaning or goes.
const JSON_FORMAT_VERSION: u32 = 1;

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

#[derive(clap::Args)]
pub(super) struct OutputArgs {
    /// Give the result as JSON
    #[arg(long)]
    pub json: bool,

    /// Write the result to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl OutputArgs {
    /// As [`Self::emit`], for a result with figures in bytes. Its JSON says which build those are for.
    pub fn emit_bytes<T: serde::Serialize>(
        &self,
        result: &T,
        inputs: Inputs,
        as_text: impl FnOnce(&T) -> String,
    ) -> anyhow::Result<()> {
        #[derive(serde::Serialize)]
        struct Labelled<'a, T> {
            #[serde(flatten)]
            result: &'a T,
            bytes_are: &'static str,
        }
        self.emit(&Labelled { result, bytes_are: REFERENCE_BUILD }, inputs, |labelled| as_text(labelled.result))
    }

    pub fn emit<T: serde::Serialize>(
        &self,
        result: &T,
        inputs: Inputs,
        as_text: impl FnOnce(&T) -> String,
    ) -> anyhow::Result<()> {
        #[derive(serde::Serialize)]
        struct Versioned<'a, T> {
            format_version: u32,
            #[serde(flatten)]
            result: &'a T,
        }
        let text = if self.json {
            serde_json::to_string_pretty(&Versioned { format_version: JSON_FORMAT_VERSION, result })? + "\n"
        } else {
            as_text(result)
        };
        match &self.output {
            Some(path) => Ok(files::write(path, text.as_bytes(), inputs)?),
            None => console::print(&text),
        }
    }
}
