//! A model that is renamed must not escape the comparison with its earlier self.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::{Analysis, Port};
use crate::run::ModelRecord;

#[derive(Debug, Serialize)]
pub(crate) struct Rename {
    pub(crate) old: String,
    pub(crate) new: String,
}

/// Each removed and added model that alone among them share the names of their inputs and outputs.
pub(super) fn pairs<'r>(
    removed: &[&'r ModelRecord],
    added: &[&'r ModelRecord],
) -> Vec<(&'r ModelRecord, &'r ModelRecord)> {
    let mut by_names = BTreeMap::<_, [Vec<&ModelRecord>; 2]>::new();
    for (side, models) in [removed, added].into_iter().enumerate() {
        for &model in models {
            model
                .analysis
                .as_deref()
                .inspect(|analysis| by_names.entry(names(analysis)).or_default()[side].push(model));
        }
    }
    let alone = by_names.into_values().filter(|[removed, added]| removed.len() == 1 && added.len() == 1);
    alone.map(|[removed, added]| (removed[0], added[0])).collect()
}

fn names(analysis: &Analysis) -> [Vec<&str>; 2] {
    [&analysis.inputs, &analysis.outputs].map(|ports| {
        let mut names: Vec<_> = ports.iter().map(|port: &Port| port.name.as_str()).collect();
        names.sort_unstable();
        names
    })
}
