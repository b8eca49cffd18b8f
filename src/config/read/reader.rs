//! Joins lines into a config, and notices the traps that take more than one line.

use std::collections::{BTreeMap, BTreeSet};

use super::line::{self, Line, Mention};
use super::warning::{Warning, WarningId};
use crate::config::document::{ALL_OPERATORS_DIRECTIVE, Config, GLOBAL_TYPES_DIRECTIVE, Listing};
use crate::needs::TypeFilter;
use crate::sorting;

pub(super) const BYTE_ORDER_MARK: char = '\u{feff}';
/// How many pairs of operator and opset a config may list. One for every kernel of the runtime has a few thousand.
const MOST_ENTRIES: usize = 1_000_000;

#[derive(Default)]
pub(super) struct Reader {
    config: Config,
    warnings: Vec<Warning>,
    line: usize,
    /// As the runtime lists them, and with repeats.
    entries: usize,
    all_operators_line: Option<usize>,
    first_type_list_line: Option<usize>,
    /// The type list that the runtime would apply to each operator: the last one.
    last_type_list: BTreeMap<(String, String), (usize, TypeFilter)>,
    /// The line that first named each opset. The runtime gives all that line's opsets one list.
    opset_origin: BTreeMap<(String, u32), usize>,
    /// By that line: how many opsets share its list, and the operators on the list.
    shared_lists: BTreeMap<usize, (usize, BTreeSet<String>)>,
}

impl Reader {
    pub fn take(&mut self, line: usize, text: &str) -> Result<(), String> {
        self.line = line;
        let mut notes = Vec::new();
        if text.starts_with(BYTE_ORDER_MARK) {
            notes.push((WarningId::Encoding, "a byte order mark makes the runtime lose or refuse this line".into()));
        }
        let parsed = line::parse(text.trim_start_matches(BYTE_ORDER_MARK), &mut notes)?;
        for (id, message) in notes {
            self.warn(self.line, id, message);
        }
        match parsed {
            Line::Blank => {}
            Line::AllOperators => self.all_operators_line = Some(self.line),
            Line::GlobalTypes(types) => self.allow_globally(types),
            Line::Operators { domain, opsets, mentions } => {
                self.watch_shared_opsets(&domain, &opsets, &mentions)?;
                for mention in mentions {
                    self.list(&domain, &opsets, mention);
                }
            }
        }
        match (self.first_type_list_line, &self.config.global_types) {
            (Some(line), Some(_)) => Err(format!(
                "the runtime refuses `{GLOBAL_TYPES_DIRECTIVE}` together with per-operator types \
                 (line {line}); keep one of the two"
            )),
            _ => Ok(()),
        }
    }

    fn warn(&mut self, line: usize, id: WarningId, message: String) {
        self.warnings.push(Warning { line, id, message });
    }

    fn allow_globally(&mut self, types: BTreeSet<String>) {
        if self.config.global_types.is_some() {
            let message = format!("the runtime refuses a second `{GLOBAL_TYPES_DIRECTIVE}` line");
            self.warn(self.line, WarningId::NeedlessDirective, message);
        }
        self.config.global_types.get_or_insert_default().extend(types);
    }

    fn list(&mut self, domain: &str, opsets: &BTreeSet<u32>, mention: Mention) {
        let name = (domain.to_owned(), mention.operator);
        if !mention.types.is_unrestricted() {
            self.first_type_list_line.get_or_insert(self.line);
            self.last_type_list.insert(name.clone(), (self.line, mention.types.clone()));
        }
        self.config.list(name, &Listing { opsets: opsets.clone(), types: mention.types });
    }

    fn watch_shared_opsets(
        &mut self,
        domain: &str,
        opsets: &BTreeSet<u32>,
        mentions: &[Mention],
    ) -> Result<(), String> {
        let mut named_here = BTreeMap::<usize, usize>::new();
        for &opset in opsets {
            let origin = *self.opset_origin.entry((domain.to_owned(), opset)).or_insert(self.line);
            *named_here.entry(origin).or_default() += 1;
        }
        for (origin, named) in named_here {
            let (sharing, list) = self.shared_lists.entry(origin).or_insert((named, BTreeSet::new()));
            self.entries = self.entries.saturating_add(sharing.saturating_mul(mentions.len().max(1)));
            if self.entries > MOST_ENTRIES {
                return Err(format!(
                    "the config lists more than {MOST_ENTRIES} pairs of operator and opset, the limit"
                ));
            }
            let added: Vec<&str> = (mentions.iter())
                .filter(|mention| list.insert(mention.operator.clone()))
                .map(|mention| mention.operator.as_str())
                .collect();
            if named < *sharing && !added.is_empty() {
                let added = added.join(", ");
                self.warn(
                    self.line,
                    WarningId::SharedOpsets,
                    format!("the runtime also lists {added} under every opset of line {origin}"),
                );
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> (Config, Vec<Warning>) {
        for (name, (line, last)) in std::mem::take(&mut self.last_type_list) {
            if self.config.operators.get(&name).is_some_and(|listing| listing.types != last) {
                let operator = name.1;
                self.warn(
                    line,
                    WarningId::ReplacedTypes,
                    format!(
                        "the runtime keeps only this line's types for {operator} in every opset, \
                     though other mentions of it allow more"
                    ),
                );
            }
        }
        match (self.all_operators_line, self.config.operators.is_empty()) {
            (Some(_), true) => self.config.all_operators = true,
            (Some(line), false) => {
                self.warn(
                    line,
                    WarningId::NeedlessDirective,
                    format!("`{ALL_OPERATORS_DIRECTIVE}` has no effect, as operators are listed"),
                );
            }
            (None, true) => {
                self.warn(1, WarningId::NoOperators, "no operator is listed, so a build gets no kernel at all".into())
            }
            (None, false) => {}
        }
        sorting::sort_by_key(&mut self.warnings, |warning| warning.line);
        (self.config, self.warnings)
    }
}
