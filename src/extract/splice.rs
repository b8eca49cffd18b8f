//! Makes a part's model out of the source's own bytes.
//!
//! Decoding and encoding again would drop the fields that zooscan does not know, and would read the weights. Instead,
//! messages are copied whole, and only the few that must change are taken apart: a tensor whose side file moves, a
//! node with an output that is now an input, a declaration of other sizes, and whatever holds them.

use std::path::Path;

use prost::Message as _;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::error::Fault;
use super::field::{MAX_MESSAGE_DEPTH, Message, graph, model, node, value_info};
use super::names::listed;
use super::original::{Original, callee};
use super::part::{Part, distinct};
use super::rope::Rope;
use super::side_file::SideFile;
use super::stale::Stale;
use super::types;
use super::walk::{Field, fields, merged_fields, occurrences, repeated, single};
use crate::ir::{Model, Name, NodeId, Role, ValueId};
use crate::load::LoadError;
use crate::wire::onnx::TypeProto;

/// Before this IR version, every initializer has to be an input too.
const PLAIN_INITIALIZERS_SINCE: i64 = 4;

/// A part, ready to be written.
pub(super) struct Draft<'a> {
    pub model: Rope<'a>,
    pub side_file: SideFile,
}

pub(super) struct Splicer<'s, 'a> {
    model: &'s Model<'a>,
    original: &'s Original<'a>,
    stale: Option<&'s Stale<'a>>,
    side_file: SideFile,
    /// The local functions that the copied nodes call, as a list and as the set of their addresses.
    functions: Vec<&'a [u8]>,
    called: FxHashSet<*const u8>,
}

impl<'s, 'a> Splicer<'s, 'a> {
    pub fn new(
        model: &'s Model<'a>,
        original: &'s Original<'a>,
        stale: Option<&'s Stale<'a>>,
        source: &Path,
        out: &Path,
    ) -> Self {
        let side_file = SideFile::new(source, out);
        Self { model, original, stale, side_file, functions: Vec::new(), called: FxHashSet::default() }
    }

