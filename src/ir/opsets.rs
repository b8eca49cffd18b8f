//! The operator sets that a model imports.

use std::collections::BTreeMap;

use super::Name;
use crate::catalog::Domain;

/// The domains that a model imports, with their versions.
#[derive(Clone, Debug, Default)]
pub(crate) struct Opsets<'a>(BTreeMap<Name<'a>, u32>);

impl<'a> Opsets<'a> {
    /// The name of a domain, with the default one spelt out.
    pub(crate) fn spelt(domain: &'a [u8]) -> Name<'a> {
        Name(if domain.is_empty() { Domain::Onnx.name().as_bytes() } else { domain })
    }

    /// Returns the version that an earlier import gave: as in the runtime, the last one holds.
    pub(crate) fn import(&mut self, domain: &'a [u8], version: u32) -> Option<u32> {
        self.0.insert(Self::spelt(domain), version)
    }

    pub(crate) fn imported(&self, domain: &'a [u8]) -> Option<u32> {
        self.0.get(&Self::spelt(domain)).copied()
    }

    /// Where a domain is not imported, the runtime assumes its newest version.
    pub(crate) fn version(&self, domain: &'a [u8]) -> u32 {
        self.imported(domain).unwrap_or_else(|| Domain::find(domain).map_or(1, Domain::newest_opset))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Name<'a>, u32)> {
        self.0.iter().map(|(&domain, &version)| (domain, version))
    }
}
