//! Which operators the runtime's optimizers may create in a model.
//!
//! A kernel too many costs a few kilobytes, and one too few costs a build. So no optimizer is imitated here: each is a
//! row of cheap conditions that hold wherever it fires, and in some places where it does not. Opsets and attributes are
//! left out of the conditions on purpose, as each release widens what its optimizers accept.

mod evidence;
mod op_set;
mod optimizers;
mod rule;
#[cfg(test)]
mod tests;

pub(super) use evidence::{Evidence, add_feeders};
pub(super) use op_set::OpSet;
use rule::Rule;

use super::BuildTarget;
use crate::catalog::Op;

/// Each operator that may be created, with the optimizer that would. One rule's products can set off another.
pub(super) fn creations(evidence: &Evidence, target: &BuildTarget) -> Vec<(Op, &'static str)> {
    let runs = |rule: &&Rule| {
        rule.level <= target.level
            && rule.releases.contains(target.release)
            && rule.only_on.is_none_or(|platform| target.serves(platform))
    };
    let mut waiting: Vec<&Rule> = optimizers::RULES.iter().filter(runs).collect();
    let mut possible = evidence.present();
    let mut created = Vec::new();
    loop {
        let before = possible;
        waiting.retain(|rule| {
            let fires = evidence.allows(rule, &possible);
            for &op in rule.creates.iter().filter(|_| fires) {
                possible.insert(op);
                created.push((op, rule.optimizer));
            }
            !fires
        });
        if possible == before {
            return created;
        }
    }
}
