//! The definitions that the releases give to each of a model's operators, looked up once for all its nodes.

use smallvec::SmallVec;

use crate::catalog::Releases;
use crate::catalog::definitions::{self, InForce};
use crate::ir::{Format, Model, Node};

/// By [`crate::ir::Operator::index`].
#[derive(Default)]
pub(super) struct Operators(Vec<SmallVec<[InForce; 2]>>);

impl Operators {
    /// Looks up the operators that the model has gained.
    pub(super) fn update(&mut self, model: &Model) {
        for operator in &model.operators()[self.0.len()..] {
            // A node in the ORT format states its own version, but a full build goes by the import all the same.
            let is_own = model.format == Format::Ort && model.opsets.imported(operator.domain.0).is_none();
            let opset = if is_own { operator.opset } else { model.opsets.version(operator.domain.0) };
            self.0.push(definitions::in_force(operator.op, opset));
        }
    }

    pub(super) fn of(&self, node: &Node) -> &[InForce] {
        &self.0[node.operator.index]
    }

    /// The releases that have no definition for the node.
    pub(super) fn undefined(&self, node: &Node) -> Releases {
        self.of(node).iter().fold(Releases::ALL, |left, in_force| left - in_force.releases)
    }
}
