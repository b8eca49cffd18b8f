//! Names from models and files are untrusted. These functions keep them text in a spreadsheet and in Markdown.

use std::borrow::Cow;

use crate::text;

/// A CSV cell that no spreadsheet takes for a formula: one that could be gets an apostrophe in front.
pub(super) fn cell(text: &str) -> Cow<'_, str> {
    // Nearly every cell is a number or a plain name, which this spares the slower look at each character.
    let is_plain = text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'));
    if is_plain && text.as_bytes().first().is_none_or(u8::is_ascii_alphanumeric) {
        return text.into();
    }
    let text = text::printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}").into() } else { text }
}

/// Text that GitHub's Markdown shows as it is: no markup, HTML, link, mention or new line.
pub(super) fn markdown(text: &str) -> String {
    let text = text::printable(text);
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '#' | '$' | '@' => true,
            // Inside a word it is no emphasis.
            '_' => !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)),
            // A URL or an emoji.
            ':' => !after.starts_with(' ') && !after.is_empty(),
            // A link without a scheme, or a numbered list.
            '.' | ')' => before.ends_with("www") || before.bytes().all(|byte| byte.is_ascii_digit()),
            // A bullet.
            '-' | '+' => before.trim_start().is_empty(),
            _ => false,
        };
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            _ if is_markup => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cell_starts_a_formula() {
        let cells = ["=1+1", " @SUM(A1)", "-2", "+2", "\t=1", "a=b"].map(cell);
        assert_eq!(cells, ["'=1+1", "' @SUM(A1)", "'-2", "'+2", r"\t=1", "a=b"]);
    }

    #[test]
    fn markdown_keeps_plain_names_and_disarms_the_rest() {
        for (text, expected) in [
            ("vision/mobilenet_v3.onnx: YES", "vision/mobilenet_v3.onnx: YES"),
            ("<img src=x>&", "&lt;img src=x&gt;&amp;"),
            ("[a](https://b) www.c.d @e", r"\[a\](https\://b) www\.c.d \@e"),
            ("_a_ *b* `c` |\n# d", r"\_a\_ \*b\* \`c\` \|\\n\# d"),
            ("- a", r"\- a"),
            ("1. a", r"1\. a"),
        ] {
            assert_eq!(markdown(text), expected);
        }
    }
}
