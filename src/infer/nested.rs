//! Nodes that hold graphs: control flow and function calls.

use super::InferenceMode;
use super::merge::{union, without_shape};
use super::pass::{Pass, set_data};
use super::shape::{Dims, position};
use super::size::better;
use crate::catalog::Op;
use crate::ir::{Dim, ElemType, GraphId, MAX_RANK, Model, NodeId, Type, ValueId};

/// A Loop's inputs, and its body's, start with a count and a condition.
const LOOP_CONTROLS: usize = 2;
/// How often a Loop's body is inferred in search of the sizes that last.
const MAX_LOOP_TRIALS: usize = 3;

impl Pass {
    /// Infers the graphs in a node. Returns whether that settles its outputs too; if not, they need a rule.
    pub(super) fn nested(self, model: &mut Model, node: NodeId) -> bool {
        let holder = model[node];
        let settled = match (holder.body, holder.op, holder.subgraph("body")) {
            (Some(body), ..) => {
                self.graph(model, body);
                self.adopt_outputs(model, node, body);
                holder.op == Op::Custom
            }
            (_, Op::If, _) => self.branch(model, node).is_some(),
            (_, Op::Loop, Some(body)) => self.repeat(model, node, body).is_some(),
            (_, Op::Scan, Some(body)) => self.scan(model, node, body).is_some(),
            (_, Op::SequenceMap, Some(body)) => self.map(model, node, body).is_some(),
            _ => false,
        };
        if !settled {
            holder.subgraphs().for_each(|graph| self.graph(model, graph));
        }
        settled
    }

    /// The node's outputs are those of this graph.
    fn adopt_outputs(self, model: &mut Model, node: NodeId, graph: GraphId) {
        for (index, output) in model[node].outputs.iter().enumerate() {
            if let (Some(output), Some(&result)) = (*output, model[graph].outputs().get(index)) {
                self.learn(model, node, output, model[result].ty);
                if self.is_full() {
                    set_data(model, output, model[result].data);
                }
            }
        }
    }

    fn give<'a>(self, model: &mut Model<'a>, node: NodeId, index: usize, ty: Type<'a>) {
        if let Some(output) = model[node].output(index) {
            self.learn(model, node, output, ty);
        }
    }

    /// Exporters are careless with the declared inputs of a body, and the runtime lets that pass.
    fn feed<'a>(self, model: &mut Model<'a>, node: NodeId, body: GraphId, index: usize, ty: Type<'a>) {
        if let Some(&input) = model[body].inputs.get(index) {
            self.warning_if(false).learn(model, node, input, ty);
        }
    }

    fn branch(self, model: &mut Model, node: NodeId) -> Option<()> {
        let branches = [model[node].subgraph("else_branch")?, model[node].subgraph("then_branch")?];
        let taken = truth(model, model.input(node, 0)).map(|holds| branches[usize::from(holds)]);
        for branch in branches {
            self.warning_if(taken == Some(branch)).graph(model, branch);
        }
        if let Some(taken) = taken.filter(|_| self.is_full()) {
            self.adopt_outputs(model, node, taken);
            return Some(());
        }
        for index in 0..model[node].outputs.len() {
            let [otherwise, then] = branches.map(|branch| result(model, branch, index));
            self.give(model, node, index, union(model.arena, then, otherwise));
        }
        Some(())
    }

    /// The types that a Loop's carried values have in every round: their first ones, less whatever a round changes.
    ///
    /// Only an innermost body is tried, or the work would grow exponentially with the nesting.
    fn lasting_types<'a>(self, model: &mut Model<'a>, node: NodeId, body: GraphId) -> Option<Vec<Type<'a>>> {
        let members = model[body].nodes().to_vec();
        (self.is_full() && members.iter().all(|&member| !model[member].nests)).then_some(())?;
        let values =
            model[body].inputs.iter().copied().chain(members.iter().flat_map(|&member| model[member].results()));
        let before: Vec<_> = values.map(|value| (value, model[value].ty)).collect();
        let mut assumed: Vec<_> =
            (LOOP_CONTROLS..model.inputs(node).len()).map(|at| argument(model, node, at)).collect();
        for _ in 0..MAX_LOOP_TRIALS {
            (LOOP_CONTROLS..).zip(&assumed).for_each(|(index, &ty)| self.feed(model, node, body, index, ty));
            self.warning_if(false).graph(model, body);
            let widen = |(index, &ty)| union(model.arena, ty, result(model, body, index));
            let widened: Vec<_> = (1..).zip(&assumed).map(widen).collect();
            before.iter().for_each(|&(value, ty)| model[value].ty = ty);
            members.iter().for_each(|&member| model.mark_stale(member));
            if widened == assumed {
                return Some(assumed);
            }
            assumed = widened;
        }
        None
    }

    /// A carried value may change its shape in each round, so the runtime tells the body only its element type.
    fn repeat(self, model: &mut Model, node: NodeId, body: GraphId) -> Option<()> {
        let carried = model.inputs(node).len().checked_sub(LOOP_CONTROLS)?;
        self.feed(model, node, body, 0, Type::Tensor(Some(ElemType::Int64), None));
        self.feed(model, node, body, 1, Type::Tensor(Some(ElemType::Bool), argument(model, node, 1).shape()));
        let lasting = self.lasting_types(model, node, body);
        for index in 0..carried {
            let shapeless = || without_shape(model.arena, argument(model, node, LOOP_CONTROLS + index));
            let ty = lasting.as_ref().map_or_else(shapeless, |types| types[index]);
            self.feed(model, node, body, LOOP_CONTROLS + index, ty);
        }
        self.graph(model, body);
        let rounds = if self.is_full() { rounds(model, node, body).unwrap_or(Dim::Unknown) } else { Dim::Unknown };
        for index in 0..model[node].outputs.len() {
            let last = result(model, body, index + 1);
            let ty = match (index < carried, self.mode, argument(model, node, index + LOOP_CONTROLS), last) {
                (false, ..) => with_axis(model, last, 0, rounds),
                (_, InferenceMode::Full, first @ Type::Tensor(..), Type::Tensor(..)) => union(model.arena, first, last),
                (.., first, Type::Tensor(None, _)) => without_shape(model.arena, first),
                _ => without_shape(model.arena, last),
            };
            self.give(model, node, index, ty);
        }
        Some(())
    }

    fn scan(self, model: &mut Model, node: NodeId, body: GraphId) -> Option<()> {
        let holder = model[node];
        // The first version takes the lengths of the sequences first, and has a batch axis on everything.
        let batched = holder.since() < 9;
        let first = usize::from(batched);
        let count = model.inputs(node).len().checked_sub(first)?;
        let states = count.checked_sub(holder.int("num_scan_inputs")?.try_into().ok()?)?;
        let axis_of = |name, index: usize| holder.ints(name).and_then(|axes| axes.get(index).copied()).unwrap_or(0);
        let (mut batch, mut length) = (Dim::Unknown, Dim::Unknown);
        for index in 0..count {
            let mut ty = argument(model, node, first + index);
            if batched {
                ty = without_axis(model, ty, 0, &mut batch);
            }
            if index >= states {
                ty = without_axis(model, ty, axis_of("scan_input_axes", index - states), &mut length);
            }
            self.feed(model, node, body, index, ty);
        }
        self.graph(model, body);
        for index in 0..holder.outputs.len() {
            let mut ty = result(model, body, index);
            if index >= states {
                ty = with_axis(model, ty, axis_of("scan_output_axes", index - states), length);
            }
            if batched {
                ty = with_axis(model, ty, 0, batch);
            }
            self.give(model, node, index, ty);
            if index < states {
                self.give(model, node, index, argument(model, node, first + index));
            }
        }
        Some(())
    }

    fn map(self, model: &mut Model, node: NodeId, body: GraphId) -> Option<()> {
        for index in 0..model.inputs(node).len() {
            let ty = match argument(model, node, index) {
                Type::Sequence(item) => *item,
                whole => whole,
            };
            self.feed(model, node, body, index, ty);
        }
        self.graph(model, body);
        for index in 0..model[node].outputs.len() {
            let item = result(model, body, index);
            let item = model.arena.alloc(Type::Tensor(item.elem(), item.shape()));
            self.give(model, node, index, Type::Sequence(item));
        }
        Some(())
    }
}

