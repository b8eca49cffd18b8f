//! Holding a config file against the models of a zoo.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::listener::Listener;
use super::options::Options;
use super::zoo_needs::{Unreadable, ZooNeeds};
use crate::config::{AsBuilt, Coverage, Entry, Lack};
use crate::error::{Error, ErrorKind};
use crate::needs::Needs;
use crate::sorting;
use crate::text::{counted, printable_lines};

/// What the build from a config lacks. It displays as `zooscan config check` prints it, and serialises as its JSON.
#[derive(Debug)]
pub struct Check {
    config: PathBuf,
    built: AsBuilt,
    pub(crate) zoo: ZooNeeds,
    failing: Vec<Failing>,
}

/// A model that a build does not serve.
#[derive(Debug, Serialize)]
pub(crate) struct Failing {
    pub(crate) path: String,
    lacks: Vec<Lack>,
    /// Why no config would help.
    #[serde(skip_serializing_if = "Option::is_none")]
    refusal: Option<String>,
}

impl Failing {
    /// `None` if the build serves the model.
    pub(crate) fn of(path: &str, needs: &Needs, build: &Coverage) -> Option<Self> {
        let refusal = build.refusal(needs);
        let lacks = if refusal.is_some() { Vec::new() } else { build.lacks(needs) };
        (refusal.is_some() || !lacks.is_empty()).then(|| Self { path: path.to_owned(), lacks, refusal })
    }

    fn words(&self) -> Vec<String> {
        self.refusal.iter().cloned().chain(self.lacks.iter().map(Lack::to_string)).collect()
    }
}

impl fmt::Display for Failing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", self.path, if self.refusal.is_some() { "" } else { "needs " }, self.words().join(", "))
    }
}

/// Holds the build that the runtime makes from the file `config` against the models that `options` select.
///
/// # Errors
/// If the config cannot be read, no model is found, or a path or an option is invalid.
pub fn check(config: impl AsRef<Path>, options: &Options) -> Result<Check, Error> {
    Check::of(config.as_ref(), options, None)
}

/// Reads a config as the runtime does, and warns of each line that is meant otherwise.
pub(crate) fn read_build(path: &Path, listener: Listener) -> Result<AsBuilt, Error> {
    let built = AsBuilt::read(path).map_err(|error| ErrorKind::Config.says(error))?;
    for warning in &built.warnings {
        listener.warn(format_args!("{}:{}: {}", path.display(), warning.line, warning.message));
    }
    Ok(built)
}

impl Check {
    /// As [`check`], for a command that will write its result to `output`.
    pub(crate) fn of(config: &Path, options: &Options, output: Option<&Path>) -> Result<Self, Error> {
        let built = read_build(config, options.listener)?;
        // A config with type lists is for converted models, where there is a runtime to convert them.
        let checks_types = built.config.restricts_types();
        let options = Options { checks_types, types: checks_types && options.runtime.is_some(), ..options.clone() };
        let zoo = ZooNeeds::of(&options, output, Some(config))?;
        let coverage = Coverage::new(&built.config, zoo.run.header.settings.release());
        let unbuilt =
            |path: &str| built.refused_line.map(|_| Failing { path: path.into(), lacks: vec![], refusal: None });
        let failing = |(path, needs)| Failing::of(path, needs, &coverage).or_else(|| unbuilt(path));
        let failing = zoo.models().filter_map(failing).collect();
        Ok(Self { config: config.to_owned(), built, zoo, failing })
    }

    /// Whether every model could be read, and the build serves them all.
    pub fn passed(&self) -> bool {
        self.serves_all_readable() && self.unreadable().next().is_none()
    }

    /// Each model that the build does not serve: its path, and in words what it lacks or why the release refuses it.
    pub fn failing(&self) -> impl Iterator<Item = (&str, Vec<String>)> {
        self.failing.iter().map(|model| (model.path.as_str(), model.words()))
    }

    /// The path and the cause of each model that could not be read.
    pub fn unreadable(&self) -> impl Iterator<Item = (&str, &str)> {
        self.zoo.run.failures()
    }

    /// The entries of the config that no model needs.
    pub fn unneeded(&self) -> Vec<Entry<'_>> {
        let needs: Vec<_> = self.zoo.models().map(|(_, needs)| needs).collect();
        Coverage::new(&self.built.config, self.zoo.run.header.settings.release()).unneeded(&needs)
    }

    /// Where no model could be read, nothing was checked.
    pub(crate) fn serves_all_readable(&self) -> bool {
        self.failing.is_empty() && self.zoo.models().next().is_some()
    }

    /// What is wrong with the file itself, and its cure, if a model fails.
    pub(crate) fn file_faults(&self) -> impl Iterator<Item = String> {
        let faults = [self.built.refusal(&self.config), self.built.cure(&self.config)];
        faults.into_iter().flatten().filter(|_| !self.failing.is_empty())
    }
}

impl Serialize for Check {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'c> {
            #[serde(skip_serializing_if = "Option::is_none")]
            refused_line: Option<usize>,
            models_checked: usize,
            failing: &'c [Failing],
            unneeded: Vec<Entry<'c>>,
            unreadable: Vec<Unreadable>,
        }
        let (refused_line, models_checked) = (self.built.refused_line, self.zoo.models().count());
        let (unneeded, unreadable) = (self.unneeded(), self.zoo.unreadable());
        Json { refused_line, models_checked, failing: &self.failing, unneeded, unreadable }.serialize(serializer)
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        for Failing { path, lacks, refusal } in self.failing.iter().filter(|_| self.built.refused_line.is_none()) {
            lines.push(format!("{path} {}", refusal.as_deref().unwrap_or("lacks")));
            lines.extend(lacks.iter().map(|lack| format!("  {lack}")));
        }
        let mut unneeded = self.unneeded();
        sorting::sort(&mut unneeded);
        lines.extend((!unneeded.is_empty()).then(|| "No model needs".to_owned()));
        lines.extend(unneeded.chunk_by(|a, b| (a.domain, a.opset) == (b.domain, b.opset)).map(|line| {
            let operators: Vec<_> = line.iter().map(|entry| entry.operator).collect();
            format!("  {};{};{}", line[0].domain, line[0].opset, operators.join(","))
        }));
        let (checked, unreadable) = (self.zoo.models().count(), self.unreadable().count());
        let more = if unreadable > 0 { format!("; {unreadable} more cannot be read") } else { String::new() };
        lines.push(format!(
            "The build serves {} of {}{more}.",
            checked - self.failing.len(),
            counted(checked, "model")
        ));
        f.write_str(&printable_lines(&lines))
    }
}
