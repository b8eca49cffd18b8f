//! Counts operators straight from the encoding. It looks at no name, tensor or type, so it sees no fault in them.

use rustc_hash::FxHashMap;

use super::Header;
use crate::ir::{Census, CensusEntry, Name, Opsets};
use crate::load::{LoadError, MAX_DEPTH};
use crate::wire::Fields;
use crate::wire::Payload::Bytes;

type Counts<'a> = FxHashMap<(Name<'a>, Name<'a>), usize>;

pub(in crate::load) fn census(bytes: &[u8]) -> Result<Census, LoadError> {
    let (Header { opsets, .. }, graph) = Header::read(bytes)?;
    let mut counts = Counts::default();
    count_graph(graph, 0, &mut counts)?;
    let entry = |((domain, op_type), nodes): ((Name, Name), usize)| CensusEntry {
        domain: domain.text().into_owned(),
        operator: op_type.text().into_owned(),
        opset: opsets.version(domain.0),
        nodes,
        imported: opsets.imported(domain.0).is_some(),
    };
    let mut census: Census = counts.into_iter().map(entry).collect();
    census.sort_unstable();
    Ok(census)
}

fn count_graph<'a>(graph: &'a [u8], depth: usize, counts: &mut Counts<'a>) -> Result<(), LoadError> {
    if depth > MAX_DEPTH {
        return Err(LoadError::TooDeep);
    }
    for field in Fields::of(graph) {
        let (1, Bytes(node)) = field? else { continue };
        let (mut domain, mut op_type) = (&b""[..], &b""[..]);
        for field in Fields::of(node) {
            match field? {
                (4, Bytes(name)) => op_type = name,
                (5, Bytes(attribute)) => count_attribute(attribute, depth, counts)?,
                (7, Bytes(name)) => domain = name,
                _ => {}
            }
        }
        *counts.entry((Opsets::spelt(domain), Name(op_type))).or_default() += 1;
    }
    Ok(())
}

fn count_attribute<'a>(attribute: &'a [u8], depth: usize, counts: &mut Counts<'a>) -> Result<(), LoadError> {
    for field in Fields::of(attribute) {
        match field? {
            (6 | 11, Bytes(graph)) => count_graph(graph, depth + 1, counts)?,
            // A tensor or a list, so no graph follows.
            (5 | 7..=9, _) => break,
            _ => {}
        }
    }
    Ok(())
}
