//! The syntax of one config line. Errors and notes are plain sentences; the caller adds the place.

use std::collections::BTreeSet;

use super::type_json;
use super::warning::{Notes, WarningId};
use super::wording::{quoted, respelled};
use crate::catalog::{Domain, Op};
use crate::config::document::{ALL_OPERATORS_DIRECTIVE, GLOBAL_TYPES_DIRECTIVE};
use crate::needs::names::{is_writable_name, meant_domain, meant_operator};
use crate::needs::types::GLOBAL_TYPE_NAMES;
use crate::needs::{TypeFilter, type_usage};

const DEFAULT_DOMAIN: &str = Domain::Onnx.name();

pub(super) enum Line {
    Blank,
    AllOperators,
    GlobalTypes(BTreeSet<String>),
    Operators { domain: String, opsets: BTreeSet<u32>, mentions: Vec<Mention> },
}

pub(super) struct Mention {
    pub operator: String,
    pub types: TypeFilter,
}

/// Parses one line, adding to `notes` each way in which the runtime would read it otherwise.
pub(super) fn parse(text: &str, notes: &mut Notes) -> Result<Line, String> {
    let (code, has_comment) = text.split_once('#').map_or((text, false), |(code, _)| (code, true));
    let code = code.trim();
    if code.is_empty() {
        return Ok(Line::Blank);
    }
    if has_comment {
        notes.push((
            WarningId::TrailingComment,
            "the runtime takes a trailing comment for part of the last name, which it then loses".into(),
        ));
    }
    let bare = code.trim_end_matches(|c: char| c == ';' || c.is_whitespace());
    if bare.starts_with('!') {
        return directive(bare, code, notes);
    }
    let mut fields = code.splitn(3, ';').map(str::trim);
    let (Some(domain), Some(opsets), Some(operators)) = (fields.next(), fields.next(), fields.next()) else {
        return Err(format!("expected `domain;opset;Op,...`, as in `ai.onnx;17;Add,Conv`, found {}", quoted(code)));
    };
    if operators.ends_with(';') {
        notes.push((WarningId::SpareSeparator, "the runtime refuses a `;` at the end of a line".into()));
    }
    let domain = domain_name(domain, notes)?;
    let opsets = opset_list(opsets, notes)?;
    let mentions = mentions(&domain, operators.trim_end_matches(';'), notes)?;
    if mentions.is_empty() {
        notes.push((
            WarningId::NoOperators,
            "the line names no operator, yet the runtime counts it as a list of operators".into(),
        ));
    }
    Ok(Line::Operators { domain, opsets, mentions })
}

/// `bare` is `code` without the semicolons at its end.
fn directive(bare: &str, code: &str, notes: &mut Notes) -> Result<Line, String> {
    let (name, list) = bare.split_once(';').unwrap_or((bare, ""));
    let is = |directive: &str| name.trim_end().eq_ignore_ascii_case(directive);
    let (line, spelled_right) = if is(ALL_OPERATORS_DIRECTIVE) && list.is_empty() {
        (Line::AllOperators, code == ALL_OPERATORS_DIRECTIVE)
    } else if is(GLOBAL_TYPES_DIRECTIVE) {
        (Line::GlobalTypes(global_types(list, notes)?), name == GLOBAL_TYPES_DIRECTIVE)
    } else {
        return Err(format!(
            "unknown directive {}; there are `{GLOBAL_TYPES_DIRECTIVE};T,...` and `{ALL_OPERATORS_DIRECTIVE}`",
            quoted(bare)
        ));
    };
    if !spelled_right {
        notes.push((
            WarningId::Spelling,
            "the runtime knows a directive only in lower case and with nothing added".into(),
        ));
    }
    Ok(line)
}

fn global_types(list: &str, notes: &mut Notes) -> Result<BTreeSet<String>, String> {
    let names = items(list, "type", notes)?;
    names.into_iter().map(|name| type_json::type_name(name, &[GLOBAL_TYPE_NAMES], notes)).collect()
}

fn opset_list(list: &str, notes: &mut Notes) -> Result<BTreeSet<u32>, String> {
    let number =
        |text: &str| text.parse().map_err(|_| format!("the opset {} is not a whole number such as 17", quoted(text)));
    items(list, "opset", notes)?.into_iter().map(number).collect()
}

/// The items of a comma-separated list that must not be empty.
fn items<'a>(list: &'a str, kind: &str, notes: &mut Notes) -> Result<Vec<&'a str>, String> {
    let (items, gaps): (Vec<_>, Vec<_>) = list.split(',').map(str::trim).partition(|item| !item.is_empty());
    if items.is_empty() {
        return Err(format!("no {kind} is given; name at least one"));
    }
    if !gaps.is_empty() {
        notes.push((WarningId::SpareSeparator, format!("the runtime refuses a spare comma in the {kind} list")));
    }
    Ok(items)
}

fn domain_name(written: &str, notes: &mut Notes) -> Result<String, String> {
    if written.is_empty() {
        notes.push((
            WarningId::Spelling,
            format!("an empty domain selects nothing in the runtime; it is spelled `{DEFAULT_DOMAIN}`"),
        ));
        return Ok(DEFAULT_DOMAIN.into());
    }
    if !is_writable_name(written) {
        return Err(format!("{} is not a domain name such as `{DEFAULT_DOMAIN}`", quoted(written)));
    }
    let known = meant_domain(written).map(Domain::name);
    Ok(respelled(written, known, notes))
}

fn operator_name(domain: &str, written: &str, notes: &mut Notes) -> Result<String, String> {
    if !is_writable_name(written) {
        return Err(format!("{} is not an operator name; separate operators with commas", quoted(written)));
    }
    let Some(domain) = Domain::find(domain.as_bytes()) else { return Ok(written.into()) };
    let known = meant_operator(domain, written).map(Op::name);
    if known.is_none() {
        notes.push((
            WarningId::UnknownOperator,
            format!("{} has no operator {}, so it selects nothing", domain.name(), quoted(written)),
        ));
    }
    Ok(respelled(written, known, notes))
}

/// Parses `Op,Op{json},...`. Spare commas do no harm in the runtime either.
fn mentions(domain: &str, mut rest: &str, notes: &mut Notes) -> Result<Vec<Mention>, String> {
    let mut mentions = Vec::new();
    loop {
        rest = rest.trim_start_matches(|c: char| c == ',' || c.is_whitespace());
        if rest.is_empty() {
            return Ok(mentions);
        }
        let (name, tail) = rest.split_at(rest.find([',', '{']).unwrap_or(rest.len()));
        let operator = operator_name(domain, name.trim(), notes)?;
        let mut types = TypeFilter::default();
        rest = tail;
        if rest.starts_with('{') {
            (types, rest) = type_json::parse(&operator, rest, notes)?;
            if !rest.trim_start().is_empty() && !rest.trim_start().starts_with(',') {
                return Err(format!("expected a comma after the types of {operator}, found {}", quoted(rest)));
            }
            if !type_usage::is_tracked(domain, &operator) {
                notes.push((
                    WarningId::UnusableTypes,
                    format!("the runtime cannot reduce the types of {operator} and keeps them all"),
                ));
                types = TypeFilter::default();
            }
        }
        mentions.push(Mention { operator, types });
    }
}
