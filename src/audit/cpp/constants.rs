//! What a name stands for at a place in a file.
//!
//! Parameters and variables that change are recorded too, without a value: they hide a constant of the same name, so
//! that a list which only a caller knows is reported as unresolved rather than guessed.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::expr::Expr;

/// Words that can stand before a name without declaring it.
const NOT_TYPES: [&str; 10] = ["return", "else", "case", "do", "new", "throw", "using", "namespace", "class", "struct"];
/// Members that change a list or a string.
const MUTATORS: [&str; 8] = ["push_back", "emplace_back", "emplace", "insert", "assign", "append", "erase", "clear"];

#[derive(Default)]
pub(super) struct Constants<'a>(FxHashMap<&'a str, Vec<Definition<'a>>>);

struct Definition<'a> {
    /// The tokens that can see it.
    scope: Range<usize>,
    value: Option<Expr<'a>>,
}

impl<'a> Constants<'a> {
    pub fn of_file(file: Expr<'a>) -> Self {
        let mut constants = Self::default();
        // For each open bracket: where it closes, and where the names declared in it go out of sight.
        let mut open: Vec<(usize, usize)> = Vec::new();
        let mut opens_named_scope = false;
        for at in 0..file.len() {
            while open.pop_if(|(close, _)| *close <= at).is_some() {}
            let (close, scope_end) = open.last().copied().unwrap_or((file.len(), usize::MAX));
            match file.text(at) {
                "namespace" | "class" | "struct" => opens_named_scope = true,
                "{" if std::mem::take(&mut opens_named_scope) => open.push((file.after(at), scope_end)),
                "{" => open.push((file.after(at), file.after(at))),
                "(" => open.push((file.after(at), end_of_body(file, file.after(at)))),
                ";" | ")" => opens_named_scope = false,
                _ if file.is_name(at) => constants.note(file.slice(0, close), at, scope_end),
                _ => {}
            }
        }
        constants
    }

    /// Records the name at `at` if it is being declared or changed. `code` ends with the enclosing bracket.
    fn note(&mut self, code: Expr<'a>, at: usize, scope_end: usize) {
        let (name, before) = (code.text(at), at.wrapping_sub(1));
        let follows_type = matches!(code.text(before), ">" | "*" | "&")
            || (code.is_name(before) && !NOT_TYPES.contains(&code.text(before)));
        let next = if code.text(at + 1) == "[" { code.after(at + 1) } else { at + 1 };
        if follows_type && matches!(code.text(next), "=" | "{" | "(" | "," | ")" | ";" | ":") {
            let value = initializer(code, next);
            self.0.entry(name).or_default().push(Definition { scope: at..scope_end, value });
        } else if !matches!(code.text(before), "." | "->")
            && (code.text(next) == "=" || (code.text(next) == "." && MUTATORS.contains(&code.text(next + 1))))
        {
            let mut definitions = self.0.get_mut(name).into_iter().flatten();
            if let Some(changed) = definitions.rfind(|definition| definition.scope.contains(&at)) {
                changed.value = None;
            }
        }
    }

    /// `None` if nothing of that name is in sight of `position`; `Some(None)` if its value is not known.
    pub fn find(&self, name: &str, position: usize) -> Option<Option<Expr<'a>>> {
        self.0.get(name)?.iter().rfind(|definition| definition.scope.contains(&position)).map(|found| found.value)
    }
}

/// The value that starts at `at`, in `= value;`, `{value};` or `(value);`. A default argument has no semicolon.
fn initializer(code: Expr<'_>, at: usize) -> Option<Expr<'_>> {
    /// Bounds the search for the semicolon, so that a file without any is still read in linear time.
    const MOST_STEPS: usize = 64;
    let end = code.top_level(at).take(MOST_STEPS).find(|&end| code.text(end) == ";")?;
    match code.text(at) {
        "=" => Some(code.slice(at + 1, end)),
        "{" if code.after(at) == end => Some(code.slice(at, end)),
        "(" if code.after(at) == end => code.group(at, "("),
        _ => None,
    }
}

/// Where the body that follows a list of parameters ends; `at` itself if none follows.
fn end_of_body(file: Expr, at: usize) -> usize {
    /// Room for `const`, `noexcept`, a trailing return type or a few member initializers.
    const MOST_STEPS: usize = 32;
    let stop = file.top_level(at).take(MOST_STEPS).find(|&stop| matches!(file.text(stop), "{" | "}" | ";" | ")"));
    stop.map_or(at, |stop| file.after(stop))
}
