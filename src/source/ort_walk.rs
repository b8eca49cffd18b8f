//! Reads all of a model in the ORT format but its weights.
//!
//! A flatbuffer has no order to walk in. So this follows the offsets to each initializer, notes where its elements are
//! if they are long, and in the end reads all that lies between those. An offset that leads nowhere gives no hole.

use std::io;
use std::ops::Range;

use super::onnx_walk::LEAST_HOLE_BYTES;
use super::pieces::Pieces;
use crate::sorting;
use crate::wire::message::MAX_DEPTH;

// The places of fields in their tables, as in `proto/ort.fbs`.
const SESSION_MODEL: usize = 1;
const MODEL_GRAPH: usize = 7;
const GRAPH_INITIALIZERS: usize = 0;
const GRAPH_NODES: usize = 2;
const NODE_ATTRIBUTES: usize = 10;
const ATTRIBUTE_GRAPH: usize = 7;
const TENSOR_DATA: usize = 4;

const OFFSET_BYTES: usize = 4;

/// Whether a file that starts with these bytes is in the ORT format.
pub(crate) fn is_ort(start: &[u8]) -> bool {
    start.get(4..8) == Some(b"ORTM")
}

pub(super) fn read(pieces: &mut Pieces) -> io::Result<()> {
    let length = pieces.length();
    let mut walk = Walk { pieces, holes: Vec::new(), steps_left: length / OFFSET_BYTES };
    let session = walk.follow(Some(0))?;
    let model = walk.field(session, SESSION_MODEL)?;
    let graph = walk.field(model, MODEL_GRAPH)?;
    walk.graph(graph, 0)?;

    let (mut holes, mut done) = (walk.holes, 0);
    sorting::sort_by_key(&mut holes, |hole| hole.start);
    for hole in holes.into_iter().chain(std::iter::once(length..length)) {
        pieces.fill(done..hole.start)?;
        done = done.max(hole.end);
    }
    Ok(())
}

/// An offset in the file, or `None` for what is absent or out of bounds.
type Place = Option<usize>;

struct Walk<'w, 's> {
    pieces: &'w mut Pieces<'s>,
    holes: Vec<Range<usize>>,
    /// Offsets may share a target, so without a bound a small file could keep the walk going for ever.
    steps_left: usize,
}

impl Walk<'_, '_> {
    fn graph(&mut self, graph: Place, depth: usize) -> io::Result<()> {
        for node in self.tables(graph, GRAPH_NODES)? {
            for attribute in self.tables(Some(node), NODE_ATTRIBUTES)? {
                let subgraph = self.field(Some(attribute), ATTRIBUTE_GRAPH)?;
                if subgraph.is_some() && depth < MAX_DEPTH {
                    self.graph(subgraph, depth + 1)?;
                }
            }
        }
        for tensor in self.tables(graph, GRAPH_INITIALIZERS)? {
            let data = self.field(Some(tensor), TENSOR_DATA)?;
            let (Some(data), Some(bytes)) = (data, self.number::<4>(data)?) else { continue };
            let hole = data + OFFSET_BYTES..(data + OFFSET_BYTES).saturating_add(bytes);
            if bytes >= LEAST_HOLE_BYTES && hole.end <= self.pieces.length() {
                // Its shape and name follow, and then the next tensor: one read brings them all.
                self.number::<4>(Some(hole.end))?;
                self.holes.push(hole);
            }
        }
        Ok(())
    }

    /// The items of a list of tables, in the order of the file.
    fn tables(&mut self, table: Place, slot: usize) -> io::Result<Vec<usize>> {
        let list = self.field(table, slot)?;
        let (Some(list), Some(count)) = (list, self.number::<4>(list)?) else { return Ok(Vec::new()) };
        let count = count.min(self.steps_left);
        self.steps_left -= count;
        let mut tables = Vec::new();
        for item in 1..=count {
            let Some(table) = self.follow(Some(list + item * OFFSET_BYTES))? else { break };
            tables.push(table);
        }
        tables.sort_unstable();
        Ok(tables)
    }

    /// Where the offset in a field of `table` leads.
    fn field(&mut self, table: Place, slot: usize) -> io::Result<Place> {
        let (Some(table), Some(back)) = (table, self.number::<4>(table)?) else { return Ok(None) };
        // A table's layout starts with its own size and the table's, and then has two bytes for each field.
        let (layout, entry) = (table.checked_add_signed(-((back as u32).cast_signed() as isize)), 4 + 2 * slot);
        let has_entry = self.number::<2>(layout)?.is_some_and(|size| entry + 2 <= size);
        let within = self.number::<2>(layout.filter(|_| has_entry).map(|layout| layout + entry))?;
        self.follow(within.filter(|&within| within != 0).map(|within| table + within))
    }

    fn follow(&mut self, offset: Place) -> io::Result<Place> {
        Ok(offset.zip(self.number::<4>(offset)?).and_then(|(from, distance)| from.checked_add(distance)))
    }

    fn number<const BYTES: usize>(&mut self, at: Place) -> io::Result<Option<usize>> {
        let Some(at) = at.filter(|&at| at.saturating_add(BYTES) <= self.pieces.length()) else { return Ok(None) };
        let mut word = [0; 4];
        self.pieces.read(at, &mut word[..BYTES])?;
        Ok(Some(u32::from_le_bytes(word) as usize))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The generated reader needs the whole file, and keeps the places to itself.
    #[test]
    fn the_places_are_those_of_the_schema() {
        let place = |table: &str, field: &str| {
            let (_, fields) = include_str!("../../proto/ort.fbs").split_once(&format!("table {table} {{"))?;
            fields.split('}').next()?.split(';').position(|entry| entry.trim().starts_with(&format!("{field}:")))
        };
        for (table, field, ours) in [
            ("Session", "model", SESSION_MODEL),
            ("Model", "graph", MODEL_GRAPH),
            ("Graph", "initializers", GRAPH_INITIALIZERS),
            ("Graph", "nodes", GRAPH_NODES),
            ("Node", "attributes", NODE_ATTRIBUTES),
            ("Attribute", "graph", ATTRIBUTE_GRAPH),
            ("Tensor", "data", TENSOR_DATA),
        ] {
            assert_eq!(place(table, field), Some(ours), "{table}.{field}");
        }
    }
}
