//! Runs of tokens that know where their brackets close: arguments, braced lists and their items.

use super::lexer::{Kind, Token};

const BRACKETS: [(&str, &str); 3] = [("(", ")"), ("{", "}"), ("[", "]")];

/// A run of tokens, such as a file, an argument or a list.
#[derive(Clone, Copy)]
pub(in crate::audit) struct Expr<'a> {
    pub tokens: &'a [Token<'a>],
    /// For each token, how far on its closing bracket is; 0 if it opens nothing or is never closed.
    reach: &'a [usize],
    /// The index of the first token in its file.
    pub position: usize,
}

impl<'a> Expr<'a> {
    /// Pairs each kind of bracket apart, so that one left open by an `#else` does not unbalance the others.
    pub(super) fn of_file(tokens: &[Token<'a>], arena: &'a bumpalo::Bump) -> Self {
        let reach = arena.alloc_slice_fill_copy(tokens.len(), 0);
        for (opening, closing) in BRACKETS {
            let mut open = Vec::new();
            for (at, token) in tokens.iter().enumerate() {
                if token.text == opening {
                    open.push(at);
                } else if let Some(start) = open.pop_if(|_| token.text == closing) {
                    reach[start] = at - start;
                }
            }
        }
        Self { tokens: arena.alloc_slice_copy(tokens), reach, position: 0 }
    }

    pub fn len(self) -> usize {
        self.tokens.len()
    }

    /// The text of a token; empty beyond either end.
    pub fn text(self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    pub fn is_name(self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token.kind == Kind::Name)
    }

    pub fn line(self) -> u32 {
        self.tokens.first().map_or(0, |token| token.line)
    }

    pub fn slice(self, start: usize, end: usize) -> Self {
        let end = end.min(self.len());
        let start = start.min(end);
        Self { tokens: &self.tokens[start..end], reach: &self.reach[start..end], position: self.position + start }
    }

    /// The index after the token at `at`, or after the whole group if it opens one.
    pub fn after(self, at: usize) -> usize {
        at + 1 + self.reach.get(at).copied().unwrap_or(0)
    }

    /// What is inside the group that `bracket` opens at `at`.
    pub fn group(self, at: usize, bracket: &str) -> Option<Self> {
        let end = self.after(at);
        (self.text(at) == bracket && end > at + 1 && end <= self.len()).then(|| self.slice(at + 1, end - 1))
    }

    /// The indices from `start` on, stepping over groups.
    pub fn top_level(self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), move |&at| Some(self.after(at))).take_while(move |&at| at < self.len())
    }

    /// The parts between top-level commas; a trailing comma adds none.
    pub fn items(self) -> Vec<Self> {
        let mut start = 0;
        let ends = self.top_level(0).filter(|&at| self.text(at) == ",").chain([self.len()]);
        let items = ends.map(|end| self.slice(std::mem::replace(&mut start, end + 1), end));
        items.filter(|item| item.len() > 0).collect()
    }

    /// The items of `{...}` or `Type{...}`.
    pub fn braced_items(self) -> Option<Vec<Self>> {
        let is_type =
            |at| self.is_name(at) || matches!(self.text(at), "::" | "<" | ">" | ",") || self.number(at).is_some();
        let open = (0..self.len()).find(|&at| !is_type(at))?;
        self.group(open, "{").filter(|_| self.after(open) == self.len()).map(Self::items)
    }

    /// The arguments of `function(...)`, in any namespace.
    pub fn arguments_of(self, function: &str) -> Option<Vec<Self>> {
        let call = self.unqualified();
        call.group(1, "(").filter(|_| call.text(0) == function && call.after(1) == call.len()).map(Self::items)
    }

    /// Without the leading `a::b::`.
    pub fn unqualified(self) -> Self {
        let qualifies = |at| self.text(at) == "::" || (self.is_name(at) && self.text(at + 1) == "::");
        self.slice((0..self.len()).take_while(|&at| qualifies(at)).count(), self.len())
    }

    /// The value of a whole-number literal such as `13` or `13u`.
    pub fn number(self, at: usize) -> Option<u32> {
        self.text(at).trim_end_matches(['u', 'U', 'l', 'L']).parse().ok()
    }

    /// The start of the source text, for a message.
    pub fn quoted(self) -> String {
        const MOST_TOKENS: usize = 16;
        let mut text = String::new();
        for at in 0..self.len().min(MOST_TOKENS) {
            let before = at.wrapping_sub(1);
            if self.text(before) == "," || (self.is_name(before) && self.is_name(at)) {
                text.push(' ');
            }
            text.push_str(self.text(at));
        }
        format!("`{text}{}`", if self.len() > MOST_TOKENS { "..." } else { "" })
    }
}
