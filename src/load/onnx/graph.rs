//! Graphs and function bodies: turns names into value ids, scope by scope.
//!
//! Nodes may be stored in any order, so a graph takes two passes: the first defines every output, the second connects
//! the inputs and goes into subgraphs and function calls.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::attr::{Content, constant_of, read_attr};
use super::expansion::Expansion;
use super::function::{Call, Function, Library};
use super::sources::{self, Names, Sources};
use super::tensor::read_value_info;
use crate::catalog::Op;
use crate::diagnostic::WarningId;
use crate::ir::{Attr, AttrValue, GraphId, Model, Name, NodeId, Operator, Role, Type, Value, ValueId};
use crate::load::limits::check_attribute_count;
use crate::load::{LoadError, MAX_DEPTH};
use crate::source::Encoded;
use crate::wire::Fields;
use crate::wire::Payload::Bytes;
use crate::wire::field::{graph, node};

type Result<T> = std::result::Result<T, LoadError>;
type Named<'a> = (Name<'a>, Option<ValueId>);

/// The elements of a longer initializer are seldom looked at.
const LONGEST_COPIED_TENSOR: usize = 512;
/// Longer attributes may hold a weight, which is not to be read.
const LONGEST_SHARED_ATTRS: usize = 256;
const USUAL_OPERATORS: usize = 48;
/// Names in a function are copied for each call, up to this length.
const LONGEST_INLINED_NAME: usize = 120;

pub(super) fn read_main<'a>(
    model: &mut Model<'a>,
    (source, graph): (Encoded<'a>, &[&'a [u8]]),
    functions: &[Function<'a>],
    heeds_overloads: bool,
) -> Result<()> {
    let mut reader = Reader::new(model, functions);
    reader.functions.heeds_overloads = heeds_overloads;
    reader.read_graph(GraphId::MAIN, source, graph)
}

struct Reader<'r, 'a> {
    model: &'r mut Model<'a>,
    functions: Library<'r, 'a>,
    scopes: Vec<Scope<'a>>,
    calls: Vec<Call<'r, 'a>>,
    /// By domain and name as written; sound for functions too, since the model's imports come first.
    operators: FxHashMap<(Name<'a>, Name<'a>), &'a Operator<'a>>,
    /// By their fields as written.
    attr_lists: FxHashMap<&'a [u8], &'a [Attr<'a>]>,
    expansion: Expansion,
    has_repeated_name: bool,
}

struct Scope<'a> {
    graph: GraphId,
    names: Names<'a>,
    /// The node being connected. An input that it or a later node computes means that the graph is out of order.
    current: Option<NodeId>,
    unsorted: bool,
}

/// What the first pass leaves of a node for the second.
struct Unconnected<'a> {
    node: NodeId,
    encoded: &'a [u8],
    inputs: Range<usize>,
    overload: Name<'a>,
    graphs: Vec<(Name<'a>, Content<'a>)>,
}