    pub fn splice(mut self, part: &Part) -> Result<Draft<'a>, Fault> {
        let mut rope = Rope::default();
        self.original.model_fields.iter().for_each(|&field| rope.push(field));
        rope.push_field(model::GRAPH, self.graph(part)?);
        let mut functions = Vec::new();
        while let Some(function) = self.functions.pop() {
            functions.push((function.as_ptr(), self.copy(Message::Function, function)?));
        }
        functions.sort_unstable_by_key(|&(place_in_file, _)| place_in_file);
        functions.into_iter().for_each(|(_, function)| rope.push_field(model::FUNCTION, function));
        Ok(Draft { model: rope, side_file: self.side_file })
    }

    fn graph(&mut self, part: &Part) -> Result<Rope<'a>, Fault> {
        let (model, original) = (self.model, self.original);
        let mut nodes: Vec<_> = part.nodes.iter().copied().collect();
        nodes.sort_unstable_by_key(|node| original.nodes[node.index()].0);
        let computed = nodes.iter().flat_map(|&node| model[node].results());
        let mut stored: Vec<_> = part.stored.iter().copied().collect();
        stored.sort_unstable();
        let values = distinct(part.inputs.iter().copied().chain(stored).chain(computed));
        let annotations = || values.iter().flat_map(|&value| &original.value(value).annotations);
        let parameters = annotations().flat_map(|(_, parameters)| parameters);
        let is_stored = |&value: &ValueId| original.value(value).initializer.is_some();
        let stored = distinct(values.iter().chain(parameters).copied().filter(is_stored));

        let mut rope = Rope::default();
        let inputs: FxHashSet<_> = part.inputs.iter().copied().collect();
        for node in nodes {
            rope.push_field(graph::NODE, self.node(node, &inputs)?);
        }
        original.graph_fields.iter().for_each(|&field| rope.push(field));
        for field in stored.iter().filter_map(|&value| original.value(value).initializer) {
            self.copy_field(Message::Graph, field, &mut rope)?;
        }
        rope.append(self.declarations(part, &stored, &values)?);
        annotations().for_each(|(field, _)| rope.push(field.whole));
        Ok(rope)
    }

    /// The inputs, the outputs, and what the source declares about the other `values`.
    fn declarations(&self, part: &Part, stored: &[ValueId], values: &[ValueId]) -> Result<Rope<'a>, Fault> {
        let model = self.model;
        let is_input = |value: &&ValueId| {
            model.ir_version < PLAIN_INITIALIZERS_SINCE || model[**value].role == Role::DefaultedInput
        };
        let inputs = distinct(part.inputs.iter().chain(stored.iter().filter(is_input)).copied());
        let (mut rope, mut untyped) = (Rope::default(), Vec::new());
        for (number, boundary) in [(graph::INPUT, &inputs), (graph::OUTPUT, &part.outputs)] {
            for &value in boundary {
                match self.boundary(value) {
                    Some(info) => rope.push_field(number, info),
                    None => untyped.push(value),
                }
            }
        }
        if !untyped.is_empty() {
            return Err(Fault::UnknownTypes(listed(model, distinct(untyped.into_iter()))));
        }
        let boundary: FxHashSet<_> = inputs.iter().chain(&part.outputs).collect();
        let inner = values.iter().filter(|value| !boundary.contains(value));
        for info in inner.filter_map(|&value| self.original.value(value).info?.bytes()) {
            rope.push_field(graph::VALUE_INFO, self.refreshed(info).unwrap_or_else(|| info.into()));
        }
        Ok(rope)
    }

    /// The `ValueInfoProto` of an input or output; `None` if its type is unknown.
    fn boundary(&self, value: ValueId) -> Option<Rope<'a>> {
        let (ty, original) = (self.model[value].ty, self.original.value(value));
        let info = original.info.and_then(Field::bytes).unwrap_or_default();
        let encoded = types::encode(self.model, ty);
        // The source's own declaration may say more: denotations, or an opaque type.
        let was_boundary = original.info.is_some_and(|field| field.number != graph::VALUE_INFO);
        let is_typed = repeated(info, value_info::TYPE).any(|piece| !piece.is_empty());
        if original.declared == Some(ty) && is_typed && (encoded.is_some() || was_boundary) {
            return Some(info.into());
        }
        Some(declaration(self.model[value].name.0, &encoded?, info))
    }

    /// A `ValueInfoProto` that holds at the given sizes; `None` if `info` does.
    fn refreshed(&self, info: &'a [u8]) -> Option<Rope<'a>> {
        let (stale, value) = (self.stale?, self.original.declarations.get(&info.as_ptr()).copied());
        let ty = stale.type_instead(self.model, value, &occurrences(&[info], value_info::TYPE))?;
        Some(declaration(single(info, value_info::NAME), &ty, info))
    }

    /// A node, with a new name for each output that the part takes as an input instead.
    fn node(&mut self, node: NodeId, inputs: &FxHashSet<ValueId>) -> Result<Rope<'a>, Fault> {
        let (model, encoded) = (self.model, self.original.nodes[node.index()].1);
        if !model[node].results().any(|result| inputs.contains(&result)) {
            return self.copy(Message::Node, encoded);
        }
        self.note_call(encoded);
        let (mut rope, mut outputs) = (Rope::default(), model[node].outputs.iter());
        for field in fields(encoded) {
            let field = field?;
            let output = if field.number == node::OUTPUT { outputs.next().copied().flatten() } else { None };
            match output.filter(|output| inputs.contains(output)) {
                Some(replaced) => rope.push_field(node::OUTPUT, self.unused_name(model[replaced].name)),
                None => self.copy_field(Message::Node, field, &mut rope)?,
            }
        }
        Ok(rope)
    }

    fn unused_name(&self, name: Name) -> Vec<u8> {
        let mut candidates = (1_usize..).map(|attempt| [name.0, format!("_unused{attempt}").as_bytes()].concat());
        candidates.find(|candidate| !self.original.names.contains(&Name(candidate))).unwrap_or_default()
    }

    fn note_call(&mut self, node: &'a [u8]) {
        if !self.original.functions.is_empty()
            && let Some(&function) = self.original.functions.get(&callee(node))
            && self.called.insert(function.as_ptr())
        {
            self.functions.push(function);
        }
    }

    fn copy(&mut self, kind: Message, encoded: &'a [u8]) -> Result<Rope<'a>, Fault> {
        Ok(self.rewrite(kind, &[encoded], 0)?.unwrap_or_else(|| encoded.into()))
    }

    /// Notes the calls in a message, moves its external tensors and refreshes its declarations. `None` if its pieces
    /// can be copied as they are.
    fn rewrite(&mut self, kind: Message, pieces: &[&'a [u8]], depth: usize) -> Result<Option<Rope<'a>>, Fault> {
        match (kind, pieces) {
            _ if depth > MAX_MESSAGE_DEPTH => return Err(LoadError::TooDeep.into()),
            (Message::Tensor, _) => return self.side_file.adopt(pieces),
            (Message::ValueInfo, [info]) => return Ok(self.refreshed(info)),
            (Message::Node, [node]) => self.note_call(node),
            _ => {}
        }
        // The children that change, each with the place of its first field; and the merged fields met so far.
        let (mut changed, mut merged) = (Vec::new(), SmallVec::<[u32; 4]>::new());
        for (place, field) in merged_fields(pieces).enumerate() {
            let field = field?;
            let Some((child, contents)) = kind.child(field.number).zip(field.bytes()) else { continue };
            let rewritten = if !kind.merges(field.number) {
                self.rewrite(child, &[contents], depth + 1)?
            } else if merged.contains(&field.number) {
                continue;
            } else {
                merged.push(field.number);
                self.rewrite(child, &occurrences(pieces, field.number), depth + 1)?
            };
            changed.extend(rewritten.map(|rope| (place, rope)));
        }
        Ok((!changed.is_empty()).then(|| with_children(kind, pieces, changed)))
    }

    /// Copies a field that may repeat, and so holds a whole message if any.
    fn copy_field(&mut self, parent: Message, field: Field<'a>, to: &mut Rope<'a>) -> Result<(), Fault> {
        match parent.child(field.number).zip(field.bytes()) {
            Some((kind, encoded)) => to.push_field(field.number, self.copy(kind, encoded)?),
            None => to.push(field.whole),
        }
        Ok(())
    }
}

/// A message with new children in some places. One that was in pieces replaces them all.
fn with_children<'a>(kind: Message, pieces: &[&'a [u8]], children: Vec<(usize, Rope<'a>)>) -> Rope<'a> {
    let (mut rope, mut children, mut replaced) = (Rope::default(), children.into_iter().peekable(), Vec::new());
    for (place, field) in merged_fields(pieces).flatten().enumerate() {
        if let Some((_, child)) = children.next_if(|child| child.0 == place) {
            rope.push_field(field.number, child);
            replaced.extend(kind.merges(field.number).then_some(field.number));
        } else if !replaced.contains(&field.number) {
            rope.push(field.whole);
        }
    }
    rope
}

/// A `ValueInfoProto` with whatever else `earlier` says.
fn declaration<'a>(name: &[u8], ty: &TypeProto, earlier: &'a [u8]) -> Rope<'a> {
    let mut rope = Rope::default();
    rope.push_field(value_info::NAME, name.to_vec());
    rope.push_field(value_info::TYPE, ty.encode_to_vec());
    let others = fields(earlier).flatten().filter(|field| !matches!(field.number, value_info::NAME | value_info::TYPE));
    others.for_each(|field| rope.push(field.whole));
    rope
}
