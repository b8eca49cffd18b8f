//! Graphs: turns names into value ids, scope by scope.
//!
//! The runtime stores nodes in the order in which they were made, with those of its optimizers last. So all outputs
//! are defined before any input is connected, and each graph is sorted at the end.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::attr::read_value;
use super::error::{Result, opset};
use super::saved;
use super::schema::{AttributeRef, GraphRef, NodeRef};
use super::source::Source;
use super::types::{read_sparse, read_tensor, read_type};
use crate::ir::{Attr, AttrValue, GraphId, Model, Name, NodeId, Role, Tensor, Type, ValueId};
use crate::load::limits::{OVERRIDABLE_SINCE, check_attribute_count};
use crate::load::{LoadError, MAX_DEPTH};

/// The least that a stored node or subgraph takes.
const TABLE_BYTES: usize = 16;

type Scope<'a> = FxHashMap<Name<'a>, ValueId>;

pub(super) fn read_main<'a>(model: &mut Model<'a>, source: &Source<'a>, stored: GraphRef<'a>) -> Result<()> {
    Reader { model, source, scopes: Vec::new() }.read_graph(GraphId::MAIN, stored)
}

struct Reader<'r, 'a> {
    model: &'r mut Model<'a>,
    source: &'r Source<'a>,
    /// The names that each open graph defines, the outermost first.
    scopes: Vec<Scope<'a>>,
}

impl<'a> Reader<'_, 'a> {
    fn read_graph(&mut self, graph: GraphId, stored: GraphRef<'a>) -> Result<()> {
        if self.scopes.len() > MAX_DEPTH {
            return Err(LoadError::TooDeep);
        }
        let nodes = self.source.list(stored.nodes()?)?;
        self.source.spend(TABLE_BYTES.saturating_mul(nodes.len() + 1))?;
        self.model.reserve(graph, nodes.len(), nodes.len());
        let mut scope = self.define_sources(graph, stored)?;
        scope.reserve(nodes.len());
        let first_node = self.model.node_limit();
        for (position, node) in (0..).zip(nodes) {
            let node = self.define_node(graph, node?, &mut scope)?;
            self.model[node].position = position;
        }
        self.give_types(stored, &scope)?;

        self.scopes.push(scope);
        for (index, node) in (first_node..).zip(nodes) {
            self.connect(NodeId::at(index), node?)?;
        }
        for name in self.source.names(stored.outputs()?)? {
            let name = name?;
            self.model.add_graph_output(graph, self.resolve(name).ok_or_else(|| LoadError::undefined_output(name))?);
        }
        self.scopes.pop();
        self.model.sort(graph).map_err(|cycle| LoadError::cycle(self.model, cycle))?;
        saved::read(self.model, self.source, stored, NodeId::at(first_node))
    }

    /// Defines a graph's inputs and initializers.
    fn define_sources(&mut self, graph: GraphId, stored: GraphRef<'a>) -> Result<Scope<'a>> {
        let (model, source) = (&*self.model, self.source);
        let dense = source.list(stored.initializers()?)?.iter().map(|tensor| read_tensor(model, source, tensor?));
        let sparse =
            source.list(stored.sparse_initializers()?)?.iter().map(|tensor| read_sparse(model, source, tensor?));
        let tensors: Vec<(Name, Tensor)> = dense.chain(sparse).collect::<Result<_>>()?;
        let initialized: FxHashSet<Name> = tensors.iter().map(|tensor| tensor.0).collect();

        let mut scope = Scope::default();
        for name in source.names(stored.inputs()?)? {
            let name = name?;
            let role = if initialized.contains(&name) { Role::DefaultedInput } else { Role::Input };
            if role == Role::Input || self.model.ir_version >= OVERRIDABLE_SINCE {
                let value = self.model.add_value(graph, name, Type::UNKNOWN);
                self.model[value].role = role;
                self.model[graph].inputs.push(value);
                scope.insert(name, value);
            }
        }
        for (name, tensor) in tensors {
            scope.entry(name).or_insert_with(|| self.model.add_constant(graph, name, tensor));
        }
        Ok(scope)
    }

    fn define_node(&mut self, graph: GraphId, stored: NodeRef<'a>, scope: &mut Scope<'a>) -> Result<NodeId> {
        let mut outputs = SmallVec::<[Option<ValueId>; 4]>::new();
        for name in self.source.names(stored.outputs()?)? {
            let name = name?;
            let value = (!name.is_empty()).then(|| self.model.add_value(graph, name, Type::UNKNOWN));
            if value.is_some_and(|value| scope.insert(name, value).is_some()) {
                return Err(LoadError::defined_twice(name));
            }
            outputs.push(value);
        }
        let (domain, op_type) = (self.source.name(stored.domain()?)?, self.source.name(stored.op_type()?)?);
        let operator = self.model.operator(domain.0, op_type.0, opset(stored.since_version()?.into())?);
        let node = self.model.add_bare_node(graph, operator);
        self.model[node].name = self.source.name(stored.name()?)?;
        self.model.set_outputs(node, &outputs);
        Ok(node)
    }

    /// The stored list also has outer values, and some that optimizers have done away with.
    fn give_types(&mut self, stored: GraphRef<'a>, scope: &Scope<'a>) -> Result<()> {
        for declared in self.source.list(stored.values()?)? {
            let declared = declared?;
            if let Some(&value) = scope.get(&self.source.name(declared.name()?)?)
                && !self.model[value].constant
            {
                self.model[value].ty = read_type(self.model, self.source, declared.value_type()?, 0)?;
            }
        }
        Ok(())
    }

    fn resolve(&self, name: Name<'a>) -> Option<ValueId> {
        self.scopes.iter().rev().find_map(|scope| scope.get(&name)).copied()
    }

    fn connect(&mut self, node: NodeId, stored: NodeRef<'a>) -> Result<()> {
        let mut inputs = SmallVec::<[Option<ValueId>; 8]>::new();
        for name in self.source.names(stored.inputs()?)? {
            let name = name?;
            let undefined = || LoadError::undefined_input(self.model, node, name);
            inputs.push(if name.is_empty() { None } else { Some(self.resolve(name).ok_or_else(undefined)?) });
        }
        self.model.set_inputs(node, &inputs);
        let stored = self.source.list(stored.attributes()?)?;
        check_attribute_count(self.model, node, stored.len())?;
        let attrs: Result<SmallVec<[Attr; 8]>> = stored.iter().map(|attr| self.read_attr(node, attr?)).collect();
        self.model[node].attrs = self.model.arena.alloc_slice_copy(&attrs?);
        Ok(())
    }

    fn read_attr(&mut self, node: NodeId, stored: AttributeRef<'a>) -> Result<Attr<'a>> {
        let value = if let Some(graph) = stored.graph()? {
            AttrValue::Graph(self.read_subgraph(node, graph)?)
        } else if let graphs @ Some(_) = stored.graphs()? {
            let graphs = self.source.list(graphs)?.iter().map(|graph| self.read_subgraph(node, graph?));
            let graphs: Vec<_> = graphs.collect::<Result<_>>()?;
            AttrValue::Graphs(self.model.arena.alloc_slice_copy(&graphs))
        } else {
            read_value(self.model, self.source, stored)?
        };
        Ok(Attr { name: self.source.name(stored.name()?)?, value })
    }

    fn read_subgraph(&mut self, node: NodeId, stored: GraphRef<'a>) -> Result<GraphId> {
        let graph = self.model.add_graph(node);
        self.read_graph(graph, stored).map(|()| graph)
    }
}
