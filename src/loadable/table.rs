//! Applies tables of conditions on single nodes. Each node meets only the rows for its operator.

use std::cell::OnceCell;

use super::findings::Findings;
use super::kernels::Session;
use super::norms::Norm;
use crate::catalog::{Architecture, Level, Op, Releases};
use crate::infer::describe_as_written;
use crate::ir::{GraphId, Model, NodeId, Role, ValueId};

pub(super) struct Row {
    pub id: &'static str,
    pub ops: &'static [Op],
    /// The lowest level at which the runtime gets as far as the failure.
    pub level: Level,
    /// Follows the description of the node.
    pub cause: &'static str,
    /// The releases that fail on this node.
    pub failing: fn(&Scene, NodeId) -> Option<Releases>,
}

/// A prepared model, and what is worked out once for all rows.
pub(super) struct Scene<'m, 'a> {
    pub model: &'m Model<'a>,
    pub architectures: &'static [Architecture],
    pub float16_norms: OnceCell<Vec<Norm>>,
}

impl Scene<'_, '_> {
    /// A value's rank, if the runtime is sure to know it too. It forgets the shapes that a model contradicts.
    pub(super) fn rank(&self, value: ValueId) -> Option<usize> {
        let is_given = self.model[value].producer.is_none() && self.model[value].graph == GraphId::MAIN;
        self.model[value].ty.rank().filter(|_| is_given || self.model.remarks.contradictions.is_empty())
    }
}

/// Whether the runtime may drop the node, with a branch whose condition turns out to be constant.
fn may_be_dropped(model: &Model, node: NodeId) -> bool {
    let is_chosen_by_caller = |holder| model.input(holder, 0).is_some_and(|choice| model[choice].role == Role::Input);
    let mut holders = std::iter::successors(Some(node), |&node| model[model[node].graph].parent).skip(1);
    holders.any(|holder| model[holder].op == Op::If && !is_chosen_by_caller(holder))
}

pub(super) fn apply(rows: &[Row], model: &Model, (level, architectures): Session, findings: &mut Findings) {
    let scene = Scene { model, architectures, float16_norms: OnceCell::new() };
    let rows_for =
        |op| Vec::from_iter(rows.iter().filter(|row| row.level <= level.max(Level::None) && row.ops.contains(&op)));
    let by_operator: Vec<_> = model.operators().iter().map(|operator| rows_for(operator.op)).collect();
    for node in model.all_nodes() {
        for row in &by_operator[model[node].operator.index] {
            if let Some(releases) = (row.failing)(&scene, node).filter(|_| !may_be_dropped(model, node)) {
                findings.refuse_at(row.level, releases, row.id, &|| {
                    let level =
                        if row.level > Level::None { format!(", from level {} on", row.level) } else { String::new() };
                    format!("{} {}{level}", describe_as_written(model, node), row.cause)
                });
            }
        }
    }
}
