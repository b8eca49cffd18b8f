//! Text on its way in from users' files, and on its way out to a terminal.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::sorting;

/// The most that a list or a config may have. A config names each model in a comment.
pub(crate) const MOST_BYTES: u64 = 64 << 20;
/// The most that a TOML file or an operator table may have, since parsing one takes many times its size.
pub(crate) const MOST_TOML_BYTES: u64 = 1 << 20;

/// Reads a text file as people save it: UTF-8, or whatever its byte order mark says.
pub(crate) fn read(path: &Path) -> io::Result<String> {
    read_up_to(path, MOST_BYTES)
}

/// As [`read`], under another limit.
pub(crate) fn read_up_to(path: &Path, most: u64) -> io::Result<String> {
    Ok(decode(&bytes_up_to(path, most)?).into_owned())
}

/// The limit keeps a model that is given by mistake from filling the memory.
pub(crate) fn bytes_up_to(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(most + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > most {
        let cause = format!("it has more than {} MB, the limit for such a file; is it the right one?", most >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    Ok(bytes)
}

/// Decodes the bytes of a text file; see [`read`].
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The lines of a file, each with its number. As in Python, CR LF, LF and a lone CR each end one.
pub(crate) fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.split('\r')))
}

/// Turns a name from a model or the file system into text, spelling bytes that are not UTF-8 as `\xNN`.
pub(crate) fn from_bytes(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    bytes.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

/// Escapes the characters with which untrusted text could start a line, move the cursor or reorder what is shown.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let steers = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Each item as one [`printable`] line.
pub(crate) fn printable_lines(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    lines.into_iter().map(|line| printable(line.as_ref()).into_owned() + "\n").collect()
}

/// A count with its noun: `1 model`, `3 models`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Up to three of `known` that `typed` may be a slip for, likeliest first.
pub(crate) fn suggestions<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> Vec<S> {
    const LEAST_LIKENESS: f64 = 0.6;
    /// A comparison takes time and memory as the product of the two lengths.
    const LONGEST_COMPARED: usize = 512;
    let typed = typed.to_lowercase();
    let likeness = |name: &S| strsim::normalized_damerau_levenshtein(&typed, &name.as_ref().to_lowercase());
    let is_short = |name: &S| typed.len().max(name.as_ref().len()) <= LONGEST_COMPARED;
    let scored = known.into_iter().filter(is_short).map(|name| (likeness(&name), name));
    let mut close: Vec<_> = scored.filter(|(score, _)| *score >= LEAST_LIKENESS).collect();
    sorting::sort_by(&mut close, |a, b| b.0.total_cmp(&a.0));
    close.into_iter().take(3).map(|(_, name)| name).collect()
}

/// `3.2 GB`.
pub(crate) fn byte_size(bytes: u64) -> String {
    let units = [("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)];
    let unit = units.into_iter().find(|&(_, scale)| bytes as f64 >= scale);
    unit.map_or_else(|| format!("{bytes} B"), |(name, scale)| format!("{:.1} {name}", bytes as f64 / scale))
}

/// `5,005,544`, for figures that are held against a limit or each other.
pub(crate) fn in_thousands(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", in_thousands(number / 1000), number % 1000),
    }
}

/// `5,005,544 -> 5,010,000 bytes (+4,456)`.
pub(crate) fn byte_change(old: u64, new: u64) -> String {
    let (sign, change) = (if new < old { '-' } else { '+' }, in_thousands(old.abs_diff(new)));
    format!("{} -> {} bytes ({sign}{change})", in_thousands(old), in_thousands(new))
}

/// The sizes in a shape such as `batch,Max(1, n),3`. PyTorch names a size by its formula, so a comma within
/// parentheses is part of a name.
pub(crate) fn split_shape(shape: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    shape.split_terminator(move |c| {
        depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        c == ',' && depth == 0
    })
}

/// The text as one word of a POSIX shell's command.
pub(crate) fn shell_word(text: &str) -> Cow<'_, str> {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./,=:+@".contains(c));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")).into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_order_marks_choose_the_encoding() {
        assert_eq!(decode(b"\xef\xbb\xbfAdd"), "Add");
        assert_eq!(decode(b"\xff\xfeA\0d\0d\0"), "Add");
    }

    #[test]
    fn lines_end_as_on_any_system() {
        assert_eq!(
            Vec::from_iter(numbered_lines("a\r\nb\r\rc\nd\n")),
            [(1, "a"), (2, "b"), (3, ""), (4, "c"), (5, "d")]
        );
    }

    #[test]
    fn bytes_that_are_not_utf8_are_spelt_out() {
        assert_eq!(from_bytes(b"caf\xe9_node"), r"caf\xe9_node");
        assert_eq!(from_bytes("café".as_bytes()), "café");
    }

    #[test]
    fn terminal_controls_are_escaped() {
        assert_eq!(printable("a\nb\x1b[2J\u{202e}é"), r"a\nb\u{1b}[2J\u{202e}é");
    }

    #[test]
    fn a_comma_in_a_formula_does_not_end_a_size() {
        assert_eq!(Vec::from_iter(split_shape("n,Max(1, Min(n, 8)),3")), ["n", "Max(1, Min(n, 8))", "3"]);
        assert_eq!(split_shape("").count(), 0);
    }

    #[test]
    fn only_close_names_are_suggested() {
        assert_eq!(suggestions("bacth", ["height", "batch", "Batch2"]), ["batch", "Batch2"]);
        assert!(suggestions(&"a".repeat(100_000), ["a".repeat(100_001)]).is_empty());
    }
}
