//! One view of a model under many rule sets. Neighbouring releases mostly differ in operators that it does not have.

use std::sync::Arc;

use super::Placement;
use super::operator_name::OperatorName;
use super::partitioner::Partitioner;
use super::rounds::Offer;
use super::ruleset::{RuleSet, key};
use crate::cost::Estimate;

pub(super) struct Placer<'p, 'm, 'a> {
    offer: &'p Offer<'m, 'a>,
    estimate: &'p Estimate<'m, 'a>,
    ignore_shapes: bool,
    /// Those of the offered nodes, if placements are shared at all.
    operators: Option<Vec<OperatorName>>,
    last: Option<Placed<'p>>,
}

struct Placed<'p> {
    rules: &'p RuleSet,
    placement: Arc<Placement>,
    /// If function bodies were inlined: every operator that any round may have had.
    later_operators: Option<Vec<OperatorName>>,
}

impl<'p, 'm, 'a> Placer<'p, 'm, 'a> {
    /// `shares` says whether a provider has several rule sets.
    pub(super) fn new(
        offer: &'p Offer<'m, 'a>,
        estimate: &'p Estimate<'m, 'a>,
        ignore_shapes: bool,
        shares: bool,
    ) -> Self {
        let operators = shares.then(|| {
            let model = offer.flat.model;
            let mut is_new = vec![true; model.operators().len()];
            let all = offer.flat.nodes.iter().map(|&node| model[node].operator);
            all.filter(|operator| std::mem::take(&mut is_new[operator.index])).map(key).collect()
        });
        Self { offer, estimate, ignore_shapes, operators, last: None }
    }

    /// Gives the last placement again, if its rules and these agree on all that it met.
    pub(super) fn placement(&mut self, rules: &'p RuleSet) -> Arc<Placement> {
        if let Some((last, offered)) = self.last.as_ref().zip(self.operators.as_ref())
            && last.rules.same_for(rules, last.later_operators.as_ref().unwrap_or(offered))
        {
            return last.placement.clone();
        }
        let (placement, later_operators) =
            Partitioner::run(self.offer, self.estimate, rules, self.ignore_shapes, |it| {
                let had_rounds = self.operators.is_some() && !std::ptr::eq(it.model(), self.offer.flat.model);
                let operators =
                    had_rounds.then(|| it.model().operators().iter().map(|operator| key(operator)).collect());
                (Arc::new(it.placement(true)), operators)
            });
        self.last = Some(Placed { rules, placement: placement.clone(), later_operators });
        placement
    }
}
