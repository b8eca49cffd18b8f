//! The few computed values that ONNX Runtime knows while it resolves a graph, before any constant is folded.
//!
//! It follows the output of a Shape node, if every size in it is a number, through a handful of operators. Constants
//! take no part, except as an index. The values are worked out on demand and never stored, so that no rewrite can
//! mistake them for constants.

use super::shape::{Dims, position};
use crate::catalog::Op;
use crate::ir::{Dim, MAX_RANK, Model, NodeId, ValueId};

/// How many nodes one question may visit.
const MAX_STEPS: usize = 32;

pub(super) fn elements<'a>(model: &Model<'a>, value: ValueId) -> Option<&'a [Dim]> {
    Walk { model, steps: 0 }.value(value)
}

/// A propagated value can change while its type stays the same, so its readers must be told.
#[inline]
pub(super) fn notify_readers(model: &mut Model, node: NodeId) {
    use Op::*;
    if matches!(model[node].op, Shape | Gather | Squeeze | Unsqueeze | Cast | Concat | Add | Sub | Mul | Div)
        && let Some(output) = model[node].output(0)
        && model.elem(output).is_some_and(|elem| elem.is_integral())
        && elements(model, output).is_some()
    {
        model.mark_readers_stale(output);
    }
}

struct Walk<'m, 'a> {
    model: &'m Model<'a>,
    steps: usize,
}

impl<'a> Walk<'_, 'a> {
    fn input(&mut self, node: NodeId, index: usize) -> Option<&'a [Dim]> {
        let input = self.model.input(node, index).filter(|&input| self.model[input].graph == self.model[node].graph)?;
        self.value(input)
    }

    fn value(&mut self, value: ValueId) -> Option<&'a [Dim]> {
        let model = self.model;
        let node = model[value].producer.filter(|_| self.steps < MAX_STEPS)?;
        self.steps += 1;
        let single = |element: Dim| Some(&model.arena.alloc([element])[..]);
        let elements = match model[node].op {
            Op::Shape => {
                let shape = model.shape(model.input(node, 0)?)?;
                Some(&shape[model[node].shape_range(shape.len())])
            }
            Op::Squeeze | Op::Unsqueeze | Op::Cast => self.input(node, 0),
            Op::Gather => {
                let list = self.input(node, 0)?;
                let indices = model.input(node, 1).filter(|&indices| model[indices].constant)?;
                let &[Dim::Known(index)] = model.int_elements(indices)? else { return None };
                single(list[position(index, list.len())?])
            }
            Op::Concat => {
                let mut list = Dims::new();
                for index in 0..model.inputs(node).len() {
                    list.extend_from_slice(self.input(node, index)?);
                }
                Some(&*model.arena.alloc_slice_copy(&list))
            }
            op @ (Op::Add | Op::Sub | Op::Mul | Op::Div) => {
                let (&[left], &[right]) = (self.input(node, 0)?, self.input(node, 1)?) else { return None };
                single(match op {
                    Op::Add => left + right,
                    Op::Sub => left - right,
                    Op::Mul => left * right,
                    _ => left / right,
                })
            }
            _ => None,
        };
        elements.filter(|list| (1..=MAX_RANK).contains(&list.len()) && list.iter().all(|element| element.is_static()))
    }
}
