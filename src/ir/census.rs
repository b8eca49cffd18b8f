//! Which operators a model uses, and how often.

use serde::{Deserialize, Serialize};

use super::{Format, Model};

/// The operators of the main graph and its subgraphs, sorted by domain, name and opset.
pub(crate) type Census = Vec<CensusEntry>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct CensusEntry {
    pub domain: String,
    pub operator: String,
    /// The imported version of the domain; in the ORT format, the operator's own version.
    pub opset: u32,
    pub nodes: usize,
    /// Whether the model imports the domain. The runtime's config script drops operators whose domain it does not.
    pub imported: bool,
}

impl Model<'_> {
    /// Counts the nodes as they are now; right after loading, that is as written.
    pub(crate) fn census(&self) -> Census {
        let mut counts = vec![0; self.operators().len()];
        self.all_nodes().for_each(|node| counts[self[node].operator.index] += 1);
        let used = self.operators().iter().zip(counts).filter(|&(_, nodes)| nodes > 0);
        let mut census: Census = used
            .map(|(operator, nodes)| CensusEntry {
                domain: operator.domain.text().into_owned(),
                operator: operator.op_type.text().into_owned(),
                opset: operator.opset,
                nodes,
                imported: self.format == Format::Ort || self.opsets.imported(operator.domain.0).is_some(),
            })
            .collect();
        census.sort_unstable();
        census
    }
}
