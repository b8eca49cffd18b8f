//! Where the result of a subcommand of `zooscan config` goes, and in which form.

use std::path::PathBuf;

use serde::Serialize;

use crate::cli::console;
use crate::config::REFERENCE_BUILD;
use crate::files::{self, Inputs};

/// Raised when a field of the `--json` output changes its meaning or goes.
const JSON_FORMAT_VERSION: u32 = 1;

#[derive(clap::Args)]
pub(super) struct OutputArgs {
    /// Give the result as JSON
    #[arg(long)]
    pub json: bool,

    /// Write the result to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    format_version: u32,
    #[serde(flatten)]
    result: &'a T,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes_are: Option<&'static str>,
}

impl OutputArgs {
    /// Gives `result` if JSON is asked for, and else `text`.
    pub fn emit(&self, result: &impl Serialize, text: &str, inputs: Inputs) -> anyhow::Result<()> {
        self.deliver(self.json(result, None)?.as_deref().unwrap_or(text), inputs)
    }

    /// As [`Self::emit`], for a result with figures in bytes. Its JSON says which build those are for.
    pub fn emit_bytes(&self, result: &impl Serialize, text: &str, inputs: Inputs) -> anyhow::Result<()> {
        self.deliver(self.json(result, Some(REFERENCE_BUILD))?.as_deref().unwrap_or(text), inputs)
    }

    fn json(&self, result: &impl Serialize, bytes_are: Option<&'static str>) -> serde_json::Result<Option<String>> {
        let versioned = Versioned { format_version: JSON_FORMAT_VERSION, result, bytes_are };
        self.json.then(|| Ok(serde_json::to_string_pretty(&versioned)? + "\n")).transpose()
    }

    fn deliver(&self, text: &str, inputs: Inputs) -> anyhow::Result<()> {
        match &self.output {
            Some(path) => Ok(files::write(path, text.as_bytes(), inputs)?),
            None => console::print(text),
        }
    }
}
