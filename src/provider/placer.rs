//! One view of a model under many rule sets. Neighbouring releases mostly differ in operators that it does not have, or
//! in conditions that all its nodes meet.

use std::sync::Arc;

use super::Placement;
use super::hazard::Scope;
use super::operands::Class;
use super::partitioner::Partitioner;
use super::rounds::Offer;
use super::ruleset::RuleSet;
use super::site::Site;
use super::units::is_middle;
use crate::cost::Estimate;
use crate::ir::{NodeId, Operator};

pub(super) struct Placer<'p, 'm, 'a> {
    offer: &'p Offer<'m, 'a>,
    estimate: &'p Estimate<'m, 'a>,
    ignore_shapes: bool,
    last: Option<Placed<'p, 'a>>,
}

struct Placed<'p, 'a> {
    rules: &'p RuleSet,
    placement: Arc<Placement>,
    /// The operators that came from function bodies, in any round.
    later_operators: Vec<&'a Operator<'a>>,
}

impl<'p, 'm, 'a> Placer<'p, 'm, 'a> {
    pub(super) fn new(offer: &'p Offer<'m, 'a>, estimate: &'p Estimate<'m, 'a>, ignore_shapes: bool) -> Self {
        Self { offer, estimate, ignore_shapes, last: None }
    }

    /// Gives the last placement again, if its rules and these agree on all that it met.
    pub(super) fn placement(&mut self, rules: &'p RuleSet) -> Arc<Placement> {
        if let Some(last) = self.last.as_ref().filter(|last| self.would_repeat(last, rules)) {
            return last.placement.clone();
        }
        let first_new = self.offer.flat.model.node_limit();
        let (placement, later_operators) =
            Partitioner::run(self.offer, self.estimate, rules, self.ignore_shapes, |it| {
                let model = it.model();
                let mut is_new = vec![true; if model.node_limit() > first_new { model.operators().len() } else { 0 }];
                let later = (first_new..model.node_limit()).map(|index| model[NodeId::at(index)].operator);
                let later = later.filter(|operator| std::mem::take(&mut is_new[operator.index])).collect();
                (Arc::new(it.placement(true)), later)
            });
        self.last = Some(Placed { rules, placement: placement.clone(), later_operators });
        placement
    }

    fn would_repeat(&self, last: &Placed, rules: &RuleSet) -> bool {
        if !Arc::ptr_eq(&last.rules.profile, &rules.profile) {
            return false;
        }
        let flat = &self.offer.flat;
        let (operands, middles) = flat.seen(rules.has_units());
        // An operator that both treat alike needs no look at its classes.
        let mut is_alike = vec![None; flat.model.operators().len()];
        let agree = |&Class { first, ref marks }: &Class| {
            let operator = flat.model[flat.nodes[first]].operator;
            if *is_alike[operator.index].get_or_insert_with(|| last.rules.same_for(rules, operator, &|_| false)) {
                return true;
            }
            let site = Site::new(flat, operands, first, is_middle(middles, first));
            // After a round, the nodes are looked at again, and may fall into other classes.
            let is_met = |condition: &_| last.later_operators.is_empty() && site.class_meets(condition, marks);
            last.rules.same_for(rules, operator, &is_met)
        };
        let heeds_captures = |rules: &RuleSet| rules.hazards().any(|hazard| hazard.on == Scope::Captures);
        let has_subgraphs = flat.main_nodes() < flat.nodes.len() || !last.later_operators.is_empty();
        (!has_subgraphs || heeds_captures(last.rules) == heeds_captures(rules))
            && operands.classes().iter().all(agree)
            && last.later_operators.iter().all(|operator| last.rules.same_for(rules, operator, &|_| false))
    }
}
