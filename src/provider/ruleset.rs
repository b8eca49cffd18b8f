//! A profile resolved for one release and one kind of rules.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::condition::Condition;
use super::evaluate::Seen;
use super::hazard::Hazard;
use super::profile::{Profile, within};
use super::treatment::{Demand, Treatment, Treatments};
use super::{Reason, Rules};
use crate::catalog::{Op, Release};
use crate::ir::Operator;

pub(super) struct RuleSet {
    pub profile: Arc<Profile>,
    pub treatments: Treatments,
    /// What the usability checker asks of every node, if its rules are applied instead of the provider's.
    checker: Option<Vec<Demand>>,
    /// The profile's failures and cautions that apply in the release, by their indexes.
    hazards: Vec<usize>,
    pub worded: Worded,
}

/// The reasons given so far, by the address of the condition (0 for a lacking operator), the operator, and what was seen.
pub(super) type Worded = Mutex<FxHashMap<(usize, Option<Op>, Seen<'static>), Reason>>;

/// A condition, as screening needs it.
#[derive(Clone, Copy)]
pub(super) struct Check<'r> {
    pub condition: &'r Condition,
    /// Whether it is asked of operators in general, so that its failures are one cause whatever the operator.
    pub general: bool,
}

impl<'r> Check<'r> {
    fn of(Demand(condition, general): &'r Demand) -> Self {
        Self { condition, general: *general }
    }
}

impl RuleSet {
    pub(super) fn new(profile: Arc<Profile>, release: Release, rules: Rules) -> Self {
        let checker = (rules == Rules::Checker).then(|| checker_demands(profile.checker_rank_limit));
        let applies = |&index: &usize| within(release, profile.hazards[index].since, profile.hazards[index].until);
        let hazards: Vec<_> = (0..profile.hazards.len()).filter(applies).filter(|_| checker.is_none()).collect();
        let treatments = Treatments::new(&profile, release, &hazards, checker.is_some());
        Self { profile, treatments, checker, hazards, worded: Worded::default() }
    }

    /// Whether the two would judge every model alike, as a profile does in most neighbouring releases.
    pub(super) fn same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.profile, &other.profile)
            && self.hazards == other.hazards
            && self.treatments == other.treatments
    }

    /// Whether two rule sets of one profile would judge alike some nodes of this operator, which all meet each
    /// condition that `is_met`.
    pub(super) fn same_for(&self, other: &Self, operator: &Operator, is_met: &dyn Fn(&Condition) -> bool) -> bool {
        let (a, b) = (self.treatments.of(operator), other.treatments.of(operator));
        (a.is_supported, a.droppable, &a.notes) == (b.is_supported, b.droppable, &b.notes)
            && differ_only_by(&a.demands, &b.demands, |demand| is_met(&demand.0))
            && differ_only_by(&a.hazards, &b.hazards, |&index| self.profile.hazards[index].require.iter().all(is_met))
    }

    pub(super) fn hazards(&self) -> impl Iterator<Item = &Hazard> {
        self.hazards.iter().map(|&index| &self.profile.hazards[index])
    }

    /// The conditions to test on the nodes of an operator.
    pub(super) fn checks<'r>(&'r self, treatment: &'r Treatment) -> impl Iterator<Item = Check<'r>> {
        self.checker.as_ref().unwrap_or(&treatment.demands).iter().map(Check::of)
    }

    /// The provider's own conditions on an operator, where the checker's rules are applied instead.
    pub(super) fn skipped_checks(&self, operator: &Operator) -> impl Iterator<Item = Check<'_>> {
        let treatment = self.treatments.of(operator);
        treatment.demands.iter().filter(|_| treatment.is_supported && self.checker.is_some()).map(Check::of)
    }

    pub(super) fn has_units(&self) -> bool {
        self.traits().is_some_and(|profile| profile.quantised_units)
    }

    /// The profile, if what it says of the provider as a whole applies; the checker knows none of that.
    pub(super) fn traits(&self) -> Option<&Profile> {
        self.checker.is_none().then_some(&self.profile)
    }
}

/// Whether each item that only one of the lists has `is_idle`. Both are in the profile's order.
fn differ_only_by<T: PartialEq>(a: &[T], b: &[T], is_idle: impl Fn(&T) -> bool) -> bool {
    let extras_are_idle = |one: &[T], other: &[T]| one.iter().all(|item| other.contains(item) || is_idle(item));
    a == b || extras_are_idle(a, b) && extras_are_idle(b, a)
}

fn checker_demands(rank_limit: Option<u32>) -> Vec<Demand> {
    let texts = ["inputs are sized".to_owned()].into_iter().chain(rank_limit.map(|limit| format!("rank <= {limit}")));
    let conditions = texts.map(|text| text.try_into().expect("the checker's conditions are well formed"));
    conditions.map(|condition| Demand(Arc::new(condition), true)).collect()
}
