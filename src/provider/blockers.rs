//! Causes of fallback over a whole zoo, ranked by what removing each would gain.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Assessment, Blocker, CauseKind, Interner, Placement, Reason, Verdict, View};
use crate::catalog::Release;
use crate::text::counted;

/// One cause, summed over the models that have it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ZooBlocker {
    pub provider: Arc<str>,
    pub ort_version: Release,
    pub view: View,
    /// As it is put for the model in which it has the most nodes.
    pub cause: Reason,
    pub kind: CauseKind,
    pub models: usize,
    pub nodes: usize,
    /// The nodes that the provider would gain without it.
    pub freed_nodes: usize,
    pub partitions: usize,
    pub partitions_without: usize,
    /// Models whose verdict would rise to YES without it.
    pub become_yes: usize,
    /// Models whose verdict would rise to MAYBE without it.
    pub become_maybe: usize,
    /// In hundredths: by how much the models' gains would rise without it, added up. `None` for a run without gains.
    gain_added: Option<u64>,
    /// The nodes that it has in that model.
    most_nodes: u32,
}

impl ZooBlocker {
    fn new(assessment: &Assessment, view: View, blocker: &Blocker) -> Self {
        Self {
            provider: assessment.provider.clone(),
            ort_version: assessment.ort_version,
            view,
            cause: blocker.cause.clone(),
            kind: blocker.kind,
            models: 0,
            nodes: 0,
            freed_nodes: 0,
            partitions: 0,
            partitions_without: 0,
            become_yes: 0,
            become_maybe: 0,
            gain_added: None,
            most_nodes: blocker.nodes,
        }
    }

    fn add(&mut self, placement: &Placement, blocker: &Blocker) {
        if blocker.cause.address() == self.cause.address() {
            self.most_nodes = self.most_nodes.max(blocker.nodes);
        } else if (blocker.nodes, &blocker.cause) > (self.most_nodes, &self.cause) {
            (self.most_nodes, self.cause) = (blocker.nodes, blocker.cause.clone());
        }
        self.models += 1;
        self.nodes += blocker.nodes as usize;
        self.partitions += placement.partitions() as usize;
        self.partitions_without += blocker.without.map_or(placement.partitions(), |then| then.partitions) as usize;
        if let Some(then) = blocker.without {
            self.freed_nodes += then.supported_nodes.saturating_sub(placement.supported_nodes) as usize;
            if let (Some(now), Some(gain)) = (placement.work, then.gain) {
                *self.gain_added.get_or_insert(0) += u64::from(gain.0.saturating_sub(now.gain.0));
            }
            let rises_to = |verdict| usize::from(then.verdict == verdict && verdict > placement.verdict);
            self.become_yes += rises_to(Verdict::Yes);
            self.become_maybe += rises_to(Verdict::Maybe);
        }
    }

    /// By how much the estimated gains of its models would rise without it, added up.
    pub(crate) fn gain_added(&self) -> Option<f64> {
        self.gain_added.map(|hundredths| hundredths as f64 / 100.0)
    }

    /// What removing it alone would do: `14 partitions become 1; 9 models become YES`.
    pub(crate) fn effect(&self) -> String {
        let mut words = String::with_capacity(80);
        let mut change = |count: usize, noun: &str, result: &str| {
            let (separator, verb) =
                (if words.is_empty() { "" } else { "; " }, if count == 1 { " becomes " } else { "s become " });
            words.extend([separator, itoa::Buffer::new().format(count), " ", noun, verb, result]);
        };
        if self.partitions != self.partitions_without {
            change(self.partitions, "partition", itoa::Buffer::new().format(self.partitions_without));
        }
        let rises = [(self.become_yes, Verdict::Yes), (self.become_maybe, Verdict::Maybe)];
        rises.iter().filter(|rise| rise.0 > 0).for_each(|&(count, verdict)| change(count, "model", verdict.name()));
        match (self.partitions == self.partitions_without && self.freed_nodes > 0, words.is_empty()) {
            (true, true) => format!("the provider gains {}", counted(self.freed_nodes, "node")),
            (true, false) => format!("the provider gains {}; {words}", counted(self.freed_nodes, "node")),
            (false, true) => "nothing changes, as its nodes have other causes too".into(),
            (false, false) => words,
        }
    }
}

/// The blockers of every provider, release and view, the most rewarding first. The order of `assessments` has no effect.
pub(crate) fn rank_blockers<'r>(assessments: impl IntoIterator<Item = &'r Assessment>) -> Vec<ZooBlocker> {
    let (mut found, mut providers, mut ids) = (FxHashMap::default(), Interner::default(), Interner::default());
    // Equal reasons mostly share their text, so its address spares the look at the id.
    let (mut id_at, mut ranked) = (FxHashMap::default(), Vec::new());
    for assessment in assessments {
        let provider = providers.number(&assessment.provider);
        for view in View::BOTH {
            let Some(placement) = assessment.placement(view) else { continue };
            for blocker in &placement.blockers {
                let id = *id_at.entry(blocker.cause.address()).or_insert_with(|| ids.number(blocker.id().as_str()));
                let row =
                    *found.entry((provider as u32, assessment.ort_version, view, id as u32)).or_insert_with(|| {
                        ranked.push(ZooBlocker::new(assessment, view, blocker));
                        ranked.len() - 1
                    });
                ranked[row].add(placement, blocker);
            }
        }
    }
    let gain = |row: &ZooBlocker| {
        let saved_partitions = row.partitions.saturating_sub(row.partitions_without);
        (row.gain_added.unwrap_or(0), row.become_yes, row.become_maybe, saved_partitions, row.freed_nodes, row.nodes)
    };
    ranked.sort_unstable_by(|a, b| {
        let by_target = || (&a.provider, a.ort_version, a.view).cmp(&(&b.provider, b.ort_version, b.view));
        gain(b).cmp(&gain(a)).then_with(by_target).then_with(|| a.cause.cmp(&b.cause))
    });
    ranked
}
