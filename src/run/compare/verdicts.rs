//! Verdicts that moved between two runs, each with its cause.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::catalog::Release;
use crate::model::Analysis;
use crate::provider::{Assessment, Blocker, Percent, Placement, Verdict, View, Work};
use crate::run::Header;
use crate::run::summary::follows_gain;

/// How many causes of fallback a detail names.
const NAMED_BLOCKERS: usize = 2;

/// One model on one provider, of which the verdict as is, the verdict if fixed, or both have moved.
#[derive(Debug, Serialize)]
pub struct VerdictChange {
    pub(crate) path: String,
    pub(crate) provider: Arc<str>,
    pub(crate) old_ort_version: Release,
    pub(crate) new_ort_version: Release,
    pub(crate) old_verdict: Verdict,
    pub(crate) new_verdict: Verdict,
    pub(crate) old_fixed_verdict: Verdict,
    pub(crate) new_fixed_verdict: Verdict,
    pub(crate) cause: Cause,
    /// In words: the partitions before and after, and the causes of fallback that came or went.
    pub(crate) detail: String,
    /// All the causes of fallback that came, and all that went, of which `detail` names the first few.
    new_blockers: Vec<NamedBlocker>,
    former_blockers: Vec<NamedBlocker>,
    /// In the view that `detail` is about. `None` in a run of zooscan 0.1.0.
    old_work: Option<Work>,
    new_work: Option<Work>,
}

/// A provider's share of the work of a model as it is, before and after the model changed.
#[derive(Debug, Serialize)]
pub(super) struct WorkChange {
    provider: Arc<str>,
    old_work_percent: Percent,
    new_work_percent: Percent,
}

impl fmt::Display for WorkChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "work on {} {}% -> {}%", self.provider, self.old_work_percent, self.new_work_percent)
    }
}

#[derive(Debug, Serialize)]
struct NamedBlocker {
    id: String,
    cause: String,
}

/// What differs between the runs that can explain a moved verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cause {
    Model,
    RuntimeRelease,
    /// Both differ, and neither run has the other's release to tell them apart.
    ModelAndRuntimeRelease,
    Options,
    Profile,
    Zooscan,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Model => "the model changed",
            Self::RuntimeRelease => "the runtime release changed",
            Self::ModelAndRuntimeRelease => "the model and the runtime release both changed",
            Self::Options => "the options changed",
            Self::Profile => "a provider's profile changed",
            Self::Zooscan => "zooscan changed",
        })
    }
}

impl VerdictChange {
    /// The model.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The provider's id.
    pub fn provider(&self) -> &str {
        &self.provider
    }

    /// Whether either verdict fell. UNKNOWN is no better or worse than anything.
    pub fn is_worse(&self) -> bool {
        let fell = |old, new| new < old && new != Verdict::Unknown;
        fell(self.old_verdict, self.new_verdict) || fell(self.old_fixed_verdict, self.new_fixed_verdict)
    }

    /// Whether a verdict rose and neither fell.
    pub(crate) fn is_better(&self) -> bool {
        let rose = |old, new| new > old && old != Verdict::Unknown;
        !self.is_worse()
            && (rose(self.old_verdict, self.new_verdict) || rose(self.old_fixed_verdict, self.new_fixed_verdict))
    }
}

impl fmt::Display for VerdictChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {} {}", self.path, self.provider, self.old_ort_version)?;
        if self.new_ort_version != self.old_ort_version {
            write!(f, " -> {}", self.new_ort_version)?;
        }
        let (as_is, fixed) = ((self.old_verdict, self.new_verdict), (self.old_fixed_verdict, self.new_fixed_verdict));
        let moved = |(old, new)| if old == new { format!("still {old}") } else { format!("{old} -> {new}") };
        write!(f, ": {}", moved(as_is))?;
        if fixed != as_is {
            write!(f, ", if fixed {}", moved(fixed))?;
        }
        write!(f, ", because {} ({})", self.cause, self.detail)
    }
}

