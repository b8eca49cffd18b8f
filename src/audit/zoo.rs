//! Which findings matter to the user's own models.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::{Audit, Finding};
use crate::ir::Operator;
use crate::load::LoadError;
use crate::model;
use crate::sorting;
use crate::source::Location;

/// The findings that touch one model, by their place in [`Audit::findings`].
pub(crate) struct Usage(Vec<usize>);

impl Audit {
    /// Decodes the model, as a census leaves out local functions, which the runtime inlines before it optimises.
    pub(crate) fn usage(&self, location: &Location) -> Result<Usage, LoadError> {
        let in_force: BTreeSet<_> = model::read(location, |model| {
            model.operators().iter().filter_map(|operator| self.in_force(operator)).collect()
        })?;
        let touches = |Finding { domain, operator, missing, .. }: &Finding| {
            missing.iter().any(|&version| in_force.contains(&(domain.clone(), operator.clone(), version)))
        };
        Ok(Usage((0..self.findings.len()).filter(|&index| touches(&self.findings[index])).collect()))
    }

    /// An operator's domain, name, and version as the audited runtime would resolve it.
    fn in_force(&self, operator: &Operator) -> Option<(String, String, u32)> {
        let (domain, name) = (operator.domain.to_string(), operator.op_type.to_string());
        let version = *self.versions.of(&domain, &name)?.range(..=operator.opset).next_back()?;
        Some((domain, name, version))
    }

    /// Puts the findings that touch the most models first.
    pub(crate) fn rank(&mut self, zoo: &[Usage]) {
        let mut counts = vec![0; self.findings.len()];
        zoo.iter().flat_map(|usage| &usage.0).for_each(|&index| counts[index] += 1);
        self.findings.iter_mut().zip(counts).for_each(|(finding, count)| finding.models = Some(count));
        sorting::sort_by_key(&mut self.findings, |finding| Reverse(finding.models));
    }
}
