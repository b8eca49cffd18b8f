//! A placement in `scan.json`, where its lists are rows. Programs unpack those, so each row's id is in a list beside it.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::device::Decimal;
use super::work::WorkRow;
use super::{Blocker, CauseKind, Outcome, Placement, Reason, Refusals, Unchecked, Verdict};

/// Borrowed from the file where it has no escapes.
#[derive(Serialize, Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// The cause, its kind, its nodes, and the outcome without it.
type BlockerRow<'a> = (Text<'a>, CauseKind, u32, Option<(u32, u32, Verdict)>);

#[derive(Serialize, Deserialize)]
struct Rows<'a> {
    verdict: Verdict,
    /// The sentence and its id.
    #[serde(borrow, default, skip_serializing_if = "Option::is_none")]
    failure: Option<(Text<'a>, Text<'a>)>,
    #[serde(borrow, default, skip_serializing_if = "Vec::is_empty")]
    cautions: Vec<(Text<'a>, Text<'a>)>,
    nodes: u32,
    supported_nodes: u32,
    subgraph_nodes: u32,
    partition_sizes: Cow<'a, [u32]>,
    refused: Refusals,
    #[serde(borrow)]
    blockers: Vec<BlockerRow<'a>>,
    #[serde(borrow)]
    unchecked: Vec<(Text<'a>, u32)>,
    /// Runs of zooscan 0.1.0 have no ids.
    #[serde(borrow, default, skip_serializing_if = "Vec::is_empty")]
    blocker_ids: Vec<Text<'a>>,
    #[serde(borrow, default, skip_serializing_if = "Vec::is_empty")]
    unchecked_ids: Vec<Text<'a>>,
    /// Nor have they these.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    work: Option<WorkRow>,
    #[serde(default, skip_serializing_if = "<[u16]>::is_empty")]
    partition_work: Cow<'a, [u16]>,
    /// In hundredths, the gain without each blocker; 0 for one that has no outcome.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    blocker_gains: Vec<u32>,
}

fn texts(reason: &Reason) -> (Text<'_>, Text<'_>) {
    let (sentence, id) = reason.parts();
    (Text(sentence.into()), Text(id.as_str().into()))
}

fn gain_without(blocker: &Blocker) -> u32 {
    blocker.without.and_then(|then| then.gain).map_or(0, |gain| gain.0)
}

impl Serialize for Placement {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let blockers = self.blockers.iter().map(|Blocker { cause, kind, nodes, without }| {
            (texts(cause).0, *kind, *nodes, without.map(|then| (then.supported_nodes, then.partitions, then.verdict)))
        });
        let Self { verdict, nodes, supported_nodes, subgraph_nodes, refused, .. } = *self;
        let partition_sizes = Cow::Borrowed(&*self.partition_sizes);
        Rows {
            verdict,
            failure: self.failure.as_ref().map(texts),
            cautions: self.cautions.iter().map(texts).collect(),
            nodes,
            supported_nodes,
            subgraph_nodes,
            partition_sizes,
            refused,
            blockers: blockers.collect(),
            unchecked: self.unchecked.iter().map(|it| (texts(&it.condition).0, it.nodes)).collect(),
            blocker_ids: self.blockers.iter().map(|it| texts(&it.cause).1).collect(),
            unchecked_ids: self.unchecked.iter().map(|it| texts(&it.condition).1).collect(),
            work: self.work.map(WorkRow::from),
            partition_work: Cow::Borrowed(&self.partition_work),
            blocker_gains: self.work.map(|_| self.blockers.iter().map(gain_without).collect()).unwrap_or_default(),
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Placement {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let rows = Rows::deserialize(deserializer)?;
        let reason = |Text(sentence): &Text, id: Option<&Text>| Reason::stored(sentence, id.map_or("", |id| &id.0));
        let gain = |at| rows.blocker_gains.get(at).copied().map(Decimal);
        let blockers = rows.blockers.iter().enumerate().map(|(at, &(ref cause, kind, nodes, without))| Blocker {
            cause: reason(cause, rows.blocker_ids.get(at)),
            kind,
            nodes,
            without: without.map(|(supported_nodes, partitions, verdict)| Outcome {
                supported_nodes,
                partitions,
                verdict,
                gain: gain(at),
            }),
        });
        let unchecked = rows.unchecked.iter().enumerate().map(|(at, (condition, nodes))| Unchecked {
            condition: reason(condition, rows.unchecked_ids.get(at)),
            nodes: *nodes,
        });
        let (blockers, unchecked) = (blockers.collect(), unchecked.collect());
        let failure = rows.failure.as_ref().map(|(sentence, id)| reason(sentence, Some(id)));
        let cautions = rows.cautions.iter().map(|(sentence, id)| reason(sentence, Some(id))).collect();
        let Rows { verdict, nodes, supported_nodes, subgraph_nodes, refused, .. } = rows;
        let partition_sizes = rows.partition_sizes.into();
        Ok(Self {
            verdict,
            failure,
            cautions,
            nodes,
            supported_nodes,
            subgraph_nodes,
            partition_sizes,
            work: rows.work.map(Into::into),
            partition_work: rows.partition_work.into(),
            refused,
            blockers,
            unchecked,
        })
    }
}