/// Which assessments of two runs to hold against each other.
pub(super) struct Pairing {
    /// Each release that both runs have with itself, and the newest of one with the newest of the other.
    pub(super) releases: Vec<(Release, Release)>,
    /// What explains a change if the model and the release do not.
    pub(super) other_cause: Option<Cause>,
    /// Whether, under the same `--rules`, the verdicts of only one run follow the gain.
    pub(super) rule_changed: bool,
    /// The providers that copy nothing.
    on_cpu: Vec<Arc<str>>,
}

impl Pairing {
    pub(super) fn new(old: &Header, new: &Header) -> Self {
        let (before, after) = (&old.settings, &new.settings);
        let common = after.ort_versions.iter().filter(|release| before.ort_versions.contains(release));
        let mut releases: Vec<_> = common.map(|&release| (release, release)).collect();
        releases.push((before.newest_release(), after.newest_release()));
        releases.dedup();
        let rule_changed = before.rules == after.rules && follows_gain(before) != follows_gain(after);
        let on_cpu = after.targets.iter().filter(|it| it.runs_on_cpu).map(|it| it.provider.clone()).collect();
        let others = [
            (!before.judges_like(after), Cause::Options),
            (old.zooscan != new.zooscan || rule_changed, Cause::Zooscan),
            (before.profiles != after.profiles && before.ort_versions == after.ort_versions, Cause::Profile),
        ];
        let other_cause = others.into_iter().find(|(differs, _)| *differs).map(|(_, cause)| cause);
        Self { releases, other_cause, rule_changed, on_cpu }
    }

    /// The providers whose share of a model's work moved by a point or more.
    pub(super) fn work_changes(&self, old: &Analysis, new: &Analysis) -> Vec<WorkChange> {
        let share = |assessment: &Assessment| Some(assessment.placement(View::AsIs)?.work?.work_percent);
        let change = |after: &Assessment| {
            let &(release, _) = self.releases.last().filter(|newest| newest.1 == after.ort_version)?;
            let (old_work_percent, new_work_percent) =
                (share(old.assessment(&after.provider, release)?)?, share(after)?);
            let moved = (old_work_percent.get() - new_work_percent.get()).abs() >= 1.0;
            moved.then(|| WorkChange { provider: after.provider.clone(), old_work_percent, new_work_percent })
        };
        new.assessments.iter().filter_map(change).collect()
    }

    /// Whether no verdict would have moved that way had both runs counted nodes.
    fn only_the_rule_explains(&self, before: &Assessment, after: &Assessment) -> bool {
        let runs_on_cpu = self.on_cpu.contains(&after.provider);
        let is_the_rule = |view| {
            let by_nodes =
                |it: &Assessment| it.placement(view).map(|placement| placement.verdict_by_nodes(runs_on_cpu));
            let moved = after.verdict(view).cmp(&before.verdict(view));
            moved.is_eq() || moved != by_nodes(after).cmp(&by_nodes(before))
        };
        self.rule_changed && View::BOTH.into_iter().all(is_the_rule)
    }

    /// The verdicts of the model at `path` that moved.
    pub(super) fn changes(&self, path: &str, old: &Analysis, new: &Analysis) -> Vec<VerdictChange> {
        let mut changes = Vec::new();
        for after in &new.assessments {
            let releases = self.releases.iter().filter(|(_, release)| *release == after.ort_version);
            let earlier = releases.filter_map(|&(release, _)| old.assessment(&after.provider, release));
            for before in earlier.filter(|before| verdicts(before) != verdicts(after)) {
                let cause = self.cause((old, before), (new, after));
                let cause =
                    cause.map(|it| if self.only_the_rule_explains(before, after) { Cause::Zooscan } else { it });
                changes.extend(cause.map(|cause| change(path, before, after, cause)));
            }
        }
        changes
    }

