//! What is found about one model and one provider: small, owned, and stored in a run.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::reason::Ground;
use super::{Placement, Reason, Rules, Verdict};
use crate::catalog::Release;
use crate::loadable::Loading;

/// The two ways in which every model is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum View {
    /// With its inputs as they are declared, or with the sizes that were given.
    AsIs,
    /// With its input shapes fixed.
    IfFixed,
}

impl View {
    pub(crate) const BOTH: [Self; 2] = [Self::AsIs, Self::IfFixed];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::AsIs => "as is",
            Self::IfFixed => "if fixed",
        }
    }
}

/// One model under one provider in one runtime release.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Assessment {
    pub provider: Arc<str>,
    pub ort_version: Release,
    /// `None` where there are no facts about the provider in that release.
    pub as_is: Option<Arc<Placement>>,
    /// `None` also where fixing the inputs changes nothing; see [`Self::placement`].
    pub if_fixed: Option<Arc<Placement>>,
}

impl Assessment {
    pub(crate) fn placement(&self, view: View) -> Option<&Placement> {
        self.if_fixed.as_deref().filter(|_| view == View::IfFixed).or(self.as_is.as_deref())
    }

    /// Makes both verdicts NO if the release does not load the model. No blocker is then worth removing.
    ///
    /// A fault in an optimizer above BASIC strikes only nodes that stay on the CPU, and only at that level. So the figures
    /// stand, and the cause is the first caution instead of a failure. The checker's figures ask nothing of the runtime,
    /// and stand beside the failure.
    pub(crate) fn heed(&mut self, loading: &Loading, rules: Rules) {
        let Some(cause) = loading.refusal(self.ort_version) else { return };
        let is_caution = loads_at_basic(loading, self.ort_version) && self.as_is.is_some();
        if !is_caution && (rules == Rules::Provider || self.as_is.is_none()) {
            let nodes = self.as_is.as_ref().map_or(0, |placement| placement.nodes);
            (self.as_is, self.if_fixed) = (Some(Arc::new(Placement { nodes, ..Placement::default() })), None);
        }
        let place = if is_caution { " on the CPU" } else { "" };
        let reason = Reason::new(None, Ground::NotLoaded, &format!("the model does not load{place}: {cause}"));
        for placement in [&mut self.as_is, &mut self.if_fixed].into_iter().flatten().map(Arc::make_mut) {
            placement.verdict = Verdict::No;
            placement.blockers.iter_mut().flat_map(|it| &mut it.without).for_each(|then| then.verdict = Verdict::No);
            if is_caution {
                placement.cautions = [&reason].into_iter().chain(&placement.cautions).cloned().collect();
            } else {
                placement.failure = Some(reason.clone());
            }
        }
    }

    pub(crate) fn verdict(&self, view: View) -> Verdict {
        self.placement(view).map_or(Verdict::Unknown, |placement| placement.verdict)
    }
}

/// Whether the release refuses the model, but would load it at the BASIC level.
pub(super) fn loads_at_basic(loading: &Loading, release: Release) -> bool {
    loading.obstacle(release).is_some_and(|obstacle| obstacle.above_basic)
}
