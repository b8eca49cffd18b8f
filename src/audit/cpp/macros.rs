//! As much of the preprocessor as the audit needs: macros are expanded, and every branch but `#if 0` is kept, since
//! some build compiles it.

use std::rc::Rc;

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{self, Kind, Token};

/// Macros within macros. ONNX Runtime nests two or three.
const MOST_NESTING: usize = 32;
/// Bytes of text that the macros of one file may handle, so that an exponential one ends: in all, and for each byte of
/// the file and its headers.
const MOST_EXPANDED_BYTES: usize = 4 << 20;
const MOST_GROWTH: usize = 256;

pub(super) type Macros<'a> = FxHashMap<&'a str, Rc<Macro<'a>>>;

pub(super) struct Macro<'a> {
    /// How many parameters it has; `None` for a macro that is used without brackets.
    arity: Option<usize>,
    /// The position of each parameter.
    parameters: FxHashMap<&'a str, usize>,
    body: Vec<Token<'a>>,
}

pub(super) struct Expanded<'a> {
    pub tokens: Vec<Token<'a>>,
    /// How many of them come before the bodies of unused macros.
    pub compiled: usize,
    pub macros: Macros<'a>,
    /// The line of the first macro that was too large to expand.
    pub abandoned_at: Option<u32>,
}

/// The files that `source` names in `#include "..."`.
pub(in crate::audit) fn includes(source: &str) -> impl Iterator<Item = &str> {
    source.lines().filter_map(|line| {
        let quoted = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
        quoted.trim_start().strip_prefix('"')?.split('"').next()
    })
}

/// Expands `source`, which starts out knowing `macros`. What a macro expands to is on the line of its use.
///
/// The body of a macro that the file defines and never uses is appended, so that a list in it is still seen.
/// `bytes` is the length of `source` and of the headers that `macros` come from.
pub(super) fn expand<'a>(source: &'a str, macros: Macros<'a>, bytes: usize, arena: &'a Bump) -> Expanded<'a> {
    let mut expander = Expander::new(macros, bytes.saturating_mul(MOST_GROWTH).min(MOST_EXPANDED_BYTES), arena);
    let (mut tokens, mut pending, mut defined) = (Vec::new(), Vec::new(), Vec::new());
    let mut disabled = Disabled::default();
    for line in lexer::tokens(source).split(|token| token.kind == Kind::LineEnd) {
        let [Token { text: "#", .. }, directive @ ..] = line else {
            pending.extend_from_slice(if disabled.is_on() { &[] } else { line });
            continue;
        };
        disabled.follow(directive);
        if let [Token { text: verb @ ("define" | "undef"), .. }, name, rest @ ..] = directive
            && !disabled.is_on()
        {
            expander.expand(&std::mem::take(&mut pending), &mut tokens);
            expander.macros.remove(name.text);
            if *verb == "define" {
                let definition = Rc::new(Macro::parse(name, rest));
                defined.push(Rc::clone(&definition));
                expander.macros.insert(name.text, definition);
            }
        }
    }
    expander.expand(&pending, &mut tokens);
    let compiled = tokens.len();
    for unused in defined.iter().filter(|definition| !expander.used.contains(&Rc::as_ptr(definition))) {
        tokens.extend(&unused.body);
        tokens.push(Token { kind: Kind::Other, text: ";", line: 0 });
    }
    Expanded { tokens, compiled, macros: expander.macros, abandoned_at: expander.abandoned_at }
}

/// How many conditionals are open inside an `#if 0`, itself included.
#[derive(Default)]
struct Disabled(usize);

impl Disabled {
    fn is_on(&self) -> bool {
        self.0 > 0
    }

    fn follow(&mut self, directive: &[Token]) {
        match (directive.first().map(|token| token.text), self.0) {
            (Some("if"), 0) if matches!(directive, [_, Token { text: "0", .. }]) => self.0 = 1,
            (Some("if" | "ifdef" | "ifndef"), 1..) => self.0 += 1,
            (Some("else" | "elif"), 1) | (Some("endif"), 1..) => self.0 -= 1,
            _ => {}
        }
    }
}

