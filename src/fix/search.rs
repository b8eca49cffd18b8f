//! Finds the rewrites that are worth keeping, by trying them.
//!
//! One rewrite often helps only with another: HardSwish becomes HardSigmoid, that becomes Clip, and that another Clip and Relu.
//! So all are made at first, round after round, and then each group is left out in turn and stays out unless it is
//! missed. If that ends no better than it began, groups are instead added one at a time.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::candidates::{Candidate, Judged};
use super::rules::RULES;
use super::standing::Judge;
use crate::digest::Digest;
use crate::error::Error;
use crate::ir::NodeId;
use crate::write::Original;

/// No chain of rewrites is longer.
const MAX_ROUNDS: usize = 8;
/// The nodes of all drafts that are judged for one model, which bounds time and memory.
const MAX_JUDGED_NODES: usize = 1_000_000;
/// However large the model, this many drafts are judged.
const LEAST_DRAFTS: usize = 2 * MAX_ROUNDS;

/// The nodes that one rewrite changes for the same causes, and that the same group made. They stand or fall together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Group {
    rule: usize,
    /// A digest of their ids.
    causes: u64,
    maker: Option<usize>,
}

/// A draft with rewrites in it.
pub(super) struct Outcome<'a> {
    pub judged: Rc<Judged<'a>>,
    /// Each group that was used, with its number of nodes.
    used: Vec<(usize, usize)>,
}

pub(super) struct Search<'s, 'a> {
    judge: &'s Judge<'s>,
    original: &'s Original<'a>,
    approximates: bool,
    /// In the order in which they were met.
    groups: Vec<Group>,
    index: FxHashMap<Group, usize>,
    /// Whether a group is used. Without an entry it is, unless groups are being added and it is of the first round.
    chosen: FxHashMap<usize, bool>,
    is_adding: bool,
    /// Why each group of the first round was not added.
    objections: FxHashMap<usize, String>,
    drafts: usize,
    judged_nodes: usize,
}

impl<'s, 'a> Search<'s, 'a> {
    pub fn new(judge: &'s Judge<'s>, original: &'s Original<'a>, approximates: bool) -> Self {
        let (groups, index, chosen, objections) = Default::default();
        Self {
            judge,
            original,
            approximates,
            groups,
            index,
            chosen,
            is_adding: false,
            objections,
            drafts: 0,
            judged_nodes: 0,
        }
    }

    /// A better draft than `base`, if there is one.
    pub fn improve(&mut self, base: &Rc<Judged<'a>>) -> Result<Option<Outcome<'a>>, Error> {
        let is_better = |judge: &Judge, it: &Outcome| judge.prefers(&it.judged.standing, &base.standing);
        (self.chosen, self.objections, self.is_adding) = Default::default();
        let all = self.rewrite(base)?;
        let mut best = self.prune(base, all)?;
        if !is_better(self.judge, &best) {
            (self.chosen, self.is_adding) = (FxHashMap::default(), true);
            best = self.add(base)?;
            best = self.prune(base, best)?;
        }
        Ok(Some(best).filter(|best| is_better(self.judge, best)))
    }

    /// Leaves out each group that no provider misses, the last first.
    fn prune(&mut self, base: &Rc<Judged<'a>>, mut best: Outcome<'a>) -> Result<Outcome<'a>, Error> {
        while let Some(&(group, _)) = best.used.iter().rfind(|(group, _)| !self.chosen.contains_key(group)) {
            if self.is_spent() {
                break;
            }
            self.chosen.insert(group, false);
            let without = self.rewrite(base)?;
            let prefers = |new: &Outcome, old: &Judged| self.judge.prefers(&new.judged.standing, &old.standing);
            if prefers(&best, &without.judged) || (prefers(&best, base) && !prefers(&without, base)) {
                self.chosen.insert(group, true);
            } else {
                best = without;
            }
        }
        Ok(best)
    }

