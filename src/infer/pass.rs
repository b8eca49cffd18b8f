//! The walk over a graph: it applies each stale node's rule, and adds the results to what was known.

use super::site::{Outputs, Site};
use super::wording::describe_as_written;
use super::{InferenceMode, evaluate, merge, propagated, size, table};
use crate::diagnostic::WarningId;
use crate::ir::{Contradiction, Data, Dim, ElemType, GraphId, MAX_RANK, Model, NodeId, Type, ValueId};

/// Infers every stale node, in order, nested graphs included. The graphs must be settled.
pub(crate) fn run(model: &mut Model, mode: InferenceMode) {
    Pass::new(mode).graph(model, GraphId::MAIN);
}

/// Infers one node whose inputs are up to date, and clears its `stale` flag.
///
/// Constant folding calls it with [`InferenceMode::Full`], and finds the results' elements in their `data`.
pub(crate) fn node(model: &mut Model, node: NodeId, mode: InferenceMode) {
    if mode == InferenceMode::Full {
        name_derived_inputs(model, node);
    }
    let in_main_graph = model[node].graph == GraphId::MAIN;
    Pass::new(mode).warning_if(in_main_graph).node(model, node, &mut Outputs::new());
}

#[derive(Clone, Copy)]
pub(super) struct Pass {
    pub mode: InferenceMode,
    /// Off in a branch that may never run: exporters guard with If what would be an error for the shapes at hand.
    warns: bool,
}

impl Pass {
    pub(super) fn new(mode: InferenceMode) -> Self {
        Self { mode, warns: mode != InferenceMode::FixedInputs }
    }

    pub(super) fn warning_if(self, wanted: bool) -> Self {
        Self { warns: self.warns && wanted, ..self }
    }

    pub(super) fn is_full(self) -> bool {
        self.mode == InferenceMode::Full
    }

    pub(super) fn graph(self, model: &mut Model, graph: GraphId) {
        let mut outputs = Outputs::new();
        let (mut next, end) = (0, model[graph].nodes().len());
        while let Some(node) = model.next_node(graph, (&mut next, end), |node| node.stale && node.alive) {
            self.node(model, node, &mut outputs);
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
        if self.mode == InferenceMode::FixedInputs {
            name_derived_inputs(model, node);
        }
        let mut site = Site::new(model, node, self.mode, outputs);
        table::apply(&mut site);
        let (fault, is_static) = (site.fault.get(), site.has_static_outputs());
        let only_on_run = !site.fails_inference.get();
        if let Some(fault) = fault {
            self.report(model, node, fault);
            if self.warns && self.mode == InferenceMode::Runtime {
                model.remarks.contradict(Contradiction::Rule { node, fault, only_on_run });
            }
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
    pub(super) fn learn<'a>(self, model: &mut Model<'a>, node: NodeId, value: ValueId, derived: Type<'a>) {
        let earlier = model[value].ty;
        if matches!(earlier, Type::Tensor(None, None)) {
            return model.set_type(value, derived);
        } else if derived == earlier {
            return;
        }
        let (arena, trusts_declarations) = (model.arena, !self.is_full());
        let mut merger = merge::Merger { arena, trusts_declarations, conflict: false, types_conflict: false };
        let merged = merger.types(derived, earlier);
        if merger.types_conflict {
            model.remarks.contradict(Contradiction::Type { node, value, derived, declared: earlier });
        } else if merger.conflict {
            model.remarks.contradict(Contradiction::Shape);
        }
        if merger.conflict && self.warns && !model.is_full_of_warnings() {
            let (name, derived, earlier) = (model[value].name, model.type_text(derived), model.type_text(earlier));
            let fault = match name.is_empty() {
                true => format!("its result is {derived}, but {earlier} is expected"),
                false => format!("\"{}\" is {derived}, but the model declares {earlier}", name.text()),
            };
            self.report(model, node, &fault);
        }
        model.set_type(value, merged);
    }

    #[cold]
    pub(super) fn report(self, model: &mut Model, node: NodeId, fault: &str) {
        if self.warns && !model.is_full_of_warnings() {
            model.warn(WarningId::Contradiction.says(format!("{}: {fault}", describe_as_written(model, node))));
        }
    }
}

pub(super) fn set_data<'a>(model: &mut Model<'a>, value: ValueId, data: Option<Data<'a>>) {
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
