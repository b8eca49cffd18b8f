//! Finds the version lists in one C++ file, in the three forms that ONNX Runtime's optimizers write them.

use rustc_hash::FxHashSet;

use super::cpp::{Expr, Source, Value};
use super::versions::spelt_out;

const CALL: &str = "IsSupportedOptypeVersionAndDomain";
const EDGE: &str = "EdgeEndToMatch";
const MAP: &str = "OpVersionsMap";

/// How a list is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// `IsSupportedOptypeVersionAndDomain(node, "Relu", {6, 13}, domain)`
    Call,
    /// `EdgeEndToMatch{0, 0, "Relu", {6, 13}, domain}`
    Edge,
    /// `{"Relu", {6, 13}}` in an `OpVersionsMap`
    Map,
}

pub(super) struct List {
    pub line: u32,
    pub form: Form,
    pub domain: String,
    pub operator: String,
    pub versions: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Lists {
    pub read: Vec<List>,
    /// The line of each list that could not be read, and why.
    pub unresolved: Vec<(u32, String)>,
}

pub(super) fn find<'a>(source: &'a Source<'a>) -> Lists {
    let mut finder =
        Finder { source, lists: Lists::default(), maps: FxHashSet::default(), map_names: FxHashSet::default() };
    let code = source.code;
    let mut statement_has_edges = false;
    for at in 0..code.len() {
        let arguments = || code.group(at + 1, "(").map(Expr::items).filter(|items| !declares_parameters(items));
        match code.text(at) {
            CALL if code.text(at + 1) == "(" => finder.call(at),
            EDGE | "FindPath" => statement_has_edges = true,
            ";" => statement_has_edges = false,
            "(" if code.text(at.wrapping_sub(1)) == EDGE => finder.edge(at, true),
            "{" if code.text(at.wrapping_sub(1)) != ")" => finder.edge(at, statement_has_edges),
            MAP => finder.typed_map(at + 1),
            "RegisterSelector" => finder.map_argument(arguments(), 0),
            "RegisterSelectorAndAction" => finder.map_argument(arguments(), 1),
            _ => {}
        }
    }
    finder.lists
}

/// Whether the brackets hold `const Type& name, ...` and not arguments.
fn declares_parameters(items: &[Expr]) -> bool {
    items.first().is_some_and(|first| {
        let before_name = first.len().wrapping_sub(2);
        let follows_type = first.is_name(before_name) || matches!(first.text(before_name), "&" | "*");
        first.text(0) == "const" || (first.is_name(0) && follows_type && first.is_name(first.len() - 1))
    })
}

struct Finder<'a> {
    source: &'a Source<'a>,
    lists: Lists,
    /// The positions of the maps that have been read, as a constant is met again where it is used.
    maps: FxHashSet<usize>,
    /// The variables and functions whose maps have been read.
    map_names: FxHashSet<&'a str>,
}

