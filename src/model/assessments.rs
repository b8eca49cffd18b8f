//! How a model's assessments are stored. They are most of a run, and a rescan's time goes into reading and writing them.
//!
//! So releases that agree share one entry, and on reading they share one placement again.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::catalog::Release;
use crate::provider::{Assessment, Interner, Placement};

/// One provider, over releases in which it places the model alike.
#[derive(Serialize, Deserialize)]
struct Span<'a> {
    #[serde(borrow)]
    provider: Cow<'a, str>,
    ort_versions: Vec<Release>,
    as_is: Option<Arc<Placement>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    if_fixed: Option<Arc<Placement>>,
}

pub(super) fn serialize<S: Serializer>(assessments: &[Assessment], serializer: S) -> Result<S::Ok, S::Error> {
    let spans = assessments.chunk_by(|a, b| a.provider == b.provider && a.as_is == b.as_is && a.if_fixed == b.if_fixed);
    serializer.collect_seq(spans.map(|span| Span {
        provider: Cow::Borrowed(&span[0].provider),
        ort_versions: span.iter().map(|assessment| assessment.ort_version).collect(),
        as_is: span[0].as_is.clone(),
        if_fixed: span[0].if_fixed.clone(),
    }))
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Assessment>, D::Error> {
    let spans = Vec::<Span>::deserialize(deserializer)?;
    let mut assessments = Vec::with_capacity(spans.iter().map(|span| span.ort_versions.len()).sum());
    for Span { provider, ort_versions, as_is, if_fixed } in spans {
        let provider = Interner::shared(&provider);
        assessments.extend(ort_versions.into_iter().map(|ort_version| Assessment {
            provider: provider.clone(),
            ort_version,
            as_is: as_is.clone(),
            if_fixed: if_fixed.clone(),
        }));
    }
    Ok(assessments)
}
