//! The graph of a model that was edited in memory.
//!
//! A node of the file is either gone or just as it was, so its bytes are copied. Only new nodes and constants, and those
//! that came out of a function, are encoded; their values get names that nothing else has.

use rustc_hash::{FxHashMap, FxHashSet};

use super::declaration::{declaration, encode_type};
use super::encode::{encode_attribute, encode_tensor, written_domain};
use super::error::SpliceError;
use super::original::Original;
use super::rope::Rope;
use super::splice::Splicer;
use crate::catalog::Op;
use crate::ir::{Attr, AttrValue, GraphId, Model, Name, NodeId, Role, ValueId};
use crate::load::LoadError;
use crate::wire::field::{attribute, graph, node};
use crate::wire::message::Message;
use crate::wire::whole::{Field, fields, merged_fields, single};

/// Before this IR version, every initializer has to be an input too.
pub(crate) const PLAIN_INITIALIZERS_SINCE: i64 = 4;
const GRAPH_NAME: u32 = 2;

/// The main graph of the splicer's model, which must be settled. `decoded` is that model before any edit.
pub(crate) fn edited_graph<'a>(splicer: &mut Splicer<'_, 'a>, decoded: &Model<'a>) -> Result<Rope<'a>, SpliceError> {
    let (model, original) = (splicer.model, splicer.original);
    let annotations = original.values.iter().flat_map(|value| &value.annotations);
    let mut joiner = Joiner {
        splicer,
        model,
        original,
        decoded,
        parameters: annotations.flat_map(|(_, parameters)| parameters).copied().collect(),
        value_names: Names::beside(original.names.iter().copied()),
        given: FxHashMap::default(),
    };
    joiner.graph(GraphId::MAIN)
}

fn bytes_of<'a>(original: &Original<'a>, node: NodeId) -> Option<&'a [u8]> {
    original.nodes.get(node.index()).map(|&(_, encoded)| encoded).filter(|encoded| !encoded.is_empty())
}

/// The names that are taken, each with the last number that was tried after it.
struct Names(FxHashMap<Vec<u8>, usize>);

impl Names {
    fn beside<'n>(taken: impl Iterator<Item = Name<'n>>) -> Self {
        Self(taken.map(|name| (name.0.to_vec(), 0)).collect())
    }

    fn claim(&mut self, wanted: &[u8]) -> Vec<u8> {
        let (mut name, mut number) = (wanted.to_vec(), self.0.get(wanted).copied().unwrap_or(0));
        while name.is_empty() || self.0.contains_key(&name) {
            number += 1;
            name = [wanted, format!("_{number}").as_bytes()].concat();
        }
        self.0.insert(name.clone(), 0);
        self.0.insert(wanted.to_vec(), number);
        name
    }
}

struct Joiner<'j, 's, 'a> {
    splicer: &'j mut Splicer<'s, 'a>,
    model: &'s Model<'a>,
    original: &'s Original<'a>,
    decoded: &'j Model<'a>,
    /// The scales and zero points that annotations name.
    parameters: FxHashSet<ValueId>,
    value_names: Names,
    /// The names of the values that the file does not name.
    given: FxHashMap<ValueId, Vec<u8>>,
}

