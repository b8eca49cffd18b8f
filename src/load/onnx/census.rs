//! Counts operators straight from the encoding. It looks at no name, tensor or type, so it sees no fault in them.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Header;
use crate::ir::{Census, CensusEntry, Name, Opsets};
use crate::load::file::Encoded;
use crate::load::window::Window;
use crate::load::{LoadError, MAX_DEPTH};

/// A copy, since the window moves on.
type Text = SmallVec<[u8; 32]>;

pub(in crate::load) fn census(source: Encoded) -> Result<Census, LoadError> {
    let (Header { opsets, .. }, graph) = Header::read(source.all)?;
    let start = graph.as_ptr().addr() - source.all.as_ptr().addr();
    let mut counter = Counter { window: Window::new(source), counts: FxHashMap::default() };
    counter.graph(start..start + graph.len(), 0)?;
    let entry = |((domain, op_type), nodes): (&(Text, Text), &usize)| CensusEntry {
        domain: Opsets::spelt(domain).text().into_owned(),
        operator: Name(op_type).text().into_owned(),
        opset: opsets.version(domain),
        nodes: *nodes,
        imported: opsets.imported(domain).is_some(),
    };
    let mut census: Census = counter.counts.iter().map(entry).collect();
    census.sort_unstable();
    Ok(census)
}

struct Counter<'f> {
    window: Window<'f>,
    /// By domain and operator. The default domain is empty here, however a node spells it.
    counts: FxHashMap<(Text, Text), usize>,
}

impl Counter<'_> {
    fn graph(&mut self, mut graph: Range<usize>, depth: usize) -> Result<(), LoadError> {
        if depth > MAX_DEPTH {
            return Err(LoadError::TooDeep);
        }
        while let Some(field) = self.window.next_field(&mut graph)? {
            if let (1, node) = field {
                self.node(node, depth)?;
            }
        }
        Ok(())
    }

    fn node(&mut self, mut node: Range<usize>, depth: usize) -> Result<(), LoadError> {
        let (mut domain, mut op_type) = (Text::new(), Text::new());
        while let Some(field) = self.window.next_field(&mut node)? {
            match field {
                (4, name) => op_type = Text::from_slice(self.window.read(name)?),
                (5, attribute) => self.attribute(attribute, depth)?,
                (7, name) => match self.window.read(name)? {
                    name if Opsets::spelt(name) == Opsets::spelt(b"") => domain.clear(),
                    name => domain = Text::from_slice(name),
                },
                _ => {}
            }
        }
        *self.counts.entry((domain, op_type)).or_default() += 1;
        Ok(())
    }

    fn attribute(&mut self, mut attribute: Range<usize>, depth: usize) -> Result<(), LoadError> {
        while let Some(field) = self.window.next_field(&mut attribute)? {
            match field {
                (6 | 11, graph) => self.graph(graph, depth + 1)?,
                // A tensor or a list, so no graph follows.
                (5 | 7..=9, _) => break,
                _ => {}
            }
        }
        Ok(())
    }
}
