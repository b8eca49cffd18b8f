//! Just enough C++ to read operator names and version lists: tokens, macros and constants, but no types.

mod constants;
mod expr;
mod lexer;
mod macros;

use bumpalo::Bump;

use self::constants::Constants;
pub(super) use self::expr::Expr;
use self::lexer::Kind;
pub(super) use self::macros::includes;

/// How many constants may lead to one another before a value is given up on.
const MOST_HOPS: usize = 8;
/// Calls that hand their one argument through.
const CONVERSIONS: [&str; 4] = ["string", "string_view", "AsSpan", "make_span"];

/// ONNX Runtime's names for the operator domains, from its `constants.h`.
const DOMAINS: [(&str, &str); 9] = [
    ("kOnnxDomain", ""),
    ("kOnnxDomainAlias", "ai.onnx"),
    ("kMLDomain", "ai.onnx.ml"),
    ("kMSDomain", "com.microsoft"),
    ("kMSDmlDomain", "com.microsoft.dml"),
    ("kMSExperimentalDomain", "com.microsoft.experimental"),
    ("kMSNchwcDomain", "com.microsoft.nchwc"),
    ("kMSInternalNHWCDomain", "com.ms.internal.nhwc"),
    ("kPytorchAtenDomain", "org.pytorch.aten"),
];

/// One file, with its macros expanded.
pub(super) struct Source<'a> {
    /// What is compiled, and then the bodies of the macros that the file only defines.
    pub code: Expr<'a>,
    pub compiled: Expr<'a>,
    /// The line of the first macro that was too large to expand.
    pub abandoned_at: Option<u32>,
    /// The length of its text.
    bytes: usize,
    macros: macros::Macros<'a>,
    constants: Constants<'a>,
    headers: Vec<&'a Source<'a>>,
}

/// An expression, and the file in which its names are looked up.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub expr: Expr<'a>,
    source: &'a Source<'a>,
}

impl<'a> Source<'a> {
    /// Reads `text`, which can use the macros and constants of `headers`.
    pub fn read(text: &'a str, headers: Vec<&'a Source<'a>>, arena: &'a Bump) -> Self {
        let inherited = headers.iter().flat_map(|header| header.macros.clone()).collect();
        let bytes = text.len();
        let header_bytes: usize = headers.iter().map(|header| header.bytes).sum();
        let expanded = macros::expand(text, inherited, bytes + header_bytes, arena);
        let code = Expr::of_file(&expanded.tokens, arena);
        let constants = Constants::of_file(code);
        let compiled = code.slice(0, expanded.compiled);
        Self { code, compiled, abandoned_at: expanded.abandoned_at, bytes, macros: expanded.macros, constants, headers }
    }

    pub fn value(&'a self, expr: Expr<'a>) -> Value<'a> {
        Value { expr, source: self }
    }

    fn constant(&'a self, name: &str, position: usize) -> Option<Value<'a>> {
        let at_end_of_header =
            |header: &&'a Source<'a>| Some((*header, header.constants.find(name, header.code.len())?));
        let own = self.constants.find(name, position).map(|value| (self, value));
        let (source, value) = own.or_else(|| self.headers.iter().find_map(at_end_of_header))?;
        Some(source.value(value?))
    }
}

impl<'a> Value<'a> {
    /// Another expression of the same file.
    pub fn with(self, expr: Expr<'a>) -> Self {
        Self { expr, ..self }
    }

    /// What the expression stands for, once constants and conversions are looked through.
    pub fn resolved(self) -> Self {
        std::iter::successors(Some(self), |value| value.hop()).take(MOST_HOPS).last().unwrap_or(self)
    }

    fn hop(self) -> Option<Self> {
        let name = self.expr.unqualified();
        if name.len() == 1 && name.is_name(0) {
            return self.source.constant(name.text(0), name.position);
        }
        match CONVERSIONS.iter().find_map(|function| self.expr.arguments_of(function))?[..] {
            [argument] => Some(self.with(argument)),
            _ => None,
        }
    }

    /// The items of a braced list.
    pub fn items(self) -> Option<Vec<Self>> {
        let list = self.resolved();
        Some(list.expr.braced_items()?.into_iter().map(|item| list.with(item)).collect())
    }

    /// The value of a string, which may be an operator domain under ONNX Runtime's name for it.
    pub fn text(self) -> Option<&'a str> {
        let expr = match self.items().as_deref() {
            Some([only]) => only.resolved().expr,
            _ => self.resolved().expr,
        };
        let [token] = expr.unqualified().tokens else { return None };
        match token.kind {
            Kind::Text => token.text.strip_prefix('"')?.strip_suffix('"'),
            _ => DOMAINS.iter().find(|(name, _)| *name == token.text).map(|(_, domain)| *domain),
        }
    }

    pub fn number(self) -> Option<u32> {
        let expr = self.resolved().expr;
        expr.number(0).filter(|_| expr.len() == 1)
    }

    pub fn numbers(self) -> Option<Vec<u32>> {
        self.items()?.into_iter().map(Self::number).collect()
    }
}
