//! How errors and notes speak of the text in a config.

use super::warning::{Notes, WarningId};

/// How much of a faulty line an error repeats.
const QUOTED_CHARS: usize = 60;

/// Text from the file, fit to stand in a message.
pub(super) fn quoted(text: &str) -> String {
    let start: String = text.chars().take(QUOTED_CHARS).collect();
    let cut = if start.len() < text.len() { "..." } else { "" };
    format!("`{}{cut}`", crate::text::printable(&start))
}

/// The right spelling of a name, with a note if the file has it in another letter case.
pub(super) fn respelled(written: &str, known: Option<&str>, notes: &mut Notes) -> String {
    let right = known.unwrap_or(written);
    if right != written {
        notes.push((
            WarningId::Spelling,
            format!("`{written}` selects nothing in the runtime; it is spelled `{right}`"),
        ));
    }
    right.into()
}
