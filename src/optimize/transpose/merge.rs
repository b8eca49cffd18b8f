//! Where a Transpose ends: in another Transpose, in a Reshape, or in Shape.
//!
//! Each public function is an [`Effect::Absorbs`](super::handlers::Effect::Absorbs).

use smallvec::SmallVec;

use super::pass::{Meeting, Pass};
use super::perm::Perm;
use crate::catalog::Op;
use crate::ir::{Dim, ElemType, Name, Tensor, Type, ValueId};
use crate::optimize::history;

const ONE: Dim = Dim::Known(1);

pub(super) fn transpose(pass: &mut Pass, meeting: &Meeting) -> Option<()> {
    pass.merge(meeting, &Perm::of(&pass.model[meeting.node])?)
}

/// A Reshape that only moves axes of size 1 is a Transpose. One that only splits axes lets the Transpose through.
pub(super) fn reshape(pass: &mut Pass, meeting: &Meeting) -> Option<()> {
    let (model, node) = (&*pass.model, meeting.node);
    model.input(node, 1).filter(|&shape| model[shape].constant)?;
    let static_shape = |value: ValueId| model.shape(value).filter(|_| model[value].ty.is_static());
    let (from, to) = (static_shape(model.input(node, 0)?)?, static_shape(model[node].output(0)?)?);
    if from.len() == to.len() {
        return pass.merge(meeting, &as_transpose(from, to)?);
    }
    let runs = split_runs(from, to).filter(|_| model.is_loaded_by(history::TRANSPOSE_PAST_SPLITTING_RESHAPE))?;
    let unpermuted: Perm = meeting.perm.inverse().pick(&runs)?.flat_map(|(start, end)| start..end).collect();
    let shape = Tensor::of_ints(model.arena, unpermuted.pick(to)?);
    let shape = pass.model.add_constant(pass.graph, Name::default(), shape);
    pass.model.set_input(node, 1, shape);
    pass.move_past(meeting, &[0], &unpermuted.inverse());
    Some(())
}

/// `Shape(Transpose(x))` is `Gather(Shape(x), perm)`.
pub(super) fn shape(pass: &mut Pass, meeting: &Meeting) -> Option<()> {
    let (node, rank) = (meeting.node, meeting.perm.len());
    let output = pass.model[node].output(0)?;
    let wanted = &meeting.perm[pass.model[node].shape_range(rank)];
    let indices = pass.add_axes(ElemType::Int64, wanted);

    pass.move_past(meeting, &[0], &Perm::default());
    // Where it can, the runtime reuses the old type, so it does not learn the rank from the permutation.
    let ty = match wanted.len() == rank {
        true => pass.model[output].ty,
        false => Type::tensor(ElemType::Int64, pass.model.arena.alloc([Dim::Known(rank as i64)])),
    };
    let whole = pass.model.add_value(pass.graph, Name::default(), ty);
    pass.model[node].attrs = &[];
    pass.model.set_output(node, 0, whole);
    pass.model.add_node(Op::Gather, &[Some(whole), Some(indices)], &[], output);
    Some(())
}

/// The permutation that turns one shape into the other, if the axes that are not of size 1 keep their order.
fn as_transpose(from: &[Dim], to: &[Dim]) -> Option<Perm> {
    let mut ones = (0..from.len()).filter(|&axis| from[axis] == ONE);
    let mut others = (0..from.len()).filter(|&axis| from[axis] != ONE);
    to.iter()
        .map(|&dim| if dim == ONE { ones.next() } else { others.next().filter(|&axis| from[axis] == dim) })
        .collect()
}

/// For each axis of `from`, the start and end of the shortest run of axes of `to` that multiply to it.
fn split_runs(from: &[Dim], to: &[Dim]) -> Option<SmallVec<[(usize, usize); 8]>> {
    let mut end = 0;
    let mut run_for = |&whole: &Dim| {
        let (start, mut product) = (end, ONE);
        while end == start || product != whole {
            product = match (product, *to.get(end)?) {
                (ONE, only) | (only, ONE) => only,
                (so_far, part) => Dim::Known(so_far.known()?.checked_mul(part.known()?)?),
            };
            end += 1;
        }
        Some((start, end))
    };
    let runs = from.iter().map(&mut run_for).collect();
    Option::filter(runs, |_| end == to.len())
}

impl Pass<'_, '_> {
    /// Joins the Transpose with the node, which amounts to a Transpose by `second`.
    fn merge(&mut self, &Meeting { transpose, ref perm, node }: &Meeting, second: &Perm) -> Option<()> {
        let both = perm.then(second)?;
        let (input, output) = (self.model.input(transpose, 0)?, self.model[node].output(0)?);
        let attr = both.attr(self.model.arena);
        if both.is_identity() {
            self.model.remove_node(node);
            self.equate(input, output);
        } else if self.model[node].op == Op::Transpose {
            self.model.set_input(node, 0, input);
            self.model.set_attr(node, attr);
        } else {
            self.model.remove_node(node);
            self.model.add_node(Op::Transpose, &[Some(input)], &[attr], output);
        }
        self.remove_if_unused(transpose);
        Some(())
    }

    /// Gives `input` to those who need `output`, which has lost its producer. A name that is seen outside must stay.
    fn equate(&mut self, input: ValueId, output: ValueId) {
        let producer = self.model[input].producer.filter(|&producer| self.model[producer].graph == self.graph);
        match producer {
            _ if self.readers(output).complete => self.model.replace_uses(output, input),
            Some(producer) if self.readers(input).complete && !self.model[producer].is_wide() => {
                self.model.take_over(producer, input, output)
            }
            _ => _ = self.model.add_node(Op::Identity, &[Some(input)], &[], output),
        }
    }
}