    /// `None` if the pairs within one release tell the whole story.
    fn cause(&self, (old, before): (&Analysis, &Assessment), (new, after): (&Analysis, &Assessment)) -> Option<Cause> {
        let model_changed = old.graph_differs(new);
        if before.ort_version == after.ort_version {
            // With no other cause, the model differs in a way that its digest leaves out.
            return Some(self.other_cause.filter(|_| !model_changed).unwrap_or(Cause::Model));
        }
        // A run that has both releases shows what the release alone does.
        let new_model_then = new.assessment(&after.provider, before.ort_version).map(verdicts);
        let old_model_now = old.assessment(&after.provider, after.ort_version).map(verdicts);
        if new_model_then == Some(verdicts(after)) || old_model_now == Some(verdicts(before)) {
            None
        } else if new_model_then == Some(verdicts(before)) || old_model_now == Some(verdicts(after)) {
            Some(Cause::RuntimeRelease)
        } else if model_changed {
            Some(Cause::ModelAndRuntimeRelease)
        } else {
            Some(self.other_cause.filter(|&cause| cause == Cause::Options).unwrap_or(Cause::RuntimeRelease))
        }
    }
}

fn verdicts(assessment: &Assessment) -> [Verdict; 2] {
    View::BOTH.map(|view| assessment.verdict(view))
}

fn change(path: &str, before: &Assessment, after: &Assessment, cause: Cause) -> VerdictChange {
    let ([old_verdict, old_fixed_verdict], [new_verdict, new_fixed_verdict]) = (verdicts(before), verdicts(after));
    let view = if old_verdict == new_verdict { View::IfFixed } else { View::AsIs };
    let both = before.placement(view).zip(after.placement(view));
    let [new_blockers, former_blockers] =
        both.map(|(old, new)| [blockers_beyond(new, old), blockers_beyond(old, new)]).unwrap_or_default();
    let mut detail =
        both.map_or_else(|| "only one run has facts on this provider".to_owned(), |(old, new)| figures(old, new));
    for (heading, blockers) in [("new blocker", &new_blockers), ("no longer blocked by", &former_blockers)] {
        detail.extend(blockers.iter().take(NAMED_BLOCKERS).map(|blocker| format!("; {heading} \"{}\"", blocker.cause)));
    }
    if let Some((old, new)) = both {
        detail.extend(new.failure().map(|failure| format!("; it fails: {failure}")));
        detail
            .extend(old.failure().filter(|_| new.failure().is_none()).map(|failure| format!("; it failed: {failure}")));
    }
    VerdictChange {
        path: path.to_owned(),
        provider: after.provider.clone(),
        old_ort_version: before.ort_version,
        new_ort_version: after.ort_version,
        old_verdict,
        new_verdict,
        old_fixed_verdict,
        new_fixed_verdict,
        cause,
        detail,
        new_blockers,
        former_blockers,
        old_work: before.placement(view).and_then(|placement| placement.work),
        new_work: after.placement(view).and_then(|placement| placement.work),
    }
}

fn blockers_beyond(one: &Placement, other: &Placement) -> Vec<NamedBlocker> {
    let named = |blocker: &Blocker| NamedBlocker { id: blocker.id().to_string(), cause: blocker.cause().to_owned() };
    one.blockers_beyond(other).map(named).collect()
}

fn figures(old: &Placement, new: &Placement) -> String {
    let share = |placement: &Placement| format!("{}/{}", placement.supported_nodes, placement.nodes);
    let work = match (old.work, new.work) {
        (Some(old), Some(new)) => {
            format!(
                ", work {}% -> {}%, estimated gain {} -> {}",
                old.work_percent, new.work_percent, old.gain, new.gain
            )
        }
        (None, Some(new)) => format!(", now {new}"),
        _ => String::new(),
    };
    format!("partitions {} -> {}, nodes {} -> {}{work}", old.partitions(), new.partitions(), share(old), share(new))
}
