//! Changes to a model. Each keeps the lists of uses right and marks the nodes that must be inferred again.
//!
//! None keeps a graph's nodes in order: [`Model::settle`] restores that once a batch of changes is done.

use smallvec::SmallVec;

use super::model::{Link, NO_SLOT};
use super::{Attr, Data, Graph, GraphId, Model, Name, Node, NodeId, Operator, Role, Tensor, Type, Use, Value, ValueId};
use crate::catalog::Op;

impl<'a> Model<'a> {
    /// Makes room for this many more nodes and values in a graph.
    pub(crate) fn reserve(&mut self, graph: GraphId, nodes: usize, values: usize) {
        self[graph].order.reserve(nodes);
        self.nodes.expect(nodes);
        self.values.expect(values);
        self.slots.expect(2 * nodes);
        self.links.expect(2 * nodes);
    }

    /// An empty graph, for an attribute or the body of `parent`.
    pub(crate) fn add_graph(&mut self, parent: NodeId) -> GraphId {
        self[parent].nests = true;
        self.graphs.push(Graph { parent: Some(parent), ..Graph::default() });
        GraphId::at(self.graphs.len() - 1)
    }

    /// A value that nothing computes yet.
    #[inline]
    pub(crate) fn add_value(&mut self, graph: GraphId, name: Name<'a>, ty: Type<'a>) -> ValueId {
        self.values.push(Value {
            name,
            ty,
            data: None,
            constant: false,
            role: Role::Computed,
            producer: None,
            graph,
            exposures: 0,
            use_count: 0,
            first_use: NO_SLOT,
        });
        ValueId::at(self.values.len() - 1)
    }

    #[inline]
    pub(crate) fn add_constant(&mut self, graph: GraphId, name: Name<'a>, tensor: Tensor<'a>) -> ValueId {
        let value = self.add_value(graph, name, tensor.ty);
        self.make_constant(value, tensor.data);
        value
    }

    /// Turns a value that nothing computes into an initializer.
    pub(crate) fn make_constant(&mut self, id: ValueId, data: Data<'a>) {
        let value = &mut self[id];
        (value.data, value.constant, value.role) = (Some(data), true, Role::Initializer);
        let graph = value.graph;
        self[graph].initializers.push(id);
        self.mark_readers_stale(id);
    }

    pub(crate) fn add_graph_output(&mut self, graph: GraphId, value: ValueId) {
        self[graph].outputs.push(value);
        self[value].exposures += 1;
    }

    /// A node with no inputs, outputs or attributes yet.
    #[inline]
    pub(crate) fn add_bare_node(&mut self, graph: GraphId, operator: &'a Operator<'a>) -> NodeId {
        let id = NodeId::at(self.nodes.len());
        self.nodes.push(Node {
            op: operator.op,
            operator,
            name: Name::default(),
            attrs: &[],
            outputs: &[],
            graph,
            body: None,
            position: 0,
            alive: true,
            stale: false,
            nests: false,
            first_input: 0,
            input_count: 0,
            visit: 0,
        });
        self[graph].order.push(id);
        self.note_edit(id);
        id
    }

