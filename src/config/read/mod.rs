//! Reads a config as its author meant it, and says where the runtime would read it otherwise.
//!
//! The runtime's parser drops or distorts several innocent-looking lines without a word, and the
//! loss shows only in the finished build. Each such line gets a [`Warning`] here.

mod as_built;
mod line;
#[cfg(test)]
mod tests;
mod type_json;
mod warning;
mod wording;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

pub(crate) use self::as_built::AsBuilt;
use self::line::{Line, Mention};
pub use self::warning::{Warning, WarningId};
use super::document::{ALL_OPERATORS_DIRECTIVE, Config, GLOBAL_TYPES_DIRECTIVE, INCOMPLETE, Listing};
use crate::needs::TypeFilter;
use crate::sorting;

const BYTE_ORDER_MARK: char = '\u{feff}';
/// How many pairs of operator and opset a config may list. One for every kernel of the runtime has a few thousand.
const MOST_ENTRIES: usize = 1_000_000;

/// A line that has no clear meaning.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
#[non_exhaustive]
pub struct ParseError {
    /// The line, counted from 1.
    pub line: usize,
    /// What is wrong, and what to write instead.
    pub message: String,
}

/// Why a config file could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The file could not be opened or read.
    #[error("cannot read the config {}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system reported.
        cause: io::Error,
    },
    /// The file is not a valid config.
    #[error("{}:{}: {}", path.display(), cause.line, cause.message)]
    #[non_exhaustive]
    Parse {
        /// The file.
        path: PathBuf,
        /// The first faulty line.
        cause: ParseError,
    },
}

impl Config {
    /// Reads a config file in UTF-8 or, with a byte order mark, UTF-16.
    ///
    /// # Errors
    /// If the file cannot be read, or at its first line that has no clear meaning.
    pub fn read(path: impl AsRef<Path>) -> Result<(Self, Vec<Warning>), ReadError> {
        let path = path.as_ref();
        Self::decode(&bytes_of(path)?).map_err(|cause| ReadError::Parse { path: path.into(), cause })
    }

    /// Reads the text of a config.
    ///
    /// # Errors
    /// At the first line that has no clear meaning.
    pub fn parse(text: &str) -> Result<(Self, Vec<Warning>), ParseError> {
        let mut reader = Reader::default();
        // The runtime opens the file with Python's universal newlines.
        for (line, text) in crate::text::numbered_lines(text) {
            reader.line = line;
            reader.take(text).map_err(|message| ParseError { line: reader.line, message })?;
        }
        reader.config.marks = marks(text);
        Ok(reader.finish())
    }

    fn decode(bytes: &[u8]) -> Result<(Self, Vec<Warning>), ParseError> {
        let (config, mut warnings) = Self::parse(&crate::text::decode(bytes))?;
        if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(bytes) {
            let message = if encoding == encoding_rs::UTF_8 {
                "the file starts with a byte order mark, so the runtime loses or refuses this line"
            } else {
                "the file is UTF-16, which the runtime cannot read"
            };
            warnings.insert(0, Warning { line: 1, id: WarningId::Encoding, message: message.into() });
        } else if let Err(error) = str::from_utf8(bytes) {
            let message = "the line is not UTF-8, so the runtime cannot read the file on Linux or macOS".into();
            warnings.insert(0, Warning { line: line_at(bytes, error.valid_up_to()), id: WarningId::Encoding, message });
        }
        Ok((config, warnings))
    }
}

/// Each comment that says the config is incomplete, with the list that follows it.
fn marks(text: &str) -> BTreeSet<Vec<String>> {
    let comment = |(_, line): (usize, &str)| {
        let comment = line.trim_start_matches(BYTE_ORDER_MARK).trim().strip_prefix('#');
        comment.unwrap_or_default().trim().to_owned()
    };
    let mut comments = crate::text::numbered_lines(text).map(comment).peekable();
    let mut marks = BTreeSet::new();
    while let Some(first) = comments.find(|comment| comment.starts_with(INCOMPLETE)) {
        let items = std::iter::from_fn(|| comments.next_if(|comment| comment.starts_with("- ")));
        marks.insert([first].into_iter().chain(items).collect());
    }
    marks
}

fn bytes_of(path: &Path) -> Result<Vec<u8>, ReadError> {
    crate::text::bytes_up_to(path, crate::text::MOST_BYTES).map_err(|cause| ReadError::Io { path: path.into(), cause })
}

fn line_at(bytes: &[u8], offset: usize) -> usize {
    bytes[..offset].split(|&byte| byte == b'\n').count()
}

/// Joins lines into a config, and notices the traps that take more than one line.
#[derive(Default)]
struct Reader {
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
    fn take(&mut self, text: &str) -> Result<(), String> {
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

    fn finish(mut self) -> (Config, Vec<Warning>) {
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
