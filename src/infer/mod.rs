//! Types, shapes and small constants.
//!
//! Each node is inferred on its own. Element types follow from the catalog's constraints, and the operator's row in
//! [`table`] names the rule that derives the shapes. What a rule cannot know stays unknown, so no size is ever a guess.
//!
//! A value's type starts as what the file declares, and inference adds to it: a derived fact wins, and an earlier one
//! fills the gaps. So a rewrite that changes what a value holds must reset its type, or make a new value.

mod contradiction;
mod evaluate;
mod merge;
mod nested;
mod ops;
mod propagated;
mod site;
mod size;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use contradiction::new_contradictions;
pub(crate) use site::position;
use site::{Outputs, Site};
pub(crate) use size::fixed_size;

use crate::diagnostic::WarningId;
use crate::ir::{Data, Dim, ElemType, GraphId, MAX_RANK, Model, NodeId, Type, ValueId};

/// How much inference may work out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InferenceMode {
    /// All that can be known: the values of small tensors, and of shapes, flow through the graph.
    Full,
    /// What ONNX Runtime knows when it resolves a graph, and no more.
    Runtime,
    /// As `Runtime`, in a model whose inputs' sizes may be [`crate::ir::Dim::StaticUnknown`].
    FixedInputs,
}

/// Infers every stale node, in order, nested graphs included. The graphs must be settled.
pub(crate) fn run(model: &mut Model, knowledge: InferenceMode) {
    Pass::new(knowledge).graph(model, GraphId::MAIN);
}

/// Infers one node whose inputs are up to date, and clears its `stale` flag.
///
/// Constant folding calls it with [`InferenceMode::Full`], and finds the results' elements in their `data`.
pub(crate) fn node(model: &mut Model, node: NodeId, knowledge: InferenceMode) {
    if knowledge == InferenceMode::Full {
        name_derived_inputs(model, node);
    }
    let in_main_graph = model[node].graph == GraphId::MAIN;
    Pass::new(knowledge).warning_if(in_main_graph).node(model, node, &mut Outputs::new());
}

#[derive(Clone, Copy)]
struct Pass {
    knowledge: InferenceMode,
    /// Off in a branch that may never run: exporters guard with If what would be an error for the shapes at hand.
    warns: bool,
}

impl Pass {
    fn new(knowledge: InferenceMode) -> Self {
        Self { knowledge, warns: knowledge != InferenceMode::FixedInputs }
    }

    fn warning_if(self, wanted: bool) -> Self {
        Self { warns: self.warns && wanted, ..self }
    }

    fn is_full(self) -> bool {
        self.knowledge == InferenceMode::Full
    }

    fn graph(self, model: &mut Model, graph: GraphId) {
        let mut outputs = Outputs::new();
        for position in 0..model[graph].nodes().len() {
            let node = model[graph].nodes()[position];
            if model[node].stale && model[node].alive {
                self.node(model, node, &mut outputs);
            }
        }
    }

    /// `outputs` is scratch space.
    fn node<'a>(self, model: &mut Model<'a>, node: NodeId, outputs: &mut Outputs<'a>) {
        if !model[node].nests || !self.nested(model, node) {
            self.apply_rule(model, node, outputs);
        }
        model[node].stale = false;
    }

    fn apply_rule<'a>(self, model: &mut Model<'a>, node: NodeId, outputs: &mut Outputs<'a>) {
        if self.knowledge == InferenceMode::FixedInputs {
            name_derived_inputs(model, node);
        }
        let mut site = Site::new(model, node, self.knowledge, outputs);
        table::apply(&mut site);
        let (fault, is_static) = (site.fault.get(), site.has_static_outputs());
        if let Some(fault) = fault {
            self.report(model, node, fault);
        }
        for (index, (&output, &ty)) in model[node].outputs.iter().zip(outputs.iter()).enumerate() {
            let Some(output) = output.filter(|&output| !model[output].constant) else { continue };
            self.learn(model, node, output, ty);
            if self.is_full() {
                let data = evaluate::output(model, node, index);
                set_data(model, output, data);
            } else if is_static {
                fix_sizes(model, output);
            }
        }
        if !self.is_full() {
            propagated::notify_readers(model, node);
        }
    }

    /// Adds what `node` derived to what was known of a value.
    #[inline]
    fn learn<'a>(self, model: &mut Model<'a>, node: NodeId, value: ValueId, derived: Type<'a>) {
        let earlier = model[value].ty;
        if matches!(earlier, Type::Tensor(None, None)) {
            return model.set_type(value, derived);
        }
        let mut merger = merge::Merger { arena: model.arena, trusts_declarations: !self.is_full(), conflict: false };
        let merged = merger.types(derived, earlier);
        if merger.conflict && self.warns && !model.is_full_of_warnings() {
            let (name, derived, earlier) =
                (model.value_name(value), model.type_text(derived), model.type_text(earlier));
            self.report(model, node, &format!("\"{name}\" is {derived}, but the model declares {earlier}"));
        }
        model.set_type(value, merged);
    }

    #[cold]
    fn report(self, model: &mut Model, node: NodeId, fault: &str) {
        if self.warns && !model.is_full_of_warnings() {
            model.warn(WarningId::Contradiction.says(format!("{}: {fault}", model.describe(node))));
        }
    }
}

fn set_data<'a>(model: &mut Model<'a>, value: ValueId, data: Option<Data<'a>>) {
    if data.is_some() || model[value].data.is_some() {
        model[value].data = data;
        model.mark_readers_stale(value);
    }
}

/// A token for an element or a size of which nothing is known but that it never changes.
fn fresh_size(value: ValueId, index: usize) -> Dim {
    size::opaque("fresh", (value, index))
}

/// Records that a value's sizes are the same in every run, whatever they are.
pub(crate) fn fix_sizes(model: &mut Model, value: ValueId) {
    let ty = model[value].ty;
    let Some(shape) = ty.shape().filter(|_| !ty.is_static()) else { return };
    let fixed = |(axis, &size): (usize, &Dim)| if size.is_static() { size } else { fresh_size(value, axis) };
    let shape = model.arena.alloc_slice_fill_iter(shape.iter().enumerate().map(fixed));
    model.set_type(value, Type::Tensor(ty.elem(), Some(shape)));
}

/// Gives tokens to the elements of folded sizes that could not be evaluated, such as those that passed through
/// floats. The known sizes that they are later joined with then survive.
fn name_derived_inputs(model: &mut Model, node: NodeId) {
    for index in 0..model.inputs(node).len() {
        let Some(input) = model.input(node, index).filter(|&input| model[input].constant) else { continue };
        let known = match (model[input].data, model.elem(input)) {
            (Some(Data::Derived), Some(ElemType::Int64 | ElemType::Int32)) => &[],
            (Some(Data::Ints(elements)), Some(ElemType::Int64 | ElemType::Int32))
                if elements.len() <= MAX_RANK && elements.contains(&Dim::Unknown) =>
            {
                elements
            }
            _ => continue,
        };
        if let Some(count @ ..=MAX_RANK) = model[input].ty.element_count() {
            let named = |at| size::better(known.get(at).copied().unwrap_or(Dim::Unknown), fresh_size(input, at));
            model[input].data = Some(Data::Ints(model.arena.alloc_slice_fill_with(count, named)));
        }
    }
}
