//! Reads a config as its author meant it, and says where the runtime would read it otherwise.
//!
//! The runtime's parser drops or distorts several innocent-looking lines without a word, and the
//! loss shows only in the finished build. Each such line gets a [`Warning`] here.

mod as_built;
mod line;
mod reader;
#[cfg(test)]
mod tests;
mod type_json;
mod warning;
mod wording;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

pub(crate) use self::as_built::AsBuilt;
use self::reader::{BYTE_ORDER_MARK, Reader};
pub use self::warning::{Warning, WarningId};
use super::document::{Config, INCOMPLETE};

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
            reader.take(line, text).map_err(|message| ParseError { line, message })?;
        }
        let (config, warnings) = reader.finish();
        Ok((Self { marks: marks(text), ..config }, warnings))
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
