//! A title over headed lists, which is spelt for a terminal or as Markdown.

use std::fmt::Write;

use super::escape;
use crate::text::printable;

/// How many items a section has in Markdown. GitHub refuses a summary of over a megabyte.
const MARKDOWN_ITEMS: usize = 100;

/// All of its text is plain and untrusted.
pub(crate) struct Outline {
    pub(super) title: String,
    pub(super) sections: Vec<(String, Vec<String>)>,
}

impl Outline {
    /// Sections without items are left out.
    pub(super) fn of_filled(title: String, sections: impl IntoIterator<Item = (&'static str, Vec<String>)>) -> Self {
        let filled = sections.into_iter().filter(|(_, items)| !items.is_empty());
        Self { title, sections: filled.map(|(heading, items)| (heading.to_owned(), items)).collect() }
    }

    pub(crate) fn spelt(&self, as_markdown: bool) -> String {
        if as_markdown { self.markdown() } else { self.text() }
    }

    pub(crate) fn text(&self) -> String {
        let mut text = format!("{}\n", printable(&self.title));
        for (heading, items) in &self.sections {
            let _ = writeln!(text, "  {}", printable(heading));
            text.extend(items.iter().map(|item| format!("    {}\n", printable(item))));
        }
        text
    }

    pub(crate) fn markdown(&self) -> String {
        let mut text = format!("## {}\n\n", escape::markdown(&self.title));
        for (heading, items) in &self.sections {
            let _ = write!(text, "### {}\n\n", escape::markdown(heading));
            text.extend(items.iter().take(MARKDOWN_ITEMS).map(|item| format!("- {}\n", escape::markdown(item))));
            if items.len() > MARKDOWN_ITEMS {
                let _ = writeln!(text, "- and {} more", items.len() - MARKDOWN_ITEMS);
            }
            text.push_str(if items.is_empty() { "" } else { "\n" });
        }
        text
    }
}
