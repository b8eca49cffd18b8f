//! A placement in `scan.json`, where its lists are rows. Programs unpack those, so each row's id is in a list beside it.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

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
}

fn texts(reason: &Reason) -> (Text<'_>, Text<'_>) {
    let (sentence, id) = reason.parts();
    (Text(sentence.into()), Text(id.as_str().into()))
}

impl Serialize for Placement {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let blockers = self.blockers.iter().map(|Blocker { cause, kind, nodes, without }| {
            let (cause, id) = texts(cause);
            ((cause, *kind, *nodes, without.map(|then| (then.supported_nodes, then.partitions, then.verdict))), id)
        });
        let unchecked = self.unchecked.iter().map(|Unchecked { condition, nodes }| {
            let (condition, id) = texts(condition);
            ((condition, *nodes), id)
        });
        let ((blockers, blocker_ids), (unchecked, unchecked_ids)) = (blockers.unzip(), unchecked.unzip());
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
            blockers,
            unchecked,
            blocker_ids,
            unchecked_ids,
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Placement {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let rows = Rows::deserialize(deserializer)?;
        let reason = |Text(sentence): &Text, id: Option<&Text>| Reason::stored(sentence, id.map_or("", |id| &id.0));
        let outcome = |(supported_nodes, partitions, verdict)| Outcome { supported_nodes, partitions, verdict };
        let blockers = rows.blockers.iter().enumerate().map(|(at, &(ref cause, kind, nodes, without))| Blocker {
            cause: reason(cause, rows.blocker_ids.get(at)),
            kind,
            nodes,
            without: without.map(outcome),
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
            refused,
            blockers,
            unchecked,
        })
    }
}
