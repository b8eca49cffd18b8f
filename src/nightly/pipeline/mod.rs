//! Pipeline files: a scan, its history, outputs and gates, described in TOML.
//!
//! The tables below are the file's grammar. An unknown key is an error with its line, since a misspelt gate that
//! checked nothing would be worse than none.

#[cfg(test)]
mod tests;
mod values;

use std::collections::BTreeMap;
use std::num::{NonZeroU64, NonZeroUsize};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use self::values::{FilePath, List, Named};
use super::gates::{self, Baseline, Gate, Rule};
use crate::ir::Sizes;
use crate::needs::{Level, Platform};
use crate::provider::{self, Rules, View};
use crate::runtime::{self, WorkerCommand};
use crate::scan::Options;
use crate::scan::discover::Search;
use crate::scan::globs::{Globs, PathFilter};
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
#[derive(Debug)]
pub(crate) struct Pipeline {
    pub(crate) options: Options,
    pub(crate) history: Option<HistoryTable<PathBuf>>,
    pub(crate) folder: PathBuf,
    pub(crate) trend: bool,
    /// By name. Each gets a config of its own.
    pub(crate) groups: BTreeMap<String, PathFilter>,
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
    scan: ScanTable,
    history: Option<HistoryTable<FilePath>>,
    outputs: OutputsTable,
    #[serde(default)]
    groups: BTreeMap<Spanned<String>, GroupTable>,
    #[serde(default)]
    gates: GatesTable,
}

/// Globs, kept as typed and compiled.
#[derive(Default, Deserialize)]
#[serde(try_from = "List<String>")]
struct Patterns(Vec<String>, Globs);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ScanTable {
    jobs: Option<NonZeroUsize>,
    providers: List<String>,
    ort_versions: List<values::Releases>,
    rules: Named<Rules>,
    skip_optimize: bool,
    dims: BTreeMap<String, u32>,
    input_shapes: BTreeMap<String, Vec<u32>>,
    level: Named<Level>,
    target_platform: Option<Named<Platform>>,
    type_reduction: bool,
    runtime: Option<FilePath>,
    save_ort: Option<Spanned<FilePath>>,
    runtime_timeout: Option<NonZeroU64>,
}

