//! What a build really gets from a config, which is not always what its author meant. Checks judge this.
//!
//! The runtime's parser takes names exactly as they are spelt, knows no trailing comment, lets an operator's last type
//! list replace the others, and gives the opsets that one line introduces a single list of operators.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::FxHashSet;

use super::{ReadError, Warning, type_json};
use crate::config::document::{ALL_OPERATORS_DIRECTIVE, Config, GLOBAL_TYPES_DIRECTIVE};
use crate::needs::types::GLOBAL_TYPE_NAMES;
use crate::needs::{TypeFilter, type_usage};
use crate::text::shell_word;

/// The build from a config file.
#[derive(Debug)]
pub(crate) struct AsBuilt {
    /// Empty if there is no build.
    pub(crate) config: Config,
    /// The line that the runtime's build cannot use, if there is one.
    pub(crate) refused_line: Option<usize>,
    /// Where the runtime reads the file otherwise than it is meant.
    pub(crate) warnings: Vec<Warning>,
    /// Whether the file as it is meant would give another build.
    is_mendable: bool,
}

impl AsBuilt {
    pub(crate) fn read(path: &Path) -> Result<Self, ReadError> {
        let bytes = super::bytes_of(path)?;
        Self::decode(&bytes).map_err(|cause| ReadError::Parse { path: path.into(), cause })
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, super::ParseError> {
        let (meant, warnings) = Config::decode(bytes)?;
        if warnings.is_empty() {
            return Ok(Self { config: meant, refused_line: None, warnings, is_mendable: false });
        }
        let built = literally(bytes).map(|built| Config { marks: meant.marks.clone(), ..built });
        let is_mendable = built.as_ref() != Ok(&meant);
        Ok(Self {
            refused_line: built.as_ref().err().copied(),
            config: built.unwrap_or_default(),
            warnings,
            is_mendable,
        })
    }

    /// Why there is no build from the file that is called `name`, if there is none.
    pub(crate) fn refusal(&self, name: &Path) -> Option<String> {
        self.refused_line.map(|line| format!("the runtime's build cannot use line {line} of {}", name.display()))
    }

    /// The command that mends the file that is called `name`, if it needs mending.
    pub(crate) fn cure(&self, name: &Path) -> Option<String> {
        let word = |path: &Path| shell_word(&path.to_string_lossy()).into_owned();
        let (from, to) = (word(name), word(&name.with_extension("mended.config")));
        self.is_mendable.then(|| {
            format!("the runtime misreads {from}; build from the result of: zooscan config show {from} -o {to}")
        })
    }
}

/// The error is the number of a line that the build cannot use.
fn literally(bytes: &[u8]) -> Result<Config, usize> {
    let text = str::from_utf8(bytes).map_err(|error| super::line_at(bytes, error.valid_up_to()))?;
    let mut reading = Reading::default();
    for (number, line) in crate::text::numbered_lines(text) {
        reading.take(line.trim()).ok_or(number)?;
    }
    Ok(reading.finish())
}

#[derive(Default)]
struct Reading<'t> {
    lists: Vec<BTreeSet<&'t str>>,
    /// By domain and opset, an index into `lists`.
    list_of: BTreeMap<(&'t str, u32), usize>,
    types: BTreeMap<(&'t str, &'t str), TypeFilter>,
    global_types: Option<BTreeSet<String>>,
    has_all_operators_line: bool,
}

impl<'t> Reading<'t> {
    fn take(&mut self, line: &'t str) -> Option<()> {
        match line.split(';').collect::<Vec<_>>()[..] {
            _ if line.is_empty() || line.starts_with('#') => {}
            [ALL_OPERATORS_DIRECTIVE] => self.has_all_operators_line = true,
            [GLOBAL_TYPES_DIRECTIVE, names, ..] if self.global_types.is_none() => {
                let known = |name: &str| GLOBAL_TYPE_NAMES.contains(&name).then(|| name.to_owned());
                self.global_types = Some(names.split(',').map(str::trim).map(known).collect::<Option<_>>()?);
            }
            [domain, opsets, operators] => {
                let opsets = opsets.split(',').map(|opset| opset.trim().parse().ok()).collect::<Option<Vec<_>>>()?;
                let operators = self.operators(domain.trim(), operators)?;
                self.list(domain.trim(), &opsets, &operators);
            }
            _ => return None,
        }
        (self.global_types.is_none() || self.types.is_empty()).then_some(())
    }

    /// A type list with a fault stops the build's scripts or its compiler, or leaves the operator no kernel.
    fn operators(&mut self, domain: &'t str, mut rest: &'t str) -> Option<Vec<&'t str>> {
        let mut operators = Vec::new();
        while !rest.is_empty() {
            let (name, tail) = rest.split_at(rest.find([',', '{']).unwrap_or(rest.len()));
            operators.push(name.trim());
            rest = tail;
            if rest.starts_with('{') {
                let mut faults = Vec::new();
                let (types, tail) = type_json::parse(name.trim(), rest, &mut faults).ok()?;
                let is_tracked = type_usage::is_tracked(domain, name.trim());
                if is_tracked && !faults.is_empty() {
                    return None;
                }
                self.types.insert((domain, name.trim()), if is_tracked { types } else { TypeFilter::default() });
                rest = tail;
            }
            rest = rest.strip_prefix(',').unwrap_or(rest);
        }
        Some(operators)
    }

    fn list(&mut self, domain: &'t str, opsets: &[u32], operators: &[&'t str]) {
        let fresh = self.lists.len();
        self.lists.push(BTreeSet::new());
        let lists: FxHashSet<_> =
            opsets.iter().map(|&opset| *self.list_of.entry((domain, opset)).or_insert(fresh)).collect();
        lists.into_iter().for_each(|list| self.lists[list].extend(operators));
    }

    fn finish(self) -> Config {
        let all_operators = self.has_all_operators_line && self.lists.is_empty();
        let mut config = Config { global_types: self.global_types, all_operators, ..Config::default() };
        // Models may leave the default domain empty, but there it selects nothing.
        for (&(domain, opset), &list) in self.list_of.iter().filter(|((domain, _), _)| !domain.is_empty()) {
            for &operator in self.lists[list].iter().filter(|operator| !operator.is_empty()) {
                let listing = config.operators.entry((domain.to_owned(), operator.to_owned())).or_default();
                listing.opsets.insert(opset);
                listing.types = self.types.get(&(domain, operator)).cloned().unwrap_or_default();
            }
        }
        config
    }
}
