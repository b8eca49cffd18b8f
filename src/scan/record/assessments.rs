//! How a model's assessments are stored. They are most of a run, so what repeats is kept once: releases that agree
//! share one entry, and on reading, models share the text of a cause.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::catalog::Release;
use crate::provider::{Assessment, Placement};

/// One provider, over releases in which it places the model alike.
#[derive(Serialize, Deserialize)]
struct Span<Text, Placed> {
    provider: Text,
    ort_versions: Vec<Release>,
    as_is: Option<Placed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    if_fixed: Option<Placed>,
}

pub(super) fn serialize<S: Serializer>(assessments: &[Assessment], serializer: S) -> Result<S::Ok, S::Error> {
    let spans = assessments.chunk_by(|a, b| a.provider == b.provider && a.as_is == b.as_is && a.if_fixed == b.if_fixed);
    serializer.collect_seq(spans.map(|span| Span {
        provider: &span[0].provider,
        ort_versions: span.iter().map(|assessment| assessment.ort_version).collect(),
        as_is: span[0].as_is.as_deref(),
        if_fixed: span[0].if_fixed.as_deref(),
    }))
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Assessment>, D::Error> {
    let spans = Vec::<Span<Arc<str>, Placement>>::deserialize(deserializer)?;
    let mut assessments = Vec::with_capacity(spans.iter().map(|span| span.ort_versions.len()).sum());
    for Span { mut provider, ort_versions, as_is, if_fixed } in spans {
        share(&mut provider);
        let (as_is, if_fixed) = (as_is.map(compact), if_fixed.map(compact));
        assessments.extend(ort_versions.into_iter().map(|ort_version| Assessment {
            provider: provider.clone(),
            ort_version,
            as_is: as_is.clone(),
            if_fixed: if_fixed.clone(),
        }));
    }
    Ok(assessments)
}

fn compact(mut placement: Placement) -> Arc<Placement> {
    placement.blockers.iter_mut().for_each(|blocker| share(&mut blocker.cause));
    placement.unchecked.iter_mut().for_each(|unchecked| share(&mut unchecked.condition));
    Arc::new(placement)
}

/// Swaps `text` for an equal one that this thread has read before.
fn share(text: &mut Arc<str>) {
    thread_local!(static SEEN: RefCell<FxHashSet<Arc<str>>> = RefCell::default());
    SEEN.with_borrow_mut(|seen| match seen.get(text) {
        Some(earlier) => *text = earlier.clone(),
        None => drop(seen.insert(text.clone())),
    });
}
