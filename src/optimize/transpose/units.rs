//! After the sweep, makes each Transpose in a quantised graph a whole unit, `DQ → Transpose → Q`, and drops empty units.

use super::pass::Pass;
use super::perm::Perm;
use crate::catalog::Op;
use crate::ir::{NodeId, ValueId};
use crate::optimize::pattern::require;
use crate::optimize::qdq::{Scheme, dequantize_before, is_quantize};
use crate::optimize::{Trace, history, names};

impl Pass<'_, '_> {
    pub(super) fn repair_units(&mut self, trace: &mut Trace) {
        self.model.settle(self.graph);
        for node in self.model[self.graph].nodes().to_vec() {
            let repaired = match self.model[node].op {
                Op::Transpose => self.add_missing_quantize(node).or_else(|| self.add_missing_dequantize(node)),
                op if is_quantize(op) => self.remove_empty_unit(node),
                _ => None,
            };
            if repaired.is_some() {
                trace.fire(names::TRANSPOSE);
            }
        }
    }

    /// Quantises `moved` again, which the only reader of a DQ computes by sending each axis to `place(axis)`.
    pub(super) fn close_unit(
        &mut self,
        dequantize: NodeId,
        moved: ValueId,
        place: impl FnOnce(usize) -> Option<usize>,
    ) -> Option<()> {
        self.only_reader(self.model[dequantize].output(0)?)?;
        let scheme = Scheme::of(self.model, dequantize).filter(|scheme| scheme.can_quantize(self.model))?;
        scheme.moved(self.model, place)?.insert_after(self.model, moved).map(drop)
    }

    fn add_missing_quantize(&mut self, transpose: NodeId) -> Option<()> {
        let dequantize = dequantize_before(self.model, transpose, 0)?;
        let (output, perm) = (self.model[transpose].output(0)?, Perm::of(&self.model[transpose]));
        match self.readers(output).nodes[..] {
            [reader] if is_quantize(self.model[reader].op) => None,
            [] | [_] => self.close_unit(dequantize, output, |axis| perm?.inverse().get(axis).copied()),
            _ => None,
        }
    }

    fn add_missing_dequantize(&mut self, transpose: NodeId) -> Option<()> {
        let quantize = self.only_reader(self.model[transpose].output(0)?).filter(|&q| is_quantize(self.model[q].op))?;
        let input = self.model.input(transpose, 0)?;
        self.model.source(transpose, 0).filter(|_| dequantize_before(self.model, transpose, 0).is_none())?;
        require(self.readers(input).nodes.len() == 1 && self.model.is_loaded_by(history::TRANSPOSE_GAINS_DEQUANTIZE))?;
        let perm = Perm::of(&self.model[transpose]);
        let scheme = Scheme::of(self.model, quantize)?.moved(self.model, |axis| perm?.get(axis).copied())?;
        scheme.insert_after(self.model, input).map(drop)
    }

    /// A DQ followed by a Q of the same scheme changes nothing.
    fn remove_empty_unit(&mut self, quantize: NodeId) -> Option<()> {
        let model = &*self.model;
        let dequantize = dequantize_before(model, quantize, 0)?;
        self.only_reader(model[dequantize].output(0)?)?;
        let is_empty = model[dequantize].op.domain() == model[quantize].op.domain()
            && Scheme::of(model, dequantize)?.agrees_with(&Scheme::of(model, quantize)?, model);
        let (input, output) = (model.input(dequantize, 0)?, model[quantize].output(0).filter(|_| is_empty)?);
        let heir = match self.only_reader(output) {
            Some(_) => None,
            None if model[output].is_graph_output() && self.readers(output).nodes.is_empty() => {
                Some(self.only_reader(input).and(model.source(dequantize, 0)).filter(|&node| !model[node].is_wide())?)
            }
            None => return None,
        };
        require(heir.is_none() || model.is_loaded_by(history::EMPTY_UNIT_AT_OUTPUT_GOES))?;
        self.model.remove_node(quantize);
        self.model.remove_node(dequantize);
        match heir {
            Some(producer) => self.model.take_over(producer, input, output),
            None => self.model.replace_uses(output, input),
        }
        Some(())
    }

    fn only_reader(&self, value: ValueId) -> Option<NodeId> {
        let readers = self.readers(value);
        (readers.complete && readers.nodes.len() == 1).then(|| readers.nodes[0])
    }
}
