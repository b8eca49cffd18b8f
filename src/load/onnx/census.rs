//! Counts operators straight from the encoding. It looks at no name, tensor or type, so it sees no fault in them.

use std::cell::Cell;

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::header::Header;
use crate::catalog::Domain;
use crate::ir::{Census, CensusEntry, Name, Opsets};
use crate::load::{LoadError, MAX_DEPTH};
use crate::source::Encoded;
use crate::wire::Fields;
use crate::wire::Payload::Bytes;
use crate::wire::field::{attribute, graph, node};

pub(in crate::load) fn census(source: Encoded) -> Result<Census, LoadError> {
    let Header { opsets, graph, .. } = Header::read(source)?;
    let mut counts = Counts { names: &Bump::new(), nodes: FxHashMap::default() };
    for piece in graph.into_iter().filter(|piece| !piece.is_empty()) {
        source.each_of(piece, graph::NODE, |node| count_node(node, 0, &mut counts))?;
    }
    let entry = |((domain, op_type), nodes): ((Name, Name), Cell<usize>)| CensusEntry {
        domain: Opsets::spelt(domain.0).text().into_owned(),
        operator: op_type.text().into_owned(),
        opset: opsets.version(domain.0),
        nodes: nodes.get(),
        imported: opsets.imported(domain.0).is_some(),
    };
    let mut census: Census = counts.nodes.into_iter().map(entry).collect();
    census.sort_unstable();
    Ok(census)
}

struct Counts<'a> {
    /// Holds copies of the names, since the window moves on.
    names: &'a Bump,
    /// By domain, the default one being empty, and operator. A `Cell`, because only a shared map can be searched for a
    /// short-lived name.
    nodes: FxHashMap<(Name<'a>, Name<'a>), Cell<usize>>,
}

impl Counts<'_> {
    fn add(&mut self, domain: Name, op_type: Name) {
        if let Some(count) = self.nodes.get(&(domain, op_type)) {
            return count.update(|nodes| nodes + 1);
        }
        let kept = |name: Name| Name(self.names.alloc_slice_copy(name.0));
        self.nodes.insert((kept(domain), kept(op_type)), Cell::new(1));
    }
}

fn count_node(node: &[u8], depth: usize, counts: &mut Counts) -> Result<(), LoadError> {
    let (mut domain, mut op_type) = (&b""[..], &b""[..]);
    for field in Fields::of(node) {
        match field? {
            (node::OP_TYPE, Bytes(name)) => op_type = name,
            (node::ATTRIBUTE, Bytes(attribute)) => count_attribute(attribute, depth, counts)?,
            (node::DOMAIN, Bytes(name)) => domain = if name == Domain::Onnx.name().as_bytes() { b"" } else { name },
            _ => {}
        }
    }
    counts.add(Name(domain), Name(op_type));
    Ok(())
}

#[inline(always)]
fn count_attribute(attribute: &[u8], depth: usize, counts: &mut Counts) -> Result<(), LoadError> {
    for field in Fields::of(attribute) {
        match field? {
            (attribute::GRAPH | attribute::GRAPHS, Bytes(graph)) => count_subgraph(graph, depth + 1, counts)?,
            // A tensor or a list, so no graph follows.
            (attribute::TENSOR | attribute::FLOATS | attribute::INTS | attribute::STRINGS, _) => break,
            _ => {}
        }
    }
    Ok(())
}

#[inline(never)]
fn count_subgraph(graph: &[u8], depth: usize, counts: &mut Counts) -> Result<(), LoadError> {
    if depth > MAX_DEPTH {
        return Err(LoadError::TooDeep);
    }
    for field in Fields::of(graph) {
        if let (graph::NODE, Bytes(node)) = field? {
            count_node(node, depth, counts)?;
        }
    }
    Ok(())
}
