//! Applies tables of conditions on single nodes. Each node meets only the rows for its operator.

use super::findings::Findings;
use super::scene::Scene;
use crate::catalog::{Level, Op, Releases};
use crate::infer::describe_as_written;
use crate::ir::NodeId;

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

pub(super) fn apply(rows: &[Row], scene: &Scene, level: Level, findings: &mut Findings) {
    let model = scene.model;
    let rows_for =
        |op| Vec::from_iter(rows.iter().filter(|row| row.level <= level.max(Level::None) && row.ops.contains(&op)));
    let by_operator: Vec<_> = model.operators().iter().map(|operator| rows_for(operator.op)).collect();
    scene.heed(findings);
    for node in model.all_nodes() {
        for row in &by_operator[model[node].operator.index] {
            if let Some(releases) = (row.failing)(scene, node).filter(|_| !scene.may_be_dropped(node)) {
                findings.refuse_at(row.level, releases, row.id, &|| {
                    let level =
                        if row.level > Level::None { format!(", from level {} on", row.level) } else { String::new() };
                    format!("{} {}{level}", describe_as_written(model, node), row.cause)
                });
                scene.heed(findings);
            }
        }
    }
}
