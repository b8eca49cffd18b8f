//! How a draft fares with the providers and the build, and whether one draft is better than another.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::config::{Coverage, Lack};
use crate::error::Error;
use crate::ir::{Model, NodeId, ValueId};
use crate::model::Trial;
use crate::needs::BuildTarget;
use crate::provider::{CauseId, Placement, ProviderRelease, ProviderSet};

/// How far a fused node's result is followed to the node that now computes it, and how many new nodes are looked at.
const MAX_STEPS: usize = 64;

/// What drafts are judged by.
pub(super) struct Judge<'j> {
    /// With the indices of the targets that are meant.
    pub providers: Option<(&'j ProviderSet, &'j [usize])>,
    pub build: BuildTarget,
    /// The shipped build, if there is one.
    pub coverage: Option<&'j Coverage<'j>>,
}

/// The figures of one draft.
#[derive(Clone)]
pub(super) struct Standing {
    pub placements: Vec<Arc<Placement>>,
    /// Why the release does not load it.
    pub refusal: Option<String>,
    /// What the shipped build lacks for it.
    pub lacks: BTreeSet<String>,
}

impl Judge<'_> {
    pub fn targets(&self) -> impl Iterator<Item = &ProviderRelease> {
        self.providers.iter().flat_map(|(set, indices)| indices.iter().map(|&index| &set.targets()[index]))
    }

    pub fn try_out<'a>(&self, model: &Model<'a>) -> Result<(Trial<'a>, Standing), Error> {
        let trial = Trial::of(model.clone(), self.providers, &self.build)?;
        let named = |lack| match lack {
            Lack::Kernel { kernel, .. } => kernel.to_string(),
            other => other.to_string(),
        };
        let standing = Standing {
            placements: trial.placements.iter().map(|placed| placed.placement.clone()).collect(),
            refusal: trial.needs.refusal(self.build.release),
            lacks: self.coverage.iter().flat_map(|coverage| coverage.lacks(&trial.needs)).map(named).collect(),
        };
        Ok((trial, standing))
    }

    /// Why `new` may not take the place of `old`, as a clause. `None` if a provider gains by it and none loses.
    pub fn objection(&self, new: &Standing, old: &Standing) -> Option<String> {
        if let (Some(refusal), None) = (&new.refusal, &old.refusal) {
            return Some(format!("the model would not load: {refusal}"));
        }
        if let Some(lack) = new.lacks.difference(&old.lacks).next() {
            return Some(format!("the build lacks {lack}"));
        }
        let pairs = || self.targets().zip(new.placements.iter().zip(&old.placements));
        let loses = |target, new, old| !is_as_good(target, new, old) || is_slower(new, old);
        if let Some((target, _)) = pairs().find(|(target, (new, old))| loses(target, new, old)) {
            return Some(format!("{} would have a lower gain, more partitions or more nodes on the CPU", target.name));
        }
        pairs().all(|(target, (new, old))| is_as_good(target, old, new)).then(|| "no provider would gain".to_owned())
    }

    pub fn prefers(&self, new: &Standing, old: &Standing) -> bool {
        self.objection(new, old).is_none()
    }
}

/// A session that works comes first, and then the verdict. Where those are equal, neither the nodes on the CPU nor the
/// partitions may be more.
fn is_as_good(target: &ProviderRelease, one: &Placement, other: &Placement) -> bool {
    let grade = |it: &Placement| (it.failure.is_none(), it.verdict);
    let on_cpu = |it: &Placement| Reverse(it.nodes - it.supported_nodes);
    // A provider on the CPU copies nothing between partitions, and one that takes nothing must start somewhere.
    let partitions = |it: &Placement| Reverse(if target.runs_on_cpu { 1 } else { it.partitions().max(1) });
    match grade(one).cmp(&grade(other)) {
        std::cmp::Ordering::Equal => on_cpu(one) >= on_cpu(other) && partitions(one) >= partitions(other),
        order => order.is_gt(),
    }
}

/// A higher gain is no ground for a rewrite, since one that adds work raises it too. A lower one speaks against it, unless
/// the rewrite ends a failure or leaves nothing on the CPU.
fn is_slower(new: &Placement, old: &Placement) -> bool {
    new.gain() < old.gain() && old.failure.is_none() && new.supported_nodes < new.nodes
}

/// For each node of the draft `written` that has any, the ids of the causes for which a provider refuses or fails at it,
/// or at what the runtime makes of it.
pub(super) fn causes<'t>(written: &Model, trial: &'t Trial) -> FxHashMap<NodeId, Vec<&'t str>> {
    let mut causes = FxHashMap::<_, Vec<_>>::default();
    for placed in &trial.placements {
        let (model, assignment) = (&placed.model, &placed.assignment);
        let mut failures = FxHashMap::<_, Vec<_>>::default();
        assignment.failures().for_each(|(node, id)| failures.entry(node).or_default().push(id));
        for node in written.all_nodes() {
            let heirs = heirs(written, model, node).into_iter();
            let ids = |heir| assignment.fallback_ids(heir).chain(failures.get(&heir).into_iter().flatten().copied());
            let ids: Vec<_> = heirs.flat_map(ids).map(CauseId::as_str).collect();
            // No rewrite brings a node out of a subgraph, or back from where the provider has stopped looking.
            if !ids.is_empty() && !ids.iter().any(|id| id.ends_with("/subgraph") || id.ends_with("/stopped")) {
                let all = causes.entry(node).or_default();
                all.extend(ids);
                all.sort_unstable();
                all.dedup();
            }
        }
    }
    causes
}

/// The node itself if the runtime keeps it, or else the new nodes that compute its result or what follows from it.
fn heirs(written: &Model, optimised: &Model, node: NodeId) -> Vec<NodeId> {
    if optimised[node].alive {
        return vec![node];
    }
    let onward = |&value: &ValueId| written[written.uses(value).next()?.node].results().next();
    let onwards = std::iter::successors(written[node].results().next(), onward).take(MAX_STEPS);
    let survivor = onwards.map(|value| &optimised[value]).find(|value| value.constant || value.producer.is_some());
    let is_new = |node: &NodeId| node.index() >= written.node_limit();
    let (mut found, mut searched) = (Vec::from_iter(survivor.and_then(|value| value.producer)), 0);
    while let Some(&heir) = found.get(searched).filter(|_| searched < MAX_STEPS) {
        for source in optimised.operands(heir).take(MAX_STEPS).filter_map(|it| optimised[it].producer).filter(is_new) {
            found.extend((!found.contains(&source)).then_some(source));
        }
        searched += 1;
    }
    found.retain(is_new);
    found
}
