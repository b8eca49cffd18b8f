//! C++ text as tokens, so that line breaks, comments and the contents of strings cannot mislead a reader.

use logos::{Lexer, Logos, Skip};

#[derive(Logos, Clone, Copy, PartialEq, Eq)]
#[logos(skip r"[ \t\r\f]+")]
pub(in crate::audit) enum Kind {
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*")]
    Name,
    #[regex(r"[0-9]([0-9A-Za-z_.]|'[0-9])*")]
    Number,
    #[regex(r#""([^"\\\n]|\\[^\r]|\\\r\n)*""#)]
    Text,
    /// Punctuation, and the literals that never name an operator.
    #[regex(r"::|->|##|\.\.\.|\|\||&&|[=!<>]=|[!-/:-@\[-^{-~]", priority = 0)]
    #[regex(r"'([^'\\\n]|\\[^\n])+'")]
    #[regex(r#"(u8|[uUL])?R"[^ ()\\\n"]*\("#, raw_string)]
    Other,
    /// The end of a line that is not continued, which ends a directive.
    #[token("\n")]
    #[regex(r"\\\r?\n", logos::skip)]
    #[token("//", line_comment)]
    #[token("/*", block_comment)]
    LineEnd,
}

#[derive(Clone, Copy)]
pub(in crate::audit) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub line: u32,
}

/// Splits `source` into tokens. Characters that C++ has no use for become [`Kind::Other`].
pub(super) fn tokens(source: &str) -> Vec<Token<'_>> {
    let (mut line, mut counted) = (1_u32, 0);
    let bytes = source.as_bytes();
    Kind::lexer(source)
        .spanned()
        .map(|(kind, span)| {
            line = bytes[counted..span.start].iter().fold(line, |line, &b| line.saturating_add(u32::from(b == b'\n')));
            counted = span.start;
            Token { kind: kind.unwrap_or(Kind::Other), text: source.get(span).unwrap_or_default(), line }
        })
        .collect()
}

fn skip_past(lexer: &mut Lexer<Kind>, end: &str) {
    let rest = lexer.remainder();
    lexer.bump(rest.find(end).map_or(rest.len(), |at| at + end.len()));
}

fn raw_string(lexer: &mut Lexer<Kind>) {
    let delimiter = lexer.slice().split_once('"').map_or("", |(_, rest)| rest.trim_end_matches('('));
    skip_past(lexer, &format!("){delimiter}\""));
}

fn block_comment(lexer: &mut Lexer<Kind>) -> Skip {
    skip_past(lexer, "*/");
    Skip
}

/// A backslash at the end of the line carries the comment on.
fn line_comment(lexer: &mut Lexer<Kind>) -> Skip {
    let rest = lexer.remainder();
    let continued = |at: usize| rest[..at].trim_end_matches('\r').ends_with('\\');
    lexer.bump(rest.match_indices('\n').map(|(at, _)| at).find(|&at| !continued(at)).unwrap_or(rest.len()));
    Skip
}
