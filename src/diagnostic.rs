//! Warnings. Programs go by a warning's id, and people read its sentence, which may be reworded.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a warning is about. JSON spells it in snake case, and a spelling never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum WarningId {
    AbsentWeights,
    UnsortedNodes,
    RepeatedOpset,
    NewerOpset,
    OrtFormatVersion,
    /// Inference finds that a node cannot run, or contradicts a declared type.
    Contradiction,
    UnknownOperator,
    CustomOperator,
    NoKernel,
    DomainNotImported,
    TrainingInfo,
    StaleShapes,
    TooManyWarnings,
    /// A search left out files that may hold models.
    PassedOver,
    IdleGlob,
    NoKernelFacts,
    /// From a run that another release stored.
    #[serde(other)]
    Other,
}

/// Something that may make a result wrong. It displays as a sentence, and is ordered by that.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Warning {
    pub(crate) text: String,
    pub(crate) id: WarningId,
}

impl WarningId {
    pub(crate) fn says(self, text: impl Into<String>) -> Warning {
        Warning { text: text.into(), id: self }
    }
}

impl Warning {
    /// What it is about, as JSON spells it in `warning_ids`, such as `absent_weights`.
    pub fn id(&self) -> &'static str {
        self.id.into()
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
impl PartialEq<&str> for Warning {
    fn eq(&self, text: &&str) -> bool {
        self.text == *text
    }
}

/// Warnings as every JSON has them: the sentences, and beside them their ids. It is flattened into its object.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct JsonWarnings {
    warnings: Vec<String>,
    warning_ids: Vec<WarningId>,
}

impl From<&[Warning]> for JsonWarnings {
    fn from(all: &[Warning]) -> Self {
        let (warnings, warning_ids) = all.iter().map(|warning| (warning.text.clone(), warning.id)).unzip();
        Self { warnings, warning_ids }
    }
}

/// For a flattened list of warnings in a stored run, which leaves both fields out if there is none.
pub(crate) mod stored {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{JsonWarnings, Warning, WarningId};

    pub(crate) fn serialize<S: Serializer>(warnings: &[Warning], serializer: S) -> Result<S::Ok, S::Error> {
        (!warnings.is_empty()).then(|| JsonWarnings::from(warnings)).serialize(serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Warning>, D::Error> {
        let JsonWarnings { warnings, warning_ids } = JsonWarnings::deserialize(deserializer)?;
        let ids = warning_ids.into_iter().chain(std::iter::repeat(WarningId::Other));
        Ok(ids.zip(warnings).map(|(id, text)| id.says(text)).collect())
    }
}
