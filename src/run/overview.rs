//! What follows from a run as a whole. It is worked out once, so that the reports only have to spell it.

use rustc_hash::FxHashMap;

use super::{Run, Summary};
use crate::config::Config;
use crate::fix::rewrite_for;
use crate::needs::Kernel;
use crate::provider::{ZooBlocker, rank_blockers};

pub(crate) struct Overview<'r> {
    pub(crate) run: &'r Run,
    pub(crate) summary: Summary,
    pub(crate) config: Config,
    /// For each of the run's models, the kernels that no other needs: what the build would shed without it.
    pub(crate) own_kernels: Vec<Vec<Kernel>>,
    /// The bytes of those kernels.
    pub(crate) own_bytes: Vec<u64>,
    /// By domain, operator and opset.
    pub(crate) operators: Vec<OperatorUse<'r>>,
    /// Of every provider, release and view, the most rewarding first.
    pub(crate) blockers: Vec<ZooBlocker>,
    /// For each of those, the rewrite of `fix` that is for it.
    pub(crate) rewrites: Vec<Option<&'static str>>,
}

/// One operator at one opset, as written in the models.
pub(crate) struct OperatorUse<'r> {
    pub(crate) domain: &'r str,
    pub(crate) operator: &'r str,
    pub(crate) opset: u32,
    pub(crate) models: usize,
    pub(crate) nodes: usize,
}

impl<'r> Overview<'r> {
    pub(crate) fn of(run: &'r Run, one_thread: bool) -> Self {
        let assessments = || run.analyses().flat_map(|(_, analysis)| &analysis.assessments);
        let build = || {
            let (config, own_kernels) = (run.config(), own_kernels(run));
            let scale = config.scale(run.header.settings.release());
            let own_bytes = own_kernels.iter().map(|own| scale.bytes_shed(own)).collect();
            (Summary::of(run, &config, scale.size), config, own_kernels, own_bytes)
        };
        let ((summary, config, own_kernels, own_bytes), (operators, blockers)) =
            crate::threads::both(one_thread, build, || (operators(run), rank_blockers(assessments())));
        let mut known = FxHashMap::default();
        let ids = blockers.iter().map(|blocker| blocker.cause.id());
        let rewrites = ids.map(|id| *known.entry(id).or_insert_with(|| rewrite_for(id))).collect();
        Self { run, summary, config, own_kernels, own_bytes, operators, blockers, rewrites }
    }
}

fn own_kernels(run: &Run) -> Vec<Vec<Kernel>> {
    let needs: Vec<_> = run.served().flatten().collect();
    let mut costs = crate::needs::costs(&needs, run.header.settings.release()).into_iter();
    run.served().map(|needs| needs.and_then(|_| costs.next()).unwrap_or_default()).collect()
}

fn operators(run: &Run) -> Vec<OperatorUse<'_>> {
    let mut uses = FxHashMap::default();
    for entry in run.analyses().flat_map(|(_, analysis)| &analysis.operators) {
        let key @ (domain, operator, opset) = (entry.domain.as_str(), entry.operator.as_str(), entry.opset);
        let used = uses.entry(key).or_insert(OperatorUse { domain, operator, opset, models: 0, nodes: 0 });
        used.models += 1;
        used.nodes += entry.nodes;
    }
    let mut uses: Vec<_> = uses.into_values().collect();
    uses.sort_unstable_by_key(|used| (used.domain, used.operator, used.opset));
    uses
}