impl<'a> Finder<'a> {
    fn values(&self, items: Vec<Expr<'a>>) -> Vec<Value<'a>> {
        items.into_iter().map(|item| self.source.value(item)).collect()
    }

    fn record(&mut self, line: u32, form: Form, list: Result<(&str, &str, Vec<u32>), String>) {
        match list {
            // In a map, an empty list stands for every version.
            Ok((_, _, versions)) if form == Form::Map && versions.is_empty() => {}
            Ok((domain, operator, versions)) => {
                let domain = spelt_out(domain).to_owned();
                self.lists.read.push(List { line, form, domain, operator: operator.to_owned(), versions });
            }
            Err(reason) => self.lists.unresolved.push((line, reason)),
        }
    }

    fn call(&mut self, at: usize) {
        let code = self.source.code;
        let line = code.tokens[at].line;
        let items = code.group(at + 1, "(").map(Expr::items).unwrap_or_default();
        if declares_parameters(&items) {
            return;
        }
        match self.values(items)[..] {
            [_, operator, versions, ref domain @ ..] if domain.len() <= 1 => {
                for (operator, versions) in pair_members(operator, versions).unwrap_or(vec![(operator, versions)]) {
                    self.record(line, Form::Call, read_list(operator, versions, domain.first()));
                }
            }
            _ => self.record(line, Form::Call, Err(format!("cannot tell the arguments of {CALL} apart"))),
        }
    }

    /// Reads the group at `at` if it is an edge. Where no type says so, the items have to look like one.
    fn edge(&mut self, at: usize, expected: bool) {
        let code = self.source.code;
        let Some(inside) = code.group(at, code.text(at)) else { return };
        let [first, _, operator, versions, ref domain @ ..] = self.values(inside.items())[..] else { return };
        // Not edges: a list of edges or a block, whose first item is no index, and a list of versions.
        let is_index = !first.expr.top_level(0).any(|at| matches!(first.expr.text(at), "{" | ";" | EDGE));
        let looks_like_one = || operator.text().is_some() && versions.numbers().is_some();
        let is_version_list = operator.number().is_some();
        if domain.len() <= 1 && is_index && !is_version_list && (expected || looks_like_one()) {
            self.record(code.tokens[at].line, Form::Edge, read_list(operator, versions, domain.first()));
        }
    }

    /// Reads what follows the name of the type: a value, a variable, or a function that returns maps.
    fn typed_map(&mut self, at: usize) {
        let code = self.source.code;
        let name = at + usize::from(code.text(at) == "&");
        let next = name + usize::from(code.is_name(name));
        let start = next + usize::from(code.is_name(name) && code.text(next) == "=");
        if code.text(start) == "{" {
            self.map(self.source.value(code.slice(start, code.after(start))));
        } else if let Some(body) = code.group(next, "(").and_then(|_| code.group(code.after(next), "{")) {
            for at in (0..body.len()).filter(|&at| body.text(at) == "return") {
                let end = body.top_level(at).find(|&end| matches!(body.text(end), ";" | "}")).unwrap_or(body.len());
                self.map(self.source.value(body.slice(at + 1, end)));
            }
        } else {
            return;
        }
        self.map_names.insert(code.text(name));
    }

    fn map_argument(&mut self, arguments: Option<Vec<Expr<'a>>>, index: usize) {
        if let Some(&argument) = arguments.as_ref().and_then(|arguments| arguments.get(index)) {
            self.map(self.source.value(argument));
        }
    }

    fn map(&mut self, map: Value<'a>) {
        let Some(entries) = map.items() else {
            let is_read = map.expr.text(1) == "(" && self.map_names.contains(map.expr.text(0));
            if !is_read {
                self.record(map.expr.line(), Form::Map, Err(not_constant("map", map)));
            }
            return;
        };
        for entry in entries {
            if self.maps.insert(entry.expr.position) {
                self.record(entry.expr.line(), Form::Map, read_map_entry(entry));
            }
        }
    }
}

fn not_constant(role: &str, value: Value) -> String {
    format!("the {role} {} is no constant of this file or its headers", value.expr.quoted())
}

fn read_text<'a>(role: &str, value: Value<'a>) -> Result<&'a str, String> {
    value.text().ok_or_else(|| not_constant(role, value))
}

/// The domain, the operator and its versions.
fn read_list<'a>(
    operator: Value<'a>,
    versions: Value<'a>,
    domain: Option<&Value<'a>>,
) -> Result<(&'a str, &'a str, Vec<u32>), String> {
    let operator = read_text("operator", operator)?;
    let versions = versions.numbers().ok_or_else(|| not_constant(&format!("{operator} version list"), versions))?;
    Ok((domain.map_or(Ok(""), |&domain| read_text("domain", domain))?, operator, versions))
}

/// A key is `"Op"`, `"domain:Op"` or `OpVersionsMapKey("Op", domain)`.
fn read_map_entry(entry: Value<'_>) -> Result<(&str, &str, Vec<u32>), String> {
    let Some(&[key, versions]) = entry.items().as_deref() else { return Err(not_constant("map entry", entry)) };
    let key = key.resolved();
    if let Some([operator, domain @ ..]) = key.expr.arguments_of("OpVersionsMapKey").as_deref() {
        return read_list(key.with(*operator), versions, domain.first().map(|&domain| key.with(domain)).as_ref());
    }
    let (_, key, versions) = read_list(key, versions, None)?;
    let (domain, operator) = key.split_once(':').unwrap_or(("", key));
    Ok((domain, operator, versions))
}

/// The pairs behind the arguments `p.first, p.second` or `table[i].first, table[i].second`.
fn pair_members<'a>(first: Value<'a>, second: Value<'a>) -> Option<Vec<(Value<'a>, Value<'a>)>> {
    let owner = |member: Value<'a>, name: &str| {
        let dot = member.expr.len().checked_sub(2)?;
        (member.expr.text(dot) == "." && member.expr.text(dot + 1) == name).then(|| member.expr.slice(0, dot))
    };
    let pair = owner(first, "first")?;
    owner(second, "second").filter(|other| other.quoted() == pair.quoted())?;
    let pairs = match pair.group(1, "[") {
        Some(_) if pair.after(1) == pair.len() => first.with(pair.slice(0, 1)).items()?,
        _ => vec![first.with(pair)],
    };
    let members = |pair: Value<'a>| match pair.items()?[..] {
        [operator, versions] => Some((operator, versions)),
        _ => None,
    };
    pairs.into_iter().map(members).collect()
}