#[derive(Debug, Deserialize)]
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GroupTable {
    #[serde(default)]
    include: Patterns,
    #[serde(default)]
    exclude: Patterns,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct GatesTable {
    no_unreadable: Option<bool>,
    no_worse_than: Option<Spanned<String>>,
    most_gone_percent: Option<Spanned<u8>>,
    covered: Vec<CoveredTable>,
    least_verdict: Vec<LeastVerdictTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CoveredTable {
    config: FilePath,
    group: Option<Spanned<String>>,
    #[serde(default)]
    models: Patterns,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LeastVerdictTable {
    provider: String,
    verdict: values::LeastVerdict,
    #[serde(default)]
    if_fixed: bool,
    group: Option<Spanned<String>>,
    #[serde(default)]
    models: Patterns,
}

/// What is wrong, and at which bytes of the file.
struct Fault(Range<usize>, String);

impl Pipeline {
    /// `worker` starts a process that converts models, should the file name a runtime.
    pub(crate) fn read(path: &Path, worker: WorkerCommand) -> Result<Self, PipelineError> {
        let unreadable = |cause| PipelineError::Io { path: path.to_owned(), cause };
        let text = text::read_up_to(path, text::MOST_TOML_BYTES).map_err(unreadable)?;
        Self::parse(&text, path, worker)
    }

    /// The run that `no_worse_than` compares with, if there is that gate.
    pub(crate) fn baseline(&self) -> Option<&Baseline> {
        self.gates.iter().find_map(|gate| match &gate.rule {
            Rule::NoWorseThan { baseline, .. } => Some(baseline),
            _ => None,
        })
    }

    fn parse(text: &str, path: &Path, worker: WorkerCommand) -> Result<Self, PipelineError> {
        let file = toml::from_str::<File>(text).map_err(|error| Fault(error.span().unwrap_or(0..0), advise(&error)));
        file.and_then(|file| file.resolve(path.parent().unwrap_or(Path::new("")), worker)).map_err(
            |Fault(span, message)| {
                let line = 1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
                // A no-break space, pasted from a web page, looks like any other.
                let visible =
                    |c: char| if c.is_whitespace() && c != ' ' { c.escape_default().to_string() } else { c.into() };
                let typed =
                    text.lines().nth(line - 1).unwrap_or_default().chars().take(QUOTED_CHARS).map(visible).collect();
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
        format!("{message}; a gate that may repeat takes double brackets, as in [[gates.covered]]")
    } else {
        message
    }
}

impl File {
    fn resolve(self, base: &Path, worker: WorkerCommand) -> Result<Pipeline, Fault> {
        if self.sources.get_ref().0.is_empty() {
            return Err(Fault(self.sources.span(), "`sources` is empty; name a model or a folder of models".into()));
        }
        let paths = self.sources.into_inner().0.iter().map(|path| path.under(base)).collect();
        let search = Search { paths, include: self.include.0, exclude: self.exclude.0, ..Search::default() };
        let groups = resolve_groups(self.groups)?;
        let history = self.history.map(|HistoryTable { file, label, replace, keep }| HistoryTable {
            file: file.under(base),
            label,
            replace,
            keep,
        });
        Ok(Pipeline {
            gates: self.gates.resolve(base, &groups, history.is_some())?,
            options: self.scan.resolve(base, search, worker)?,
            history,
            folder: self.outputs.folder.under(base),
            trend: self.outputs.trend,
            groups,
        })
    }
}

impl ScanTable {
    fn resolve(self, base: &Path, search: Search, worker: WorkerCommand) -> Result<Options, Fault> {
        if let (None, Some(folder)) = (&self.runtime, &self.save_ort) {
            return Err(Fault(folder.span(), "`save_ort` needs `runtime`, which converts the models".into()));
        }
        let runtime = self.runtime.map(|library| runtime::Options {
            library: library.under(base),
            save_to: self.save_ort.map(|folder| folder.get_ref().under(base)),
            time_limit: self
                .runtime_timeout
                .map_or(runtime::DEFAULT_TIME_LIMIT, |limit| Duration::from_secs(limit.get())),
            worker,
        });
        // An id has no extension and no folder.
        let provider = |given: String| match given.contains(['.', '/', '\\']) {
            true => FilePath::new(&given).under(base).to_string_lossy().into_owned(),
            false => given,
        };
        let shape = |(input, sizes): (String, Vec<u32>)| (input, sizes.into_iter().map(i64::from).collect());
        Ok(Options {
            search,
            jobs: self.jobs,
            providers: provider::ProviderChoice {
                providers: self.providers.0.into_iter().map(provider).collect(),
                releases: self.ort_versions.0.into_iter().flat_map(|list| list.0).collect(),
                rules: self.rules.0,
            },
            skip_optimize: self.skip_optimize,
            sizes: Sizes {
                dims: self.dims.into_iter().map(|(name, size)| (name, size.into())).collect(),
                input_shapes: self.input_shapes.into_iter().map(shape).collect(),
            },
            level: self.level.0,
            platform: self.target_platform.map(|platform| platform.0),
            types: self.type_reduction,
            runtime,
            ..Options::default()
        })
    }
}

fn resolve_groups(tables: BTreeMap<Spanned<String>, GroupTable>) -> Result<BTreeMap<String, PathFilter>, Fault> {
    let group = |(name, table): (Spanned<String>, GroupTable)| {
        let fits_a_file_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.' | ' ');
        if name.get_ref().is_empty() || !name.get_ref().chars().all(fits_a_file_name) {
            let advice = "a group's name goes into a file name; use letters, digits, spaces, `-`, `_` and `.`";
            return Err(Fault(name.span(), advice.into()));
        }
        Ok((name.into_inner(), PathFilter { include: table.include.1, exclude: table.exclude.1 }))
    };
    tables.into_iter().map(group).collect()
}

impl GatesTable {
    fn resolve(
        self,
        base: &Path,
        groups: &BTreeMap<String, PathFilter>,
        has_history: bool,
    ) -> Result<Vec<Gate>, Fault> {
        let mut gates = Vec::new();
        if self.no_unreadable != Some(false) {
            gates.push(Gate::new(Rule::NoUnreadable));
        }
        if let Some(share) = self.most_gone_percent.as_ref()
            && (self.no_worse_than.is_none() || *share.get_ref() > 100)
        {
            return Err(Fault(share.span(), "`most_gone_percent` is from 0 to 100, and needs `no_worse_than`".into()));
        }
        if let Some(run) = self.no_worse_than {
            if !has_history {
                return Err(Fault(run.span(), "`no_worse_than` needs a [history] table to find that run in".into()));
            }
            let baseline = Some(run.into_inner()).filter(|label| label != "previous");
            gates.push(Gate::new(Rule::NoWorseThan {
                baseline: baseline.map_or(Baseline::Previous, Baseline::Labelled),
                most_gone_percent: self.most_gone_percent.map_or(gates::MOST_GONE_PERCENT, Spanned::into_inner),
            }));
        }
        for CoveredTable { config, group, models } in self.covered {
            let rule = Rule::Covered { path: config.under(base), name: config.as_typed() };
            gates.push(scoped(rule, group, models, groups)?);
        }
        for LeastVerdictTable { provider, verdict, if_fixed, group, models } in self.least_verdict {
            let view = if if_fixed { View::IfFixed } else { View::AsIs };
            let rule = Rule::LeastVerdict { provider, least: verdict.0, view };
            gates.push(scoped(rule, group, models, groups)?);
        }
        Ok(gates)
    }
}

/// A gate on a group, on the models that match globs, or else on all.
fn scoped(
    rule: Rule,
    group: Option<Spanned<String>>,
    Patterns(typed, include): Patterns,
    groups: &BTreeMap<String, PathFilter>,
) -> Result<Gate, Fault> {
    let Some(group) = group else {
        let scope = (!typed.is_empty()).then(|| (typed.join(", "), PathFilter { include, exclude: Globs::default() }));
        return Ok(Gate { rule, scope });
    };
    let name = group.get_ref();
    match groups.get(name) {
        _ if !typed.is_empty() => Err(Fault(group.span(), "a gate takes `group` or `models`, not both".into())),
        Some(selection) => Ok(Gate { rule, scope: Some((format!("group {name}"), selection.clone())) }),
        None => Err(Fault(group.span(), format!("there is no group `{name}`; define it as [groups.{name}]"))),
    }
}

impl TryFrom<List<String>> for Patterns {
    type Error = crate::scan::globs::GlobError;

    fn try_from(List(typed): List<String>) -> Result<Self, Self::Error> {
        Globs::new(&typed).map(|globs| Self(typed, globs))
    }
}
