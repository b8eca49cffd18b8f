//! Operator tables in the form that ONNX Runtime publishes: `|ai.onnx:Conv|Only 2D Conv is supported.|`.

use super::operator_name::OperatorName;
use crate::catalog::{Domain, Op};
use crate::text;

/// The cells of each row, with the number of its line. Right after another row, a row may lack its first `|`.
fn rows(source: &str) -> impl Iterator<Item = (usize, Vec<&str>)> {
    let mut in_table = false;
    text::numbered_lines(source).filter_map(move |(number, line)| {
        let row = line.trim().strip_prefix('|').or((in_table && line.contains('|')).then_some(line));
        in_table = row.is_some();
        Some((number, row?.split('|').map(str::trim).collect()))
    })
}

/// The text with only the line breaks of each `<!-- comment -->`.
fn uncommented(source: &str) -> Result<String, String> {
    let (mut kept, mut rest) = (String::new(), source);
    while let Some((before, opened)) = rest.split_once("<!--") {
        kept.push_str(before);
        let Some((comment, after)) = opened.split_once("-->") else {
            let line = text::numbered_lines(&(kept + "<")).count();
            return Err(format!("line {line}: the comment never ends; close it with `-->`"));
        };
        kept.extend(comment.matches(['\n', '\r']));
        rest = after;
    }
    Ok(kept + rest)
}

/// A cell without its emphasis, and without the address if it is one link.
fn plain(cell: &str) -> &str {
    let cell = cell.trim_matches(['`', '*']);
    let link = cell.strip_prefix('[').and_then(|link| link.strip_suffix(')')?.split_once("]("));
    link.filter(|(_, address)| !address.contains(')')).map_or(cell, |(text, _)| text.trim_matches(['`', '*']))
}

pub(super) fn is_table(source: &str) -> bool {
    rows(source).next().is_some() && !source.contains("[[rule]]")
}

/// The operator of each row, with the parts of its note.
pub(super) fn operators(source: &str) -> Result<Vec<(OperatorName, Vec<String>)>, String> {
    let source = uncommented(source)?;
    let rows: Vec<_> = rows(&source).collect();
    let is_ruler = |index: usize| {
        rows.get(index).is_some_and(|(_, cells)| cells[0].contains('-') && cells[0].trim_matches(['-', ':']).is_empty())
    };
    let mut listed = Vec::new();
    for (index, (line, cells)) in rows.iter().enumerate() {
        let name = plain(cells[0]);
        let is_heading = is_ruler(index + 1) && !name.contains(':');
        if !(name.is_empty() || is_ruler(index) || is_heading) {
            let notes =
                cells.get(1).into_iter().flat_map(|note| note.split("<br/>")).flat_map(|note| note.split("<br>"));
            let notes = notes.map(str::trim).filter(|note| !note.is_empty()).map(str::to_owned).collect();
            listed.push((operator(name).map_err(|cause| format!("line {line}: {cause}"))?, notes));
        }
    }
    if listed.is_empty() {
        return Err("its table lists no operator; add a row such as `|ai.onnx:Conv||`".to_owned());
    }
    Ok(listed)
}

/// Forgives the slips that the published tables have: dots for colons and the reverse, and letter case.
fn operator(text: &str) -> Result<OperatorName, String> {
    let (domain, name) = text.rsplit_once([':', '.']).unwrap_or(("", text));
    let (domain, name) = (domain.trim().replace(':', "."), name.trim());
    // Any domain may be a custom one, so markup or a second operator would otherwise pass for a part of it.
    let is_word = |part: &str| part.chars().all(|symbol| symbol.is_alphanumeric() || matches!(symbol, '.' | '_' | '-'));
    if name.is_empty() || !is_word(name) || !is_word(&domain) {
        return Err(format!("`{text}` is no operator; write one in each row, as `ai.onnx:Conv`"));
    }
    let known = Domain::find(domain.to_lowercase().as_bytes());
    let alike = Op::all().find(|op| op.domain() == known && op.name().eq_ignore_ascii_case(name));
    alike.map_or_else(|| OperatorName::try_from(format!("{domain}:{name}")), |op| Ok(OperatorName::Known(op)))
}