/// The graph in an inferred node that runs whenever the node does, if there is one.
pub(super) fn certain_graph(model: &Model, node: NodeId) -> Option<GraphId> {
    let holder = &model[node];
    match holder.op {
        _ if holder.body.is_some() => holder.body,
        Op::If => holder.subgraph(if truth(model, model.input(node, 0))? { "then_branch" } else { "else_branch" }),
        Op::Loop => holder.subgraph("body").filter(|&body| matches!(rounds(model, node, body), Some(Dim::Known(1..)))),
        Op::Scan => holder.subgraph("body"),
        _ => None,
    }
}

fn argument<'a>(model: &Model<'a>, node: NodeId, index: usize) -> Type<'a> {
    model.input(node, index).map_or(Type::UNKNOWN, |input| model[input].ty)
}

fn result<'a>(model: &Model<'a>, graph: GraphId, index: usize) -> Type<'a> {
    model[graph].outputs().get(index).map_or(Type::UNKNOWN, |&output| model[output].ty)
}

fn truth(model: &Model, condition: Option<ValueId>) -> Option<bool> {
    model.scalar(condition?).map(|value| value != 0.0)
}

/// How often a Loop runs, if it has a count and nothing can stop it early.
fn rounds(model: &Model, node: NodeId, body: GraphId) -> Option<Dim> {
    let &[count] = model.int_elements(model.input(node, 0)?)? else { return None };
    let goes_on = *model[body].outputs().first()?;
    let copy = model[goes_on].producer.filter(|&producer| model[producer].op == Op::Identity);
    let source = copy.map_or(Some(goes_on), |copy| model.input(copy, 0));
    let never_stops = source == model[body].inputs.get(1).copied() || truth(model, source) == Some(true);
    let starts = model.input(node, 1).is_none() || truth(model, model.input(node, 1))?;
    (starts && never_stops).then_some(count.known().map_or(count, |count| Dim::Known(count.max(0))))
}

/// The type of one slice along an axis, whose size is added to what `size` knows.
fn without_axis<'a>(model: &Model<'a>, ty: Type<'a>, axis: i64, size: &mut Dim) -> Type<'a> {
    let shape = ty.shape().and_then(|shape| {
        let mut shape = Dims::from_slice(shape);
        *size = better(*size, shape.remove(position(axis, shape.len())?));
        Some(&*model.arena.alloc_slice_copy(&shape))
    });
    Type::Tensor(ty.elem(), shape)
}

/// The type of `size` such slices, stacked along a new axis.
fn with_axis<'a>(model: &Model<'a>, ty: Type<'a>, axis: i64, size: Dim) -> Type<'a> {
    let shape = ty.shape().filter(|shape| shape.len() < MAX_RANK).and_then(|shape| {
        let mut shape = Dims::from_slice(shape);
        shape.insert(position(axis, shape.len() + 1)?, size);
        Some(&*model.arena.alloc_slice_copy(&shape))
    });
    Type::Tensor(ty.elem(), shape)
}