impl<'a> Macro<'a> {
    fn parse(name: &Token<'a>, rest: &[Token<'a>]) -> Self {
        // Only a bracket that touches the name opens parameters.
        let touches =
            |token: &Token| token.text == "(" && token.text.as_ptr() == name.text.as_bytes().as_ptr_range().end;
        match rest.iter().position(|token| token.text == ")") {
            Some(close) if touches(&rest[0]) => {
                let names = rest[1..close].iter().map(|token| token.text).filter(|&text| text != ",");
                let names = names.map(|name| if name == "..." { "__VA_ARGS__" } else { name });
                let (arity, parameters) = (Some(names.clone().count()), names.zip(0..).collect());
                Self { arity, parameters, body: rest[close + 1..].to_vec() }
            }
            _ => Self { arity: None, parameters: FxHashMap::default(), body: rest.to_vec() },
        }
    }

    /// The arguments at the start of `rest`, and how many tokens they take with their brackets.
    fn arguments<'t>(&self, rest: &'t [Token<'a>]) -> Option<(Vec<&'t [Token<'a>]>, usize)> {
        let Some(arity) = self.arity else { return Some((Vec::new(), 0)) };
        rest.first().filter(|token| token.text == "(")?;
        let (mut arguments, mut start, mut depth) = (Vec::new(), 1, 0_usize);
        for (at, token) in rest.iter().enumerate() {
            // The last parameter takes whatever remains, which is what `...` needs.
            let separates = token.text == "," && depth == 1 && arguments.len() + 1 < arity;
            depth = depth + usize::from(token.text == "(") - usize::from(token.text == ")");
            if separates || depth == 0 {
                arguments.push(&rest[start..at]);
                start = at + 1;
            }
            if depth == 0 {
                break;
            }
        }
        Some((arguments, if depth == 0 { start } else { rest.len() }))
    }
}

struct Expander<'a> {
    macros: Macros<'a>,
    arena: &'a Bump,
    /// The macros being expanded, which do not expand again inside themselves.
    active: Vec<&'a str>,
    nesting: usize,
    used: FxHashSet<*const Macro<'a>>,
    /// Bytes handled so far, and how many may be.
    spent: usize,
    budget: usize,
    abandoned_at: Option<u32>,
}

impl<'a> Expander<'a> {
    fn new(macros: Macros<'a>, budget: usize, arena: &'a Bump) -> Self {
        let used = FxHashSet::default();
        Self { macros, arena, active: Vec::new(), nesting: 0, used, spent: 0, budget, abandoned_at: None }
    }

    fn expand(&mut self, mut rest: &[Token<'a>], out: &mut Vec<Token<'a>>) {
        self.nesting += 1;
        while let [token, after @ ..] = rest {
            let taken = self.expand_use(token, after, out);
            if taken.is_none() {
                out.push(*token);
            }
            rest = &after[taken.unwrap_or(0)..];
        }
        self.nesting -= 1;
    }

    /// Expands `name` if it is a macro, and says how many tokens of `after` that took.
    fn expand_use(&mut self, name: &Token<'a>, after: &[Token<'a>], out: &mut Vec<Token<'a>>) -> Option<usize> {
        let definition = Rc::clone(self.macros.get(name.text).filter(|_| !self.active.contains(&name.text))?);
        if self.nesting > MOST_NESTING || self.spent > self.budget {
            self.abandoned_at.get_or_insert(name.line);
            return None;
        }
        let (arguments, taken) = definition.arguments(after)?;
        self.spent += taken + definition.body.len();
        self.used.insert(Rc::as_ptr(&definition));
        let replaced = self.substitute(&definition, &arguments, name.line);
        self.active.push(name.text);
        self.expand(&replaced, out);
        self.active.pop();
        Some(taken)
    }

    fn substitute(&mut self, definition: &Macro<'a>, arguments: &[&[Token<'a>]], line: u32) -> Vec<Token<'a>> {
        let mut out: Vec<Token> = Vec::new();
        for (at, token) in definition.body.iter().enumerate().filter(|(_, token)| !matches!(token.text, "#" | "##")) {
            if self.spent > self.budget {
                self.abandoned_at.get_or_insert(line);
                break;
            }
            let neighbour = |at: usize| definition.body.get(at).map(|token| token.text);
            let (before, after) = (neighbour(at.wrapping_sub(1)), neighbour(at + 1));
            let mut piece = Vec::new();
            match definition.parameters.get(token.text).map(|&index| arguments.get(index).copied().unwrap_or_default())
            {
                None => piece.push(Token { line, ..*token }),
                Some(argument) if before == Some("#") => {
                    let text: String = argument.iter().map(|token| token.text).collect();
                    piece.push(Token { kind: Kind::Text, text: self.arena.alloc_str(&format!("\"{text}\"")), line });
                }
                Some(argument) if before == Some("##") || after == Some("##") => piece.extend(argument),
                Some(argument) => self.expand(argument, &mut piece),
            }
            if let (Some("##"), Some(right)) = (before, piece.first_mut())
                && let Some(left) = out.pop_if(|left| left.kind != Kind::Other)
            {
                *right = Token { text: self.arena.alloc_str(&[left.text, right.text].concat()), ..left };
            }
            self.spent += piece.iter().map(|token| token.text.len()).sum::<usize>();
            out.append(&mut piece);
        }
        out
    }
}
