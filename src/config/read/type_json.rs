//! The JSON after an operator's name. Type names are checked, because the runtime answers an
//! unknown one by dropping the operator's typed kernels.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::warning::{Notes, WarningId};
use super::wording::{quoted, respelled};
use crate::needs::TypeFilter;
use crate::needs::types::{GLOBAL_TYPE_NAMES, PER_OPERATOR_TYPE_NAMES, TypesByIndex};

const OPERATOR_TYPE_NAMES: &[&[&str]] = &[GLOBAL_TYPE_NAMES, PER_OPERATOR_TYPE_NAMES];
/// The one operator whose types are triples under `custom`.
const TRIPLE_OPERATOR: &str = "OneHot";
const INDEXED_EXAMPLE: &str = r#"{"inputs": {"0": ["float"]}, "outputs": {"0": ["int64_t"]}}"#;
const TRIPLE_EXAMPLE: &str = r#"{"custom": [["int64_t", "float", "int64_t"]]}"#;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    inputs: BTreeMap<u32, Vec<String>>,
    outputs: BTreeMap<u32, Vec<String>>,
    custom: Vec<Triple>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "three type names")]
enum Triple {
    Listed([String; 3]),
    /// Old releases wrote `int64_t_float_int64_t`.
    Joined(String),
}

/// Parses the JSON object that `text` starts with, and returns what follows it.
pub(super) fn parse<'a>(operator: &str, text: &'a str, notes: &mut Notes) -> Result<(TypeFilter, &'a str), String> {
    let takes_triples = operator == TRIPLE_OPERATOR;
    let malformed = |cause: &str| {
        let example = if takes_triples { TRIPLE_EXAMPLE } else { INDEXED_EXAMPLE };
        format!("the types of {operator} are malformed ({cause}); the form is {example}")
    };
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<Written>();
    let written = stream.next().transpose().map_err(|error| malformed(&cause_of(&error)))?.unwrap_or_default();
    let has_indices = !written.inputs.is_empty() || !written.outputs.is_empty();
    let has_wrong_key = if takes_triples { has_indices } else { !written.custom.is_empty() };
    if has_wrong_key {
        return Err(malformed("that key is for other operators"));
    }
    if written.inputs.values().chain(written.outputs.values()).any(Vec::is_empty) {
        return Err(malformed("a list is empty"));
    }
    let filter = TypeFilter {
        inputs: by_index(&written.inputs, notes)?,
        outputs: by_index(&written.outputs, notes)?,
        custom: written.custom.into_iter().map(|each| triple(each, notes)).collect::<Result<_, _>>()?,
    };
    if filter.is_unrestricted() {
        notes.push((
            WarningId::UnusableTypes,
            format!("the runtime takes the empty types of {operator} to allow none, or refuses them"),
        ));
    }
    Ok((filter, &text[stream.byte_offset()..]))
}

/// The one of the `valid` names that `written` spells, in any letter case.
pub(super) fn type_name(written: &str, valid: &[&[&str]], notes: &mut Notes) -> Result<String, String> {
    let valid = valid.concat();
    match valid.iter().find(|name| name.eq_ignore_ascii_case(written)) {
        Some(name) => Ok(respelled(written, Some(name), notes)),
        None => Err(format!("the runtime knows no type {} here; use one of {}", quoted(written), valid.join(", "))),
    }
}

/// The parser's complaint without its position, which counts from the brace, not from the line.
fn cause_of(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    crate::text::printable(cause).to_string()
}

fn by_index(written: &BTreeMap<u32, Vec<String>>, notes: &mut Notes) -> Result<TypesByIndex, String> {
    let mut checked = TypesByIndex::new();
    for (&index, names) in written {
        let names = names.iter().map(|name| type_name(name, OPERATOR_TYPE_NAMES, notes));
        checked.insert(index, names.collect::<Result<BTreeSet<_>, _>>()?);
    }
    Ok(checked)
}

fn triple(written: Triple, notes: &mut Notes) -> Result<[String; 3], String> {
    let names = match written {
        Triple::Listed(names) => names,
        Triple::Joined(joined) => {
            notes.push((
                WarningId::UnusableTypes,
                format!("current runtimes select no kernel for the old joined form {}", quoted(&joined)),
            ));
            split_joined(&joined).try_into().map_err(|_| format!("{} is not three type names", quoted(&joined)))?
        }
    };
    let [indices, values, depth] = names.map(|name| type_name(&name, OPERATOR_TYPE_NAMES, notes));
    Ok([indices?, values?, depth?])
}

fn split_joined(joined: &str) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for word in joined.split('_') {
        match (word, names.last_mut()) {
            ("t", Some(last)) => last.push_str("_t"),
            ("string", _) => names.push("std::string".into()),
            _ => names.push(word.into()),
        }
    }
    names
}
