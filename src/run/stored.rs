//! The result of a scan, and `scan.json`, its stored form.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize};

use super::{ModelRecord, Part};
use crate::diagnostic::Warning;
use crate::error::{Error, ErrorKind};
use crate::ir::{Binding, SizeError, Sizes};
use crate::model::{Analysis, Settings};
use crate::text::{self, counted};

/// Raised when a field of `scan.json` goes or changes its meaning. New fields do not raise it.
pub(crate) const FORMAT_VERSION: u32 = 1;
/// The name of a run's file in an output folder.
pub(crate) const FILE_NAME: &str = "scan.json";

/// The result of a scan.
#[derive(Clone, Debug)]
pub struct Run {
    pub(crate) header: Header,
    /// Sorted by path.
    pub(crate) models: Vec<ModelRecord>,
    /// They are not stored.
    pub(crate) warnings: Vec<Warning>,
}

/// When and how a run was made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    pub(crate) label: Option<String>,
    /// In UTC, as RFC 3339 writes it, to the second.
    pub(crate) started: String,
    /// How long the analysis took; for a merged run, the sum over its shards.
    pub(crate) seconds: f64,
    /// The version that made the run.
    pub(crate) zooscan: String,
    pub(crate) settings: Settings,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<Part>,
}

impl Header {
    /// What to call the run: its label, or else its time.
    pub(crate) fn name(&self) -> &str {
        self.label.as_ref().unwrap_or(&self.started)
    }
}

/// The part of `scan.json` that the rest of it follows from.
#[derive(Deserialize)]
struct Stored {
    #[serde(rename = "format_version", deserialize_with = "known_version")]
    _version: (),
    run: Header,
    models: Vec<ModelRecord>,
}

/// The version comes first in the file, so this refusal comes before any confusion over the rest.
fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
    match u32::deserialize(deserializer)? {
        ..=FORMAT_VERSION => Ok(()),
        newer => Err(serde::de::Error::custom(format!("a newer zooscan wrote it: it has format version {newer}"))),
    }
}

impl Run {
    pub(crate) fn new(header: Header, models: Vec<ModelRecord>) -> Self {
        Self { header, models, warnings: Vec::new() }
    }

    /// Reads a run from its `scan.json`, or from the folder that holds it.
    ///
    /// # Errors
    /// If the file cannot be read, is no run, or comes from a newer zooscan.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = if path.as_ref().is_dir() { path.as_ref().join(FILE_NAME) } else { path.as_ref().to_owned() };
        let unreadable = |cause| ErrorKind::Run.says(format!("cannot read the run {}: {cause}", path.display()));
        let text = read_json(&path).map_err(|error| unreadable(error.to_string()))?;
        let Stored { run: header, mut models, .. } = serde_json::from_str(&text)
            .map_err(|error| unreadable(format!("{error}; give a {FILE_NAME} that this zooscan wrote")))?;
        models.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self::new(header, models))
    }

    /// The name that the run was given, if any.
    pub fn label(&self) -> Option<&str> {
        self.header.label.as_deref()
    }

    /// The warnings about the scan as a whole, such as a glob that matched nothing. A run that was read back has none.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Every file that was found, sorted by path.
    pub fn models(&self) -> &[ModelRecord] {
        &self.models
    }

    /// The readable models, by path.
    pub(crate) fn analyses(&self) -> impl Iterator<Item = (&str, &Analysis)> {
        self.models.iter().filter_map(|model| Some((model.path(), model.analysis.as_deref()?)))
    }

    /// The path and the cause of each file that could not be read.
    pub(crate) fn failures(&self) -> impl Iterator<Item = (&str, &str)> {
        self.models.iter().filter_map(|model| Some((model.path(), model.error()?)))
    }

    /// Fails on a name in `sizes` that no model has.
    pub(crate) fn check_sizes_used(&self, sizes: &Sizes) -> Result<(), SizeError> {
        let misfits = self.models.iter().filter_map(|model| model.misfit_input.clone());
        let mut bound = Binding { dims: BTreeSet::new(), inputs: misfits.collect() };
        for model in &self.models {
            let own = model.analysis.as_ref().map_or(&model.bound, |analysis| &analysis.bound);
            bound.dims.extend(own.dims.iter().cloned());
            bound.inputs.extend(own.inputs.iter().cloned());
        }
        let unreadable: Vec<_> = self.models.iter().filter(|model| model.needs().is_none()).collect();
        match (sizes.check_used(&bound), &unreadable[..]) {
            // With nothing readable, the names cannot be judged, and the failures are the news.
            _ if unreadable.len() == self.models.len() => Ok(()),
            (Err(error), [_, ..]) => Err(error.hidden_by(name_some(&unreadable))),
            (result, _) => result,
        }
    }
}

/// A run has no limit on its size, so a model that is given by mistake is told by its start, and the rest is not read.
fn read_json(path: &Path) -> io::Result<String> {
    const START_BYTES: u64 = 4096;
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(START_BYTES).read_to_end(&mut bytes)?;
    if text::decode(&bytes).trim_start().starts_with('{') {
        file.read_to_end(&mut bytes)?;
    }
    Ok(text::decode(&bytes).into_owned())
}

/// The first few of these files, each with the cause of its failure.
fn name_some(unreadable: &[&ModelRecord]) -> String {
    const LISTED: usize = 5;
    let named = |model: &&ModelRecord| format!("{} cannot be read ({})", model.path, model.error().unwrap_or_default());
    let more =
        (unreadable.len() > LISTED).then(|| format!("nor can {}", counted(unreadable.len() - LISTED, "more file")));
    unreadable.iter().take(LISTED).map(named).chain(more).collect::<Vec<_>>().join(", ")
}
