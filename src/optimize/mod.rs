//! The graph as ONNX Runtime holds it.

mod bodies;
mod qdq;
mod transpose;

use crate::catalog::Op;
use crate::infer::{self, Knowledge};
use crate::ir::Model;

/// What the rewrites did to a model.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    /// By the runtime's name for each rewrite, in the order in which they first fired.
    pub fired: Vec<(&'static str, usize)>,
    /// Each operator that a rewrite put into the graph, with that rewrite's name, once.
    pub created: Vec<(Op, &'static str)>,
}

impl Trace {
    fn fire(&mut self, rewrite: &'static str) {
        match self.fired.iter_mut().find(|(name, _)| *name == rewrite) {
            Some((_, count)) => *count += 1,
            None => self.fired.push((rewrite, 1)),
        }
    }
}

pub(crate) fn prepare(model: &mut Model) {
    infer::run(model, Knowledge::Runtime);
}

pub(crate) fn basic(_: &mut Model) -> Trace {
    Trace::default()
}

pub(crate) fn with_fixed_inputs<'a>(_: &Model<'a>) -> Option<Model<'a>> {
    None
}