    /// Adds each group of the first round, with all that follows from it, if a provider gains by it and none loses.
    fn add(&mut self, base: &Rc<Judged<'a>>) -> Result<Outcome<'a>, Error> {
        let mut best = Outcome { judged: base.clone(), used: Vec::new() };
        for group in 0.. {
            if group >= self.groups.len() || self.is_spent() {
                break;
            }
            if self.groups[group].maker.is_none() {
                self.chosen.insert(group, true);
                let with = self.rewrite(base)?;
                match self.judge.objection(&with.judged.standing, &best.judged.standing) {
                    None => best = with,
                    Some(objection) => _ = (self.chosen.insert(group, false), self.objections.insert(group, objection)),
                }
            }
        }
        Ok(best)
    }

    fn is_spent(&self) -> bool {
        self.drafts >= LEAST_DRAFTS && self.judged_nodes >= MAX_JUDGED_NODES
    }

    /// Makes the rewrites of the chosen groups, and then of what they made, until none is left.
    pub fn rewrite(&mut self, base: &Rc<Judged<'a>>) -> Result<Outcome<'a>, Error> {
        let mut outcome = Outcome { judged: base.clone(), used: Vec::new() };
        let mut makers = FxHashMap::<NodeId, usize>::default();
        for _ in 0..MAX_ROUNDS {
            let (judged, mut draft, mut last) = (outcome.judged.clone(), None, None);
            for candidate in judged.candidates() {
                let Candidate { node, rule, .. } = candidate;
                let key = group_of(&candidate, makers.get(&node).copied());
                let is_used = |group| self.chosen.get(group).copied();
                let is_used = self.index.get(&key).and_then(is_used).unwrap_or(!self.is_adding || key.maker.is_some());
                if last == Some(node) {
                    continue;
                }
                if !is_used && self.index.contains_key(&key) {
                    // A group that is left out must be missed by itself, so no later rewrite stands in for it.
                    last = Some(node).filter(|_| !self.is_adding);
                    continue;
                }
                let Ok(edit) = judged.edit(node, &RULES[rule], self.approximates) else { continue };
                let group = *self.index.entry(key).or_insert(self.groups.len());
                self.groups.extend((group == self.groups.len()).then_some(key));
                if !is_used {
                    continue;
                }
                let draft = draft.get_or_insert_with(|| judged.draft.clone());
                let first_new = draft.model.node_limit();
                let inlined = draft.model[node].body.map(|body| draft.model[body].nodes().to_vec());
                draft.apply(edit, judged.derived(), self.original);
                let made = (first_new..draft.model.node_limit()).map(NodeId::at).chain(inlined.into_iter().flatten());
                makers.extend(made.map(|made| (made, group)));
                match outcome.used.iter_mut().find(|used| used.0 == group) {
                    Some((_, count)) => *count += 1,
                    None => outcome.used.push((group, 1)),
                }
                last = Some(node);
            }
            let Some(mut draft) = draft else { break };
            draft.finish();
            (self.drafts, self.judged_nodes) = (self.drafts + 1, self.judged_nodes + draft.model.node_limit());
            outcome.judged = Rc::new(Judged::new(draft, self.judge)?);
        }
        Ok(outcome)
    }

    /// The index in [`RULES`] of each rewrite that was made, with its number of nodes.
    pub fn rewrites(&self, outcome: &Outcome) -> Vec<(usize, usize)> {
        outcome.used.iter().map(|&(group, count)| (self.groups[group].rule, count)).collect()
    }

    /// For the causes of a draft that [`Self::improve`] could not improve, why a rewrite that is meant for them is not made.
    pub fn reasons<'j>(&self, last: &'j Judged<'a>) -> FxHashMap<&'j str, String> {
        let mut reasons = FxHashMap::default();
        for candidate in last.candidates() {
            let rule = &RULES[candidate.rule];
            let objection = self.index.get(&group_of(&candidate, None)).and_then(|group| self.objections.get(group));
            let edit = last.edit(candidate.node, rule, self.approximates).map(drop);
            let why = match edit {
                Err(_) if rule.ops.is_empty() || rule.answers("") => continue,
                Err(why) => format!("`{}` does not apply: {why}", rule.id),
                Ok(_) => match objection {
                    Some(objection) => format!("`{}` was tried, but {objection}", rule.id),
                    None => format!("`{}` was not tried, as the search reached its limit", rule.id),
                },
            };
            for &cause in candidate.causes.iter().filter(|cause| rule.answers(cause)) {
                // A rewrite that applies says more than one that does not.
                if edit.is_ok() || !reasons.contains_key(cause) {
                    reasons.insert(cause, why.clone());
                }
            }
        }
        reasons
    }
}

fn group_of(candidate: &Candidate, maker: Option<usize>) -> Group {
    let causes = candidate.causes.iter().fold(Digest::START, |digest, cause| digest.bytes(cause.as_bytes()));
    Group { rule: candidate.rule, causes: causes.0, maker }
}
