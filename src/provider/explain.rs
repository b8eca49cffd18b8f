//! The causes that screening found in one model, each with its id, its sentence, and what to do about it.

use std::collections::BTreeSet;

use super::Reason;
use super::clause::Clause;
use super::evaluate::Seen;
use super::flat_graph::FlatGraph;
use super::operator_name::{OperatorName, name_of};
use super::profile::Profile;
use super::reason::Ground;
use super::ruleset::{Check, Worded};
use super::screening::{Cause, Screening};
use super::ties::Dropped;
use super::units::is_middle;
use super::wording;
use crate::catalog::Op;
use crate::ir::Operator;
use crate::threads::locked;

/// How many operators a sentence gives as examples.
const NAMED_OPERATORS: usize = 3;

/// Causes are given by their index in the screening, and operators by theirs in the model.
#[derive(Clone, Copy)]
pub(super) struct Explainer<'e, 'a> {
    pub flat: &'e FlatGraph<'e, 'a>,
    pub profile: &'e Profile,
    pub worded: &'e Worded,
    pub screening: &'e Screening<'e, 'a>,
}

impl<'e, 'a> Explainer<'e, 'a> {
    /// Most causes recur from model to model, and are put into words once.
    pub(super) fn reason(self, cause: u32) -> Reason {
        let op = |operator: usize| Some(self.flat.model.operators()[operator].op).filter(|&op| op != Op::Custom);
        let key = match self.screening.causes[cause as usize] {
            Cause::Operator(operator) => op(operator).map(|op| (0, Some(op), Seen::Nothing)),
            Cause::Condition(check, None, _) if forbids_quantised(check) => None,
            Cause::Condition(check, operator, seen) => {
                let op = operator.map_or(Some(None), |operator| op(operator).map(Some));
                op.zip(seen.unborrowed()).map(|(op, seen)| (std::ptr::from_ref(check.condition).addr(), op, seen))
            }
            _ => None,
        };
        let Some(key) = key else { return self.in_words(cause) };
        locked(self.worded).entry(key).or_insert_with(|| self.in_words(cause)).clone()
    }

    fn in_words(self, cause: u32) -> Reason {
        match self.screening.causes[cause as usize] {
            Cause::Operator(operator) => {
                self.about(Some(operator), Ground::Unsupported, "the operator is not supported")
            }
            Cause::Condition(check, None, _) if forbids_quantised(check) && check.condition.guards.is_empty() => {
                let words = format!("quantised operators such as {} are not supported", self.quantised(cause));
                self.about(None, Ground::Condition(&check.condition.text, None), &words)
            }
            Cause::Condition(check, operator, seen) => {
                let found = (seen != Seen::Nothing).then(|| seen.to_string());
                let ground = Ground::Condition(&check.condition.text, found.as_deref());
                self.about(operator, ground, &wording::failure(check.condition, seen))
            }
            Cause::Subgraph => self.about(None, Ground::Subgraph, "the node is in a subgraph"),
            Cause::Stopped => {
                let words = format!("the provider takes nothing from {} on", either(&self.profile.stops_at));
                self.about(None, Ground::Stopped, &words)
            }
            Cause::Rejected(_) => {
                self.about(None, Ground::Rejected, "the runtime rejects all the provider's partitions")
            }
            Cause::Dropped(Dropped::Trivial) => {
                self.about(None, Ground::Trivial, "a partition that only moves or converts data is given up")
            }
            Cause::Dropped(Dropped::Constant) => {
                self.about(None, Ground::Constant, "a partition whose inputs are all constant is given up")
            }
            Cause::Dropped(Dropped::Alone) => {
                let words = format!("a lone {} is not worth a partition", either(&self.profile.never_alone));
                self.about(None, Ground::Alone, &words)
            }
        }
    }

    /// A condition that was not tested.
    pub(super) fn demand(self, check: Check, operator: Option<usize>) -> Reason {
        self.about(operator, Ground::Condition(&check.condition.text, None), &wording::demand(check.condition))
    }