impl<'a> Joiner<'_, '_, 'a> {
    fn graph(&mut self, id: GraphId) -> Result<Rope<'a>, SpliceError> {
        let (model, original, mut rope) = (self.model, self.original, Rope::default());
        for &node in model[id].nodes() {
            rope.push_field(graph::NODE, self.node(node)?);
        }
        match original.graphs.get(&id) {
            Some(pieces) => merged_fields(pieces).try_for_each(|field| self.copy(field?, &mut rope))?,
            None => {
                rope.push_field(GRAPH_NAME, &b"graph"[..]);
                model[id].inputs.iter().for_each(|&input| self.declare(graph::INPUT, input, &mut rope));
                model[id].outputs().iter().for_each(|&output| self.declare(graph::OUTPUT, output, &mut rope));
            }
        }
        for &value in model[id].initializers.iter().filter(|&&value| model[value].is_used()) {
            if !self.is_named(value) {
                let name = self.name(value);
                let encoded = model[value].tensor().and_then(|tensor| encode_tensor(model, tensor, Some(name)));
                rope.push_field(graph::INITIALIZER, encoded.ok_or_else(|| not_in_memory(model.value_name(value)))?);
                if model.ir_version < PLAIN_INITIALIZERS_SINCE {
                    self.declare(graph::INPUT, value, &mut rope);
                }
            }
        }
        for value in model[id].nodes().iter().flat_map(|&node| model[node].results()) {
            let is_declared = original.values.get(value.index()).is_some_and(|value| value.info.is_some());
            if !is_declared && !model[value].constant && model.shape(value).and(model.elem(value)).is_some() {
                self.declare(graph::VALUE_INFO, value, &mut rope);
            }
        }
        Ok(rope)
    }

    /// Copies one of a graph's fields, unless it is a node or is about something that is gone.
    fn copy(&mut self, field: Field<'a>, to: &mut Rope<'a>) -> Result<(), SpliceError> {
        let subject = field.bytes().and_then(|contents| self.original.subjects.get(&contents.as_ptr())).copied();
        let is_dropped = field.number == graph::NODE
            || subject.is_some_and(|value| {
                let is_frozen = self.model[value].role != self.decoded[value].role;
                self.is_gone(value) || (field.number == graph::INPUT && is_frozen)
            });
        if is_dropped { Ok(()) } else { self.splicer.copy_field(Message::Graph, field, to) }
    }

    fn is_gone(&self, id: ValueId) -> bool {
        let value = &self.model[id];
        match value.role {
            Role::Computed => value.producer.is_none(),
            Role::Initializer => !value.is_used() && self.decoded[id].is_used() && !self.parameters.contains(&id),
            Role::Input | Role::DefaultedInput => false,
        }
    }

    fn declare(&mut self, number: u32, value: ValueId, to: &mut Rope<'a>) {
        let (name, ty) = (self.name(value), encode_type(self.model, self.model[value].ty));
        to.push_field(number, declaration(&name, &ty.unwrap_or_default(), &[]));
    }

    fn is_named(&self, value: ValueId) -> bool {
        self.original.values.get(value.index()).is_some_and(|value| value.is_named)
    }

    fn name(&mut self, value: ValueId) -> Vec<u8> {
        let own = self.model[value].name.0;
        if self.is_named(value) {
            return own.to_vec();
        }
        self.given.entry(value).or_insert_with(|| self.value_names.claim(own)).clone()
    }

    fn node(&mut self, id: NodeId) -> Result<Rope<'a>, SpliceError> {
        match bytes_of(self.original, id) {
            Some(encoded) if self.model[id].subgraphs().next().is_some() => self.holder(id, encoded),
            Some(encoded) => self.splicer.copy(Message::Node, encoded),
            None => self.new_node(id),
        }
    }

    /// A node of the file, around its edited subgraphs.
    fn holder(&mut self, id: NodeId, encoded: &'a [u8]) -> Result<Rope<'a>, SpliceError> {
        let mut rope = Rope::default();
        for field in fields(encoded) {
            let field = field?;
            let contents = field.bytes().filter(|_| field.number == node::ATTRIBUTE).unwrap_or_default();
            let name = Name(single(contents, attribute::NAME));
            let holds = |attr: &&Attr| !contents.is_empty() && attr.name == name && !attr.value.graphs().is_empty();
            let Some(attr) = self.model[id].attrs.iter().find(holds) else {
                self.splicer.copy_field(Message::Node, field, &mut rope)?;
                continue;
            };
            let number = if matches!(attr.value, AttrValue::Graph(_)) { attribute::GRAPH } else { attribute::GRAPHS };
            let mut rebuilt = Rope::default();
            let mut subgraphs = attr.value.graphs().iter();
            for field in fields(contents).flatten() {
                if field.number != number {
                    rebuilt.push(field.whole);
                } else if let Some(&subgraph) = subgraphs.next() {
                    rebuilt.push_field(number, self.graph(subgraph)?);
                }
            }
            rope.push_field(node::ATTRIBUTE, rebuilt);
        }
        Ok(rope)
    }

    fn new_node(&mut self, id: NodeId) -> Result<Rope<'a>, SpliceError> {
        let (model, mut rope) = (self.model, Rope::default());
        let new = &model[id];
        for (number, values) in [(node::INPUT, model.inputs(id)), (node::OUTPUT, new.outputs)] {
            for value in values {
                rope.push_field(number, value.map(|value| self.name(value)).unwrap_or_default());
            }
        }
        if !new.name.is_empty() {
            rope.push_field(node::NAME, new.name.0);
        }
        rope.push_field(node::OP_TYPE, new.operator.op_type.0);
        let constant = new.output(0).filter(|_| new.op == Op::Constant).and_then(|output| model[output].tensor());
        let constant = constant.map(|tensor| Attr::new("value", AttrValue::Tensor(model.arena.alloc(tensor))));
        for attr in new.attrs.iter().copied().chain(constant) {
            let graphs = attr.value.graphs().iter().map(|&graph| self.graph(graph)).collect::<Result<_, _>>()?;
            let encoded = encode_attribute(model, attr, graphs).ok_or_else(|| not_in_memory(attr.name))?;
            rope.push_field(node::ATTRIBUTE, encoded);
        }
        rope.push_field(node::DOMAIN, written_domain(new.operator.domain));
        Ok(rope)
    }
}

fn not_in_memory(name: impl std::fmt::Display) -> LoadError {
    LoadError::Invalid(format!("\"{name}\" has a value that cannot be written"))
}
