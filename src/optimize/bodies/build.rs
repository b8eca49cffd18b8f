//! Turns the steps of a recipe into nodes.

use rustc_hash::FxHashMap;

use super::recipe::{Recipe, Step, names};
use crate::catalog::Op;
use crate::ir::{Attr, AttrValue, GraphId, Model, Name, NodeId, Role, Type, ValueId};

/// A step that runs a graph in one of the node's attributes.
const CALL: &str = "Call";

pub(super) fn body<'a>(model: &mut Model<'a>, node: NodeId, recipe: &Recipe<'a>) {
    let graph = model.add_graph(node);
    model[node].body = Some(graph);
    let values = recipe.inputs.split(' ').enumerate().map(|(index, name)| (name, model.input(node, index))).collect();
    let mut builder = Builder { model, node, recipe, values, graphs: vec![("", graph)] };
    recipe.steps.iter().for_each(|step| _ = builder.step(step));
    builder.expose(graph, recipe.outputs.split(' '));
}

struct Builder<'r, 'a> {
    model: &'r mut Model<'a>,
    /// The node whose body this is.
    node: NodeId,
    recipe: &'r Recipe<'a>,
    /// `None` is an input that the node omits.
    values: FxHashMap<&'a str, Option<ValueId>>,
    graphs: Vec<(&'a str, GraphId)>,
}

impl<'a> Builder<'_, 'a> {
    /// The value of this name, made on first mention: steps are in no particular order.
    fn value(&mut self, name: &'a str) -> Option<ValueId> {
        let new = || (!name.is_empty()).then(|| self.model.add_value(self.graphs[0].1, Name::default(), Type::UNKNOWN));
        *self.values.entry(name).or_insert_with(new)
    }

    fn define(&mut self, graph: GraphId, list: &'a str) -> Vec<Option<ValueId>> {
        let values: Vec<_> = names(list).map(|name| self.value(name)).collect();
        values.iter().flatten().for_each(|&value| self.model[value].graph = graph);
        values
    }

    fn expose(&mut self, graph: GraphId, outputs: impl Iterator<Item = &'a str>) {
        for name in outputs {
            if let Some(output) = self.value(name) {
                self.model.add_graph_output(graph, output);
            }
        }
    }

    fn step(&mut self, step: &Step<'a>) -> Option<()> {
        // The name is mostly empty, and a `Name` compares empty names sooner than a `str` does.
        let graph = self.graphs.iter().find(|graph| Name(graph.0.as_bytes()) == Name(step.graph.as_bytes()))?.1;
        let outputs = self.define(graph, step.outputs);
        if step.op_type == Op::Constant.name() {
            let (AttrValue::Tensor(tensor), output) =
                (self.recipe.value(self.model, self.node, step.attrs)?, outputs[0]?)
            else {
                return None;
            };
            self.model.set_type(output, tensor.ty);
            self.model.make_constant(output, tensor.data);
            return Some(());
        }
        let inputs: Vec<_> = names(step.inputs).map(|name| self.value(name)).collect();
        let operator = self.model.operator(b"", step.op_type.as_bytes(), self.model.opset());
        let made = self.model.add_bare_node(graph, operator);
        self.model.set_inputs(made, &inputs);
        self.model.set_outputs(made, &outputs);
        for (name, text) in step.attrs.split(' ').filter_map(|attr| attr.split_once('=')) {
            let value = match text.strip_prefix("g:") {
                Some(subgraph) => self.subgraph(made, subgraph),
                None => self.recipe.value(self.model, self.node, text),
            };
            value.into_iter().for_each(|value| self.model.set_attr(made, Attr::new(name, value)));
        }
        if step.op_type == CALL { self.call(made) } else { Some(()) }
    }

    fn subgraph(&mut self, holder: NodeId, text: &'a str) -> Option<AttrValue<'a>> {
        let (name, ends) = text.split_once(':')?;
        let (inputs, outputs) = ends.split_once(':')?;
        let graph = self.model.add_graph(holder);
        self.graphs.push((name, graph));
        for input in self.define(graph, inputs).into_iter().flatten() {
            self.model[input].role = Role::Input;
            self.model[graph].inputs.push(input);
        }
        self.expose(graph, names(outputs));
        Some(AttrValue::Graph(graph))
    }

    /// Moves the graph that `call` names out of the node's attributes, to be the call's body.
    fn call(&mut self, call: NodeId) -> Option<()> {
        let model = &mut *self.model;
        let name = Name(model[call].string("graph")?);
        let graph = model[self.node].subgraph(&name.text())?;
        model.set_attr(self.node, Attr { name, value: AttrValue::Other });
        (model[graph].parent, model[call].body, model[call].nests) = (Some(call), Some(graph), true);
        for (index, formal) in std::mem::take(&mut model[graph].inputs).into_iter().enumerate() {
            let actual = model.input(call, index)?;
            model.replace_uses(formal, actual);
            if model[formal].is_graph_output() {
                model[formal].role = Role::Computed;
                model.add_node(Op::Identity, &[Some(actual)], &[], formal);
            }
        }
        Some(())
    }
}
