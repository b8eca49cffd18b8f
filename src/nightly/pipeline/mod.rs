//! Pipeline files: a scan, its history, outputs and gates, described in TOML.
//!
//! The tables below are the file's grammar. An unknown key is an error with its line, since a misspelt gate that
//! checked nothing would be worse than none.

mod gate_tables;
mod group_table;
mod scan_table;
#[cfg(test)]
mod tests;
mod values;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use self::gate_tables::GatesTable;
pub(crate) use self::group_table::Group;
use self::group_table::GroupTable;
use self::scan_table::{ScanTable, ShapesTable};
use self::values::{Fault, FilePath, List, Patterns};
use super::gates::{Baseline, Gate, Rule};
use crate::address;
use crate::scan::Options;
use crate::scan::discover::Search;
use crate::text;

/// How much of a faulty line an error quotes.
const QUOTED_CHARS: usize = 100;

/// A pipeline file that cannot be used.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PipelineError {
    #[error("cannot read {}: {cause}", path.display())]
    Io { path: PathBuf, cause: std::io::Error },
    #[error("{}:{line}: {message}\n{typed}", path.display())]
    Invalid { path: PathBuf, line: usize, message: String, typed: String },
}

/// A checked pipeline. Its paths no longer depend on where the file was.
pub(crate) struct Pipeline {
    pub(crate) options: Options,
    pub(crate) history: Option<HistoryTable<PathBuf>>,
    pub(crate) folder: PathBuf,
    pub(crate) trend: bool,
    /// By name. Each gets a config of its own.
    pub(crate) groups: BTreeMap<String, Group>,
    pub(crate) gates: Vec<Gate>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    sources: Spanned<List<FilePath>>,
    #[serde(default)]
    include: Patterns,
    #[serde(default)]
    exclude: Patterns,
    #[serde(default)]
    archives: bool,
    #[serde(default)]
    scan: ScanTable,
    #[serde(default)]
    shapes: Vec<Spanned<ShapesTable>>,
    history: Option<HistoryTable<FilePath>>,
    outputs: OutputsTable,
    #[serde(default)]
    groups: BTreeMap<Spanned<String>, GroupTable>,
    #[serde(default)]
    gates: GatesTable,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HistoryTable<P> {
    pub(crate) file: P,
    pub(crate) label: Option<String>,
    #[serde(default)]
    pub(crate) replace: bool,
    /// Runs before the newest so many are pruned.
    pub(crate) keep: Option<NonZeroUsize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OutputsTable {
    folder: FilePath,
    #[serde(default)]
    trend: bool,
}

impl Pipeline {
    /// Unless the command is given a baseline, the gates that compare need a history.
    pub(crate) fn read(path: &Path, is_given_baseline: bool) -> Result<Self, PipelineError> {
        let unreadable = |cause| PipelineError::Io { path: path.to_owned(), cause };
        let text = text::read_up_to(path, text::MOST_TOML_BYTES).map_err(unreadable)?;
        Self::parse(&text, path, is_given_baseline)
    }

    /// The run that the gates compare with, if any does.
    pub(crate) fn baseline(&self) -> Option<&Baseline> {
        self.gates.iter().find_map(|gate| match &gate.rule {
            Rule::NoWorseThan { baseline, .. } => Some(baseline),
            Rule::SameSignature => Some(&Baseline::Previous),
            _ => None,
        })
    }

    fn parse(text: &str, path: &Path, is_given_baseline: bool) -> Result<Self, PipelineError> {
        let file = toml::from_str::<File>(text).map_err(|error| Fault(error.span().unwrap_or(0..0), advise(&error)));
        file.and_then(|file| file.resolve(path.parent().unwrap_or(Path::new("")), is_given_baseline)).map_err(
            |Fault(span, message)| {
                let line = 1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
                // A no-break space, pasted from a web page, looks like any other.
                let visible =
                    |c: char| if c.is_whitespace() && c != ' ' { c.escape_default().to_string() } else { c.into() };
                let [typed, message] =
                    [text.lines().nth(line - 1).unwrap_or_default(), &message].map(address::without_secrets);
                let typed = typed.chars().take(QUOTED_CHARS).map(visible).collect();
                PipelineError::Invalid { path: path.to_owned(), line, message, typed }
            },
        )
    }
}

/// The parser's message in the file's own terms, with the cure for a common slip.
fn advise(error: &toml::de::Error) -> String {
    let message = error.message().replace("unknown field", "unknown key").replace("missing field", "missing key");
    if message.contains("escape") || message.contains("unicode") {
        format!("{message}; write a Windows path with forward slashes, or in single quotes")
    } else if message == "invalid type: map, expected a sequence" {
        format!("{message}; a table that may repeat takes double brackets, as in [[gates.covered]]")
    } else {
        message
    }
}

impl File {
    fn resolve(self, base: &Path, is_given_baseline: bool) -> Result<Pipeline, Fault> {
        if self.sources.get_ref().0.is_empty() {
            return Err(Fault(self.sources.span(), "`sources` is empty; name a model or a folder of models".into()));
        }
        let paths = self.sources.into_inner().0.iter().map(|path| path.under(base)).collect();
        let (include, exclude) = (self.include.0, self.exclude.0);
        let search = Search { paths, include, exclude, archives: self.archives, ..Search::default() };
        let (folder, mut groups) = (self.outputs.folder.under(base), BTreeMap::new());
        let mut options = self.scan.resolve(base, search)?;
        options.shapes = self.shapes.into_iter().map(ShapesTable::resolve).collect::<Result<_, _>>()?;
        // A runtime that is named for the apps' sake does not also convert every other model, five times over.
        let saves = options.runtime.as_ref().is_some_and(|runtime| runtime.save_to.is_some());
        options.predicts = self.groups.values().any(GroupTable::converts) && !options.types && !saves;
        let general = options.clone();
        for (name, table) in self.groups {
            let (group, app) = table.resolve(&name, &general, base, &folder)?;
            options.other_builds.extend(app);
            groups.insert(name.into_inner(), group);
        }
        let history = self.history.map(|HistoryTable { file, label, replace, keep }| HistoryTable {
            file: file.under(base),
            label,
            replace,
            keep,
        });
        Ok(Pipeline {
            gates: self.gates.resolve(base, &groups, &mut options, history.is_some() || is_given_baseline)?,
            options,
            history,
            folder,
            trend: self.outputs.trend,
            groups,
        })
    }
}
