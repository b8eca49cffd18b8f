//! How a model's assessments are stored. They are most of a run, and a rescan's time goes into reading and writing them.
//!
//! So releases that agree share one entry, a blocker is a row instead of an object, and on reading, all models share
//! the text of a cause.

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::catalog::Release;
use crate::provider::{Assessment, Blocker, CauseKind, Outcome, Placement, Refusals, Unchecked, Verdict};

/// One provider, over releases in which it places the model alike.
#[derive(Serialize, Deserialize)]
struct Span<'a> {
    #[serde(borrow)]
    provider: Cow<'a, str>,
    ort_versions: Vec<Release>,
    #[serde(borrow)]
    as_is: Option<Stored<'a>>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    if_fixed: Option<Stored<'a>>,
}

/// A [`Placement`].
#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    verdict: Verdict,
    nodes: u32,
    supported_nodes: u32,
    subgraph_nodes: u32,
    partition_sizes: Cow<'a, [u32]>,
    refused: Refusals,
    #[serde(borrow)]
    blockers: Vec<BlockerRow<'a>>,
    #[serde(borrow)]
    unchecked: Vec<UncheckedRow<'a>>,
}

/// The cause, its kind, its nodes, and the supported nodes, partitions and verdict without it.
#[derive(Serialize, Deserialize)]
struct BlockerRow<'a>(#[serde(borrow)] Cow<'a, str>, CauseKind, u32, Option<(u32, u32, Verdict)>);

/// The condition and its nodes.
#[derive(Serialize, Deserialize)]
struct UncheckedRow<'a>(#[serde(borrow)] Cow<'a, str>, u32);

pub(super) fn serialize<S: Serializer>(assessments: &[Assessment], serializer: S) -> Result<S::Ok, S::Error> {
    let spans = assessments.chunk_by(|a, b| a.provider == b.provider && a.as_is == b.as_is && a.if_fixed == b.if_fixed);
    serializer.collect_seq(spans.map(|span| Span {
        provider: Cow::Borrowed(&span[0].provider),
        ort_versions: span.iter().map(|assessment| assessment.ort_version).collect(),
        as_is: span[0].as_is.as_deref().map(Stored::of),
        if_fixed: span[0].if_fixed.as_deref().map(Stored::of),
    }))
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Assessment>, D::Error> {
    let spans = Vec::<Span>::deserialize(deserializer)?;
    let mut assessments = Vec::with_capacity(spans.iter().map(|span| span.ort_versions.len()).sum());
    for Span { provider, ort_versions, as_is, if_fixed } in spans {
        let (as_is, if_fixed) = (as_is.map(Stored::placement), if_fixed.map(Stored::placement));
        assessments.extend(ort_versions.into_iter().map(|ort_version| Assessment {
            provider: shared(&provider),
            ort_version,
            as_is: as_is.clone(),
            if_fixed: if_fixed.clone(),
        }));
    }
    Ok(assessments)
}

impl<'a> Stored<'a> {
    fn of(placement: &'a Placement) -> Self {
        let Placement { verdict, nodes, supported_nodes, subgraph_nodes, refused, .. } = *placement;
        let blocker = |blocker: &'a Blocker| {
            let without = blocker.without.map(|then| (then.supported_nodes, then.partitions, then.verdict));
            BlockerRow(Cow::Borrowed(&blocker.cause), blocker.kind, blocker.nodes, without)
        };
        let unchecked = |unchecked: &'a Unchecked| UncheckedRow(Cow::Borrowed(&unchecked.condition), unchecked.nodes);
        Self {
            verdict,
            nodes,
            supported_nodes,
            subgraph_nodes,
            partition_sizes: Cow::Borrowed(&placement.partition_sizes),
            refused,
            blockers: placement.blockers.iter().map(blocker).collect(),
            unchecked: placement.unchecked.iter().map(unchecked).collect(),
        }
    }

    fn placement(self) -> Arc<Placement> {
        let Self { verdict, nodes, supported_nodes, subgraph_nodes, refused, .. } = self;
        let outcome = |(supported_nodes, partitions, verdict)| Outcome { supported_nodes, partitions, verdict };
        let blocker = |&BlockerRow(ref cause, kind, nodes, without): &BlockerRow| Blocker {
            cause: shared(cause),
            kind,
            nodes,
            without: without.map(outcome),
        };
        let unchecked = |row: &UncheckedRow| Unchecked { condition: shared(&row.0), nodes: row.1 };
        Arc::new(Placement {
            verdict,
            nodes,
            supported_nodes,
            subgraph_nodes,
            partition_sizes: self.partition_sizes.into_owned(),
            refused,
            blockers: self.blockers.iter().map(blocker).collect(),
            unchecked: self.unchecked.iter().map(unchecked).collect(),
        })
    }
}

/// The one copy of `text` that this thread keeps.
fn shared(text: &str) -> Arc<str> {
    thread_local!(static SEEN: RefCell<FxHashSet<Arc<str>>> = RefCell::default());
    SEEN.with_borrow_mut(|seen| {
        seen.get(text).cloned().unwrap_or_else(|| {
            let text = Arc::<str>::from(text);
            seen.insert(text.clone());
            text
        })
    })
}