    /// A node of `op`, at the version that the model imports, that computes `output`.
    pub(crate) fn add_node(
        &mut self,
        op: Op,
        inputs: &[Option<ValueId>],
        attrs: &[Attr<'a>],
        output: ValueId,
    ) -> NodeId {
        let operator = self.operator_of(op);
        let node = self.add_bare_node(self[output].graph, operator);
        self[node].attrs = self.arena.alloc_slice_copy(attrs);
        self.set_inputs(node, inputs);
        self.set_outputs(node, &[Some(output)]);
        node
    }

    /// Adds a node with one new output, which it returns.
    pub(crate) fn compute(
        &mut self,
        graph: GraphId,
        op: Op,
        inputs: &[ValueId],
        attrs: &[Attr<'a>],
        ty: Type<'a>,
    ) -> ValueId {
        let output = self.add_value(graph, Name::default(), ty);
        let inputs: SmallVec<[_; 4]> = inputs.iter().copied().map(Some).collect();
        self.add_node(op, &inputs, attrs, output);
        output
    }

    /// Disconnects a node and whatever it nests. Its outputs remain, with no producer.
    pub(crate) fn remove_node(&mut self, id: NodeId) {
        let node = self[id];
        self.unlink_inputs(id);
        self.release_outputs(id);
        self[id].alive = false;
        self[node.graph].has_dead_nodes = true;
        for graph in node.nested() {
            self.take_graph_outputs(graph);
            for member in std::mem::take(&mut self[graph].order) {
                if self[member].alive {
                    self.remove_node(member);
                }
            }
        }
    }

    /// Adds an attribute, or replaces the one of that name.
    pub(crate) fn set_attr(&mut self, node: NodeId, attr: Attr<'a>) {
        let attrs: SmallVec<[_; 8]> =
            self[node].attrs.iter().copied().filter(|old| old.name != attr.name).chain([attr]).collect();
        self[node].attrs = self.arena.alloc_slice_copy(&attrs);
        self.mark_stale(node);
    }

    pub(crate) fn set_inputs(&mut self, node: NodeId, inputs: &[Option<ValueId>]) {
        self.unlink_inputs(node);
        let first = self.slots.len() as u32;
        (self[node].first_input, self[node].input_count) = (first, inputs.len() as u32);
        for (slot, &input) in (first..).zip(inputs) {
            self.slots.push(None);
            self.links.push(Link { node, previous: NO_SLOT, next: NO_SLOT });
            self.link(slot, input);
        }
        self.note_edit(node);
    }

    /// Connects one input, lengthening the list with omitted ones if need be.
    pub(crate) fn set_input(&mut self, node: NodeId, index: usize, value: ValueId) {
        if index >= self.inputs(node).len() {
            let mut inputs = SmallVec::<[_; 8]>::from_slice(self.inputs(node));
            inputs.resize(index + 1, None);
            self.set_inputs(node, &inputs);
        }
        let slot = self[node].first_input + index as u32;
        self.unlink(slot);
        self.link(slot, Some(value));
        self.mark_stale(node);
        if self[value].producer.is_some() {
            let graph = self[value].graph;
            self[graph].unsorted = true;
        }
    }

    /// Makes the node the producer of `outputs`, in place of those that it had.
    pub(crate) fn set_outputs(&mut self, node: NodeId, outputs: &[Option<ValueId>]) {
        self.release_outputs(node);
        self[node].outputs = match *outputs {
            [only] => self.arena.alloc([only]),
            _ => self.arena.alloc_slice_copy(outputs),
        };
        for &output in outputs.iter().flatten() {
            self[output].producer = Some(node);
        }
        self.note_edit(node);
    }

    pub(crate) fn set_output(&mut self, node: NodeId, index: usize, value: ValueId) {
        let mut outputs = SmallVec::<[_; 4]>::from_slice(self[node].outputs);
        outputs[index] = Some(value);
        self.set_outputs(node, &outputs);
    }

    /// Makes every node that reads `old` read `new`. Graph outputs stay as they are.
    pub(crate) fn replace_uses(&mut self, old: ValueId, new: ValueId) {
        for Use { node, input } in self.uses(old).collect::<SmallVec<[_; 8]>>() {
            self.set_input(node, input, new);
        }
    }

    #[inline]
    pub(crate) fn set_type(&mut self, value: ValueId, ty: Type<'a>) {
        if self[value].ty != ty {
            self[value].ty = ty;
            self.mark_readers_stale(value);
        }
    }

    /// Replaces a node by one of its nested graphs: the branch that an If takes, or a function's body.
    ///
    /// The emptied graph still lists the nodes that came from it.
    pub(crate) fn splice(&mut self, holder: NodeId, inner: GraphId) {
        let Node { graph: outer, outputs, .. } = self[holder];
        let results = self.take_graph_outputs(inner);
        let mut members = std::mem::take(&mut self[inner].order);
        members.retain(|&member| self[member].alive);
        self.remove_node(holder);

        let initializers = std::mem::take(&mut self[inner].initializers);
        let mut bound = Vec::new();
        for (result, output) in results.into_iter().zip(outputs).filter_map(|(result, &output)| Some((result, output?)))
        {
            let value = self[result];
            let is_free = value.graph == inner && !value.is_graph_output();
            match value.producer.filter(|&producer| is_free && !self[producer].is_wide()) {
                Some(producer) => bound.push((producer, result, output)),
                None => _ = self.add_node(Op::Identity, &[Some(result)], &[], output),
            }
            // The same result given twice is computed once, and copied.
            self[result].graph = if value.graph == inner { outer } else { value.graph };
        }
        for &member in &members {
            self[member].graph = outer;
            self[member].results().for_each(|value| self[value].graph = outer);
        }
        initializers.iter().for_each(|&value| self[value].graph = outer);
        self[outer].initializers.extend(initializers);
        self[outer].order.extend(&members);
        self[inner] = Graph { parent: Some(holder), order: members, ..Graph::default() };
        self[outer].unsorted = true;
        for (producer, result, output) in bound {
            self.take_over(producer, result, output);
        }
    }

    /// Makes `producer` compute `heir` in place of `old`, for all who read either. It should not be [`Node::is_wide`].
    pub(crate) fn take_over(&mut self, producer: NodeId, old: ValueId, heir: ValueId) {
        let outputs: SmallVec<[_; 4]> =
            self[producer].outputs.iter().map(|&o| if o == Some(old) { Some(heir) } else { o }).collect();
        self.set_outputs(producer, &outputs);
        self.replace_uses(old, heir);
        let Value { ty, data, constant, .. } = self[old];
        if constant {
            (self[heir].data, self[heir].constant) = (data, true);
        }
        if constant || self[heir].ty == Type::UNKNOWN {
            self.set_type(heir, ty);
        }
    }

    /// Marks a node, and those that hold it, for inference.
    #[inline]
    pub(crate) fn mark_stale(&mut self, node: NodeId) {
        let mut next = Some(node);
        while let Some(node) = next {
            self[node].stale = true;
            next = self[self[node].graph].parent;
        }
    }

    pub(crate) fn mark_readers_stale(&mut self, value: ValueId) {
        let mut slot = self[value].first_use;
        while let Some(&Link { node, next, .. }) = self.links.get(slot as usize) {
            self.mark_stale(node);
            slot = next;
        }
    }

    #[inline]
    fn note_edit(&mut self, node: NodeId) {
        let graph = self[node].graph;
        self[graph].unsorted = true;
        self.mark_stale(node);
    }

    fn take_graph_outputs(&mut self, graph: GraphId) -> Vec<ValueId> {
        let outputs = std::mem::take(&mut self[graph].outputs);
        outputs.iter().for_each(|&output| self[output].exposures -= 1);
        outputs
    }

    #[inline]
    fn release_outputs(&mut self, node: NodeId) {
        for output in self[node].results() {
            self[output].producer.take_if(|producer| *producer == node);
        }
    }

    #[inline]
    fn unlink_inputs(&mut self, node: NodeId) {
        let Node { first_input, input_count, .. } = self[node];
        (first_input..first_input + input_count).for_each(|slot| self.unlink(slot));
    }

    #[inline]
    fn link(&mut self, slot: u32, input: Option<ValueId>) {
        let Some(value) = input else { return };
        let next = std::mem::replace(&mut self[value].first_use, slot);
        self[value].use_count += 1;
        self.slots[slot as usize] = input;
        let link = &mut self.links[slot as usize];
        (link.previous, link.next) = (NO_SLOT, next);
        if let Some(following) = self.links.get_mut(next as usize) {
            following.previous = slot;
        }
    }

    #[inline]
    fn unlink(&mut self, slot: u32) {
        let Some(value) = self.slots[slot as usize].take() else { return };
        let Link { previous, next, .. } = self.links[slot as usize];
        self[value].use_count -= 1;
        match self.links.get_mut(previous as usize) {
            Some(preceding) => preceding.next = next,
            None => self[value].first_use = next,
        }
        if let Some(following) = self.links.get_mut(next as usize) {
            following.previous = previous;
        }
    }
}