impl<'r, 'a> Reader<'r, 'a> {
    fn new(model: &'r mut Model<'a>, functions: &'r [Function<'a>]) -> Self {
        let functions = Library::new(functions);
        let (scopes, calls, expansion) = Default::default();
        let operators = FxHashMap::with_capacity_and_hasher(USUAL_OPERATORS, <_>::default());
        let attr_lists = FxHashMap::with_capacity_and_hasher(2 * USUAL_OPERATORS, <_>::default());
        Self { model, functions, scopes, calls, operators, attr_lists, expansion, has_repeated_name: false }
    }

    fn read_graph(&mut self, graph: GraphId, source: Encoded<'a>, pieces: &[&'a [u8]]) -> Result<()> {
        let (mut nodes, mut outputs, mut declared) = (Vec::new(), Vec::new(), Vec::new());
        let mut sources = Sources::default();
        let most_copied = |number| if number == graph::INITIALIZER { LONGEST_COPIED_TENSOR } else { usize::MAX };
        for piece in pieces {
            source.each_field(piece, most_copied, &mut |field, walk| -> Result<()> {
                match field {
                    (graph::NODE, Bytes(node)) => nodes.push(node),
                    (graph::OUTPUT, Bytes(info)) => outputs.push(sources.read_output(self.model, info)?),
                    (graph::VALUE_INFO, Bytes(info)) => declared.push(read_value_info(self.model, info)?),
                    (number, Bytes(bytes)) => sources.read(self.model, number, bytes, walk)?,
                    _ => {}
                }
                Ok(())
            })?;
        }
        self.enter(graph, nodes.len(), sources.count())?;
        sources.define(self.model, graph, &mut self.scopes.last_mut().expect("just entered").names);
        self.read_nodes(graph, &nodes)?;
        sources.check_outputs(self.model, &self.scopes.last().expect("just entered").names);
        for &(name, ty) in declared.iter().chain(&outputs).filter(|(_, ty)| *ty != Type::UNKNOWN) {
            if let Some(&Some(value)) = self.scope().names.get(&name)
                && let value = &mut self.model[value]
                && value.role == Role::Computed
                && !value.constant
            {
                value.ty = ty;
            }
        }
        self.leave(outputs.iter().map(|output| output.0))
    }

    fn read_call(&mut self, node: NodeId, encoded: &'a [u8], function: &'r Function<'a>) -> Result<()> {
        if self.calls.iter().any(|call| call.function.key == function.key) {
            return Err(LoadError::Invalid(format!("function \"{}\" calls itself", function.key[1])));
        }
        self.functions.least_size(function, 0).check()?;
        self.expansion.size.calls += 1;
        // A call in a function was counted among its nodes, and now gives way to its body.
        self.expansion.size.nodes -= usize::from(!self.calls.is_empty());
        let body = self.model.add_graph(node);
        self.model[node].body = Some(body);
        self.calls.push(Call::new(function, node, encoded, self.calls.last())?);
        self.expansion.decoded_bytes += function.encoded_bytes;
        self.enter(body, function.nodes.len(), function.inputs.len() + function.outputs.len())?;
        for (index, &name) in function.inputs.iter().enumerate() {
            let actual = self.model.input(node, index);
            self.scope().names.insert(name, actual);
        }
        self.read_nodes(body, &function.nodes)?;
        self.leave(function.outputs.iter().copied())?;
        self.calls.pop();
        Ok(())
    }

    fn enter(&mut self, graph: GraphId, nodes: usize, sources: usize) -> Result<()> {
        if self.scopes.len() > MAX_DEPTH {
            return Err(LoadError::TooDeep);
        }
        if !self.calls.is_empty() {
            self.expansion.size.nodes += nodes;
            self.expansion.held_bytes += sources * size_of::<Value>();
            self.expansion.check(self.model.arena)?;
        }
        let values = nodes + nodes / 8 + sources;
        self.model.reserve(graph, nodes, values);
        let names = FxHashMap::with_capacity_and_hasher(values, <_>::default());
        self.scopes.push(Scope { graph, names, current: None, unsorted: false });
        Ok(())
    }

    fn leave(&mut self, outputs: impl Iterator<Item = Name<'a>>) -> Result<()> {
        let graph = self.scope().graph;
        self.scope().current = None;
        for name in outputs {
            let value = self.resolve(name).flatten().ok_or_else(|| LoadError::undefined_output(name))?;
            self.model.add_graph_output(graph, value);
        }
        if self.scopes.pop().is_some_and(|scope| scope.unsorted) {
            self.model.sort(graph).map_err(|cycle| LoadError::cycle(self.model, cycle))?;
            self.model
                .warn(WarningId::UnsortedNodes.says("the nodes are not stored in topological order; they were sorted"));
        }
        self.model.assume_sorted(graph);
        Ok(())
    }

    fn scope(&mut self) -> &mut Scope<'a> {
        self.scopes.last_mut().expect("a graph is being read")
    }

    /// Looks outwards through the scopes. The inner `None` is an omitted input of a function.
    #[inline]
    fn resolve(&mut self, name: Name<'a>) -> Option<Option<ValueId>> {
        let (scope, value) = self.scopes.iter_mut().rev().find_map(|scope| {
            let value = *scope.names.get(&name)?;
            Some((scope, value))
        })?;
        if let Some(producer) = value.and_then(|value| self.model[value].producer) {
            scope.unsorted |= scope.current.is_some_and(|current| producer >= current);
        }
        Some(value)
    }

    fn read_nodes(&mut self, graph: GraphId, nodes: &[&'a [u8]]) -> Result<()> {
        let mut input_names = Vec::with_capacity(2 * nodes.len());
        let mut unconnected = Vec::with_capacity(nodes.len());
        for (position, node) in (0..).zip(nodes) {
            let defined = self.define_node(graph, node, &mut input_names)?;
            self.model[defined.node].position = position;
            unconnected.push(defined);
        }
        unconnected.into_iter().try_for_each(|node| self.connect(node, &input_names))
    }

    fn define_node(
        &mut self,
        graph: GraphId,
        encoded: &'a [u8],
        input_names: &mut Vec<Name<'a>>,
    ) -> Result<Unconnected<'a>> {
        let first_input = input_names.len();
        let (mut name, mut op_type, mut domain, mut overload) = (Name::default(), &b""[..], &b""[..], Name::default());
        let mut outputs = SmallVec::<[Option<ValueId>; 4]>::new();
        // From the first attribute to the end of the node, and how much of that comes after the last.
        let (mut from_attrs, mut after_attrs, mut repeated) = (None, 0, None);
        let mut fields = Fields::of(encoded);
        while let (from_here, Some(field)) = (fields.rest(), fields.next()) {
            let (number, Bytes(bytes)) = field? else { continue };
            match number {
                node::INPUT => input_names.push(Name(bytes)),
                node::OUTPUT => outputs.push(self.define_output(graph, Name(bytes), &mut repeated)),
                node::NAME => name = Name(bytes),
                node::OP_TYPE => op_type = bytes,
                node::ATTRIBUTE => (from_attrs, after_attrs) = (from_attrs.or(Some(from_here)), fields.rest().len()),
                node::DOMAIN => domain = bytes,
                node::OVERLOAD => overload = Name(bytes),
                _ => {}
            }
        }
        let mut graphs = Vec::new();
        let attrs = match from_attrs {
            Some(fields) => self.read_attrs(&fields[..fields.len() - after_attrs], &mut graphs)?,
            None => &[],
        };
        if !self.calls.is_empty() {
            self.expansion.held_bytes +=
                size_of::<Name>() * (input_names.len() - first_input) + size_of::<Value>() * outputs.len();
            self.expansion.check(self.model.arena)?;
        }
        let operator = self.operator(domain, op_type);
        let node = self.model.add_bare_node(graph, operator);
        self.model[node].name = name;
        self.model.set_outputs(node, &outputs);
        match repeated {
            // The runtime makes initializers of Constant nodes, and of two with one name it takes the last.
            Some((name, Some(earlier))) if operator.op == Op::Constant && self.model[earlier].constant => {
                sources::note_repeated_initializer(self.model, graph, name);
            }
            Some((name, _)) => return Err(LoadError::defined_twice(name)),
            None => {}
        }
        check_attribute_count(self.model, node, attrs.len() + graphs.len())?;
        match (operator.op, &outputs[..], attrs) {
            (Op::Constant, &[Some(output)], [attr]) if let Some(tensor) = constant_of(self.model, attr.value) => {
                let value = &mut self.model[output];
                (value.ty, value.data, value.constant) = (tensor.ty, Some(tensor.data), true);
            }
            _ => self.model[node].attrs = attrs,
        }
        Ok(Unconnected { node, encoded, inputs: first_input..input_names.len(), overload, graphs })
    }

    /// If the graph has the name already, `repeated` gets it and what it stood for.
    fn define_output(&mut self, graph: GraphId, name: Name<'a>, repeated: &mut Option<Named<'a>>) -> Option<ValueId> {
        if name.is_empty() {
            return None;
        }
        // Each call gets values of its own, so they need names of their own.
        let unique = self.calls.last().map_or(name, |call| {
            let shown = |name: Name<'a>| &name.0[..name.0.len().min(LONGEST_INLINED_NAME)];
            let call_number = format!("#{}/", call.node.index());
            let unique = [shown(call.function.key[1]), call_number.as_bytes(), shown(name)].concat();
            Name(self.model.arena.alloc_slice_copy(&unique))
        });
        let value = self.model.add_value(graph, unique, Type::UNKNOWN);
        if let Some(earlier) = self.scope().names.insert(name, Some(value)) {
            (*repeated, self.has_repeated_name) = (Some((name, earlier)), true);
        }
        if self.calls.is_empty() {
            let outer = self.scopes.iter().rev().skip(1).find_map(|scope| *scope.names.get(&name)?);
            self.model.remarks.hidden_values.extend(outer.map(|outer| (value, outer)));
        }
        Some(value)
    }

    /// The attributes among some of a node's fields. Those that hold graphs go to `graphs` instead.
    ///
    /// Most nodes have the very attributes of an earlier one, and get its list.
    fn read_attrs(&mut self, fields: &'a [u8], graphs: &mut Vec<(Name<'a>, Content<'a>)>) -> Result<&'a [Attr<'a>]> {
        let may_share = fields.len() <= LONGEST_SHARED_ATTRS && self.calls.is_empty();
        if may_share && let Some(known) = self.attr_lists.get(fields) {
            return Ok(known);
        }
        let mut attrs = SmallVec::<[Attr; 8]>::new();
        for field in Fields::of(fields) {
            let (node::ATTRIBUTE, Bytes(encoded)) = field? else { continue };
            match self.read_attr(encoded)? {
                Some((name, Content::Value(value))) => attrs.push(Attr { name, value }),
                other => graphs.extend(other),
            }
        }
        let attrs = &*self.model.arena.alloc_slice_copy(&attrs);
        if may_share && graphs.is_empty() {
            self.attr_lists.insert(fields, attrs);
        }
        Ok(attrs)
    }

    /// `None` for a reference to an attribute that the call does not give and that has no default.
    fn read_attr(&mut self, encoded: &'a [u8]) -> Result<Option<(Name<'a>, Content<'a>)>> {
        let (name, mut content) = read_attr(self.model, encoded)?;
        if let Content::Reference(outer) = content {
            let Some(given) = self.calls.last().and_then(|call| call.attribute(outer)) else { return Ok(None) };
            self.expansion.decoded_bytes += given.len();
            self.expansion.check(self.model.arena)?;
            content = read_attr(self.model, given)?.1;
        }
        if let Content::Value(AttrValue::Long(_, list)) = content
            && !self.calls.is_empty()
        {
            // Inference may read the list for each call, and a byte of it may stand for an `i64`.
            self.expansion.held_bytes += list.len() * size_of::<i64>();
        }
        Ok(Some((name, content)))
    }

    #[inline]
    fn operator(&mut self, domain: &'a [u8], op_type: &'a [u8]) -> &'a Operator<'a> {
        self.operators.entry((Name(domain), Name(op_type))).or_insert_with(|| {
            let of_function = || self.calls.last()?.function.opsets.imported(domain);
            let opsets = &self.model.opsets;
            let opset = opsets.imported(domain).or_else(of_function).unwrap_or_else(|| opsets.version(domain));
            self.model.operator(domain, op_type, opset)
        })
    }

    fn connect(&mut self, unconnected: Unconnected<'a>, input_names: &[Name<'a>]) -> Result<()> {
        let Unconnected { node, encoded, inputs, overload, graphs } = unconnected;
        self.scope().current = Some(node);
        // Most nodes read one of the last two, and comparing names is quicker than looking one up.
        let output_before = |back: u32| {
            let is_plain = back <= self.model[node].position && self.calls.is_empty() && !self.has_repeated_name;
            is_plain.then(|| self.model[NodeId::at(node.index() - back as usize)].output(0))?
        };
        let (just_before, mut values) = ([1, 2].map(output_before), SmallVec::<[Option<ValueId>; 8]>::new());
        for &name in &input_names[inputs] {
            let value = match just_before.iter().flatten().find(|&&value| self.model[value].name == name) {
                Some(&value) => Some(Some(value)),
                None if name.is_empty() => Some(None),
                None => self.resolve(name),
            };
            values.push(value.ok_or_else(|| LoadError::undefined_input(self.model, node, name))?);
        }
        if !values.is_empty() {
            self.model.set_inputs(node, &values);
        }
        let Operator { op, domain, op_type, .. } = *self.model[node].operator;
        // The runtime prefers its own operator to a function of the same name.
        if op == Op::Custom
            && let Some(function) = self.functions.get(&[domain, op_type, overload])
        {
            return self.read_call(node, encoded, function);
        }
        if graphs.is_empty() {
            return Ok(());
        }
        let mut attrs = self.model[node].attrs.to_vec();
        for (name, content) in graphs {
            let value = match content {
                Content::Graph(pieces) => AttrValue::Graph(self.read_subgraph(node, &pieces)?),
                Content::Graphs(list) => {
                    let graphs: Result<Vec<_>> =
                        list.into_iter().map(|graph| self.read_subgraph(node, &[graph])).collect();
                    AttrValue::Graphs(self.model.arena.alloc_slice_copy(&graphs?))
                }
                Content::Value(_) | Content::Reference(_) => continue,
            };
            attrs.push(Attr { name, value });
        }
        self.model[node].attrs = self.model.arena.alloc_slice_copy(&attrs);
        Ok(())
    }

    fn read_subgraph(&mut self, node: NodeId, pieces: &[&'a [u8]]) -> Result<GraphId> {
        let graph = self.model.add_graph(node);
        self.read_graph(graph, Encoded::from(&[][..]), pieces)?;
        Ok(graph)
    }
}