    /// A condition that the profile gives only in words, with its number among those of the operator.
    pub(super) fn note(self, operator: usize, number: usize, words: &str) -> Reason {
        self.about(Some(operator), Ground::Note(&number.to_string()), words)
    }

    /// What to do about `causes`, which have one id: `replace the 28 HardSigmoid nodes`.
    pub(super) fn remedy(self, causes: &[u32]) -> Option<String> {
        let the_nodes = |operator: Option<usize>| {
            let name = self.name(operator);
            // The quantisers around a node, and what is fused into it, share its cause but need no change.
            let own = |operator: &usize| name.is_none() || name == self.name(Some(*operator));
            let inlined = self.screening.inlined().filter(|node| node.1.iter().any(|cause| causes.contains(cause)));
            let operators = self.positions(causes).map(|at| self.operator(at).index).chain(inlined.map(|node| node.0));
            let name = name.as_ref().map(|name| format!("{name} ")).unwrap_or_default();
            match operators.filter(own).count() {
                1 => format!("the {name}node"),
                count => format!("the {count} {name}nodes"),
            }
        };
        let first = *causes.first()?;
        Some(match self.screening.causes[first as usize] {
            Cause::Operator(operator) => format!("replace {}", the_nodes(Some(operator))),
            Cause::Condition(check, None, _) if forbids_quantised(check) => {
                format!("leave operators such as {} unquantised", self.quantised(first))
            }
            Cause::Condition(check, operator, _) if forbids_quantised(check) => {
                format!("leave {} unquantised", the_nodes(operator))
            }
            Cause::Condition(check, operator, _) => {
                format!("change {} so that {}", the_nodes(operator), wording::goal(check.condition))
            }
            Cause::Subgraph => format!("move {} out of the subgraphs of If, Loop and Scan", the_nodes(None)),
            Cause::Stopped => {
                format!("end the model before {}, and do the rest in the app", either(&self.profile.stops_at))
            }
            Cause::Dropped(Dropped::Trivial) => {
                "put what only moves or converts data beside a node that computes".to_owned()
            }
            Cause::Rejected(holder) => format!("end the model before {}", self.flat.model.describe(holder)),
            Cause::Dropped(Dropped::Constant) => "compute beforehand what depends on constants alone".to_owned(),
            Cause::Dropped(Dropped::Alone) => {
                format!("remove each lone {}, or put it beside a supported node", either(&self.profile.never_alone))
            }
        })
    }

    fn about(self, operator: Option<usize>, ground: Ground, words: &str) -> Reason {
        Reason::new(self.name(operator).as_deref(), ground, words)
    }

    fn name(self, operator: Option<usize>) -> Option<String> {
        Some(name_of(self.flat.model.operators()[operator?]))
    }

    fn operator(self, position: usize) -> &'e Operator<'a> {
        self.flat.model[self.flat.nodes[position]].operator
    }

    /// The positions of the model's own nodes that have one of these causes.
    fn positions(self, causes: &[u32]) -> impl Iterator<Item = usize> {
        let has = move |&position: &usize| self.screening.of(position).iter().any(|cause| causes.contains(cause));
        (0..self.flat.nodes.len()).filter(move |&position| !self.screening.is_late(position)).filter(has)
    }

    /// The first few operators whose quantised units have this cause: `Div and Sub`.
    fn quantised(self, cause: u32) -> String {
        let middles = self.flat.units().map_or(&[][..], |units| &units.middles);
        let names: BTreeSet<_> = self
            .positions(&[cause])
            .filter(|&at| is_middle(middles, at))
            .map(|at| self.operator(at).op.name())
            .collect();
        wording::list(names.into_iter().take(NAMED_OPERATORS), " and ")
    }
}

fn forbids_quantised(check: Check) -> bool {
    matches!(check.condition.clause, Clause::Quantised(false))
}

fn either(names: &[OperatorName]) -> String {
    wording::alternatives(names.iter().map(OperatorName::name))
}
