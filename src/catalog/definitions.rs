//! What each runtime release accepts: versions of the file formats, opsets, element types, and nodes of each operator.
//!
//! [`super::Schema`] is the newest account of an operator's version. A [`Definition`] is one release's account, which
//! may differ: `com.microsoft` operators gain inputs and attributes while they stay at version 1. Releases before the
//! oldest that lists its kernels are given that one's facts.

use AttributeKind::*;
use smallvec::SmallVec;

use super::Param::*;
use super::Status::Contrib;
use super::kernels::OLDEST;
use super::ops::{schema, var};
use super::{Domain, ElemSet, ElemType, Op, Release, Releases, Schema};

/// One entry for each release from [`OLDEST`] on.
type EachRelease<T> = [T; (Release::NEWEST.0 - OLDEST.0 + 1) as usize];

/// As a newest opset: the release does not know the domain, and takes any import of it.
const ANY: u8 = u8::MAX;

/// One version of an operator, as some releases define it.
#[derive(Clone, Copy)]
pub(crate) struct Definition {
    pub since: u32,
    releases: Releases,
    pub least_inputs: u8,
    pub least_outputs: u8,
    /// An index into `ATTRIBUTES`.
    attributes: u16,
    pub checks: Checks,
    /// An index into `OWN_SCHEMAS`, if its parameters and their types are not those in the catalog of operators.
    own_schema: Option<u8>,
}

/// How a node is held against its definition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Checks {
    Strict,
    /// It may have attributes that the definition does not list.
    AnyAttribute,
    /// ONNX's checker passes over Constant nodes and the operators that were once experimental.
    Unchecked,
    /// No node is accepted.
    Deprecated,
}

pub(crate) struct Attribute {
    pub name: &'static str,
    pub kind: AttributeKind,
    pub required: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum AttributeKind {
    Float,
    Int,
    String,
    Tensor,
    Graph,
    Floats,
    Ints,
    Strings,
    SparseTensor,
    TypeProto,
}

const fn def(since: u32, oldest: u8, newest: u8, least_inputs: u8, least_outputs: u8, attributes: u16) -> Definition {
    let releases = Releases::between(if oldest == OLDEST.0 { Release::OLDEST.0 } else { oldest }, newest);
    Definition { since, releases, least_inputs, least_outputs, attributes, checks: Checks::Strict, own_schema: None }
}

const fn optional(name: &'static str, kind: AttributeKind) -> Attribute {
    Attribute { name, kind, required: false }
}

const fn required(name: &'static str, kind: AttributeKind) -> Attribute {
    Attribute { name, kind, required: true }
}

impl Definition {
    const fn with_any_attribute(self) -> Self {
        Self { checks: Checks::AnyAttribute, ..self }
    }

    const fn unchecked(self) -> Self {
        Self { checks: Checks::Unchecked, ..self }
    }

    const fn deprecated(self) -> Self {
        Self { checks: Checks::Deprecated, ..self }
    }

    const fn taking(self, schema: u8) -> Self {
        Self { own_schema: Some(schema), ..self }
    }

    pub(crate) fn attributes(&self) -> &'static [Attribute] {
        ATTRIBUTES[self.attributes as usize]
    }
}

macro_rules! definitions {
    ($($op:ident: $definitions:tt)*) => {
        /// In ascending order of versions.
        fn in_any_release(op: Op) -> &'static [Definition] {
            match op {
                $(Op::$op => const { &$definitions },)*
                _ => &[],
            }
        }
    };
}

include!("generated/definitions.rs");

/// The definition that some releases give to a node.
#[derive(Clone, Copy)]
pub(crate) struct InForce {
    pub releases: Releases,
    pub definition: &'static Definition,
    pub schema: &'static Schema,
}

/// The definitions that a node of `op` gets under `opset`. A release that has none is in none of them.
pub(crate) fn in_force(op: Op, opset: u32) -> SmallVec<[InForce; 2]> {
    let (mut found, mut left) = (SmallVec::new(), Releases::ALL);
    for definition in in_any_release(op).iter().rev().filter(|definition| definition.since <= opset) {
        let releases = definition.releases & left;
        let own_schema = definition.own_schema.map(|index| &OWN_SCHEMAS[index as usize]);
        if let Some(schema) = own_schema.or(op.schema(definition.since)).filter(|_| !releases.is_empty()) {
            found.push(InForce { releases, definition, schema });
            left = left - releases;
        }
    }
    found
}

/// The releases that can hold a tensor of this type.
pub(crate) fn releases_with_type(elem: ElemType) -> Releases {
    Release::all().filter(|release| ElemSet(release.among(&ELEMENT_TYPES)).contains(elem)).collect()
}

impl Release {
    fn among<T: Copy>(self, each: &EachRelease<T>) -> T {
        each[self.0.saturating_sub(OLDEST.0) as usize]
    }

    pub(crate) fn newest_ir_version(self) -> i64 {
        self.among(&NEWEST_IR_VERSIONS).into()
    }

    pub(crate) fn newest_ort_format(self) -> u32 {
        self.among(&NEWEST_ORT_FORMATS).into()
    }

    /// The newest opset that a model may import, and the one that it gets if it imports none.
    pub(crate) fn newest_opset(self, domain: Domain) -> u32 {
        let name = if domain == Domain::Onnx { "" } else { domain.name() };
        self.opset_limit(name.as_bytes()).unwrap_or(domain.newest_opset())
    }

    /// The newest opset that passes for a domain as an import spells it. The spelling `ai.onnx` has no limit.
    pub(crate) fn opset_limit(self, domain: &[u8]) -> Option<u32> {
        let (_, limits) = NEWEST_OPSETS.iter().find(|(name, _)| name.as_bytes() == domain)?;
        Some(self.among(limits)).filter(|&limit| limit != ANY).map(u32::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_release_has_its_own_limits() {
        let limits = |minor| (Release(minor).newest_ir_version(), Release(minor).newest_opset(Domain::Onnx));
        assert_eq!([limits(17), limits(18), limits(24)], [(9, 20), (10, 21), (13, 25)]);
        assert_eq!(Release(17).opset_limit(b"ai.onnx.ml"), Some(4));
        assert_eq!(Release(17).opset_limit(b"my.own"), None);
        assert_eq!(releases_with_type(ElemType::Float), Releases::ALL);
        assert_eq!(releases_with_type(ElemType::Complex64), Releases::NONE);
    }

    #[test]
    fn a_release_takes_the_newest_definition_that_it_has() {
        let versions =
            |op, opset| Vec::from_iter(in_force(op, opset).iter().map(|it| (it.definition.since, it.releases)));
        assert_eq!(versions(Op::Conv, 17), [(11, Releases::ALL)]);
        assert_eq!(versions(Op::Conv, 22), [(22, Releases::since(21)), (11, Releases::until(20))]);
        assert_eq!(
            versions(Op::MsPagedAttention, 1).iter().fold(Releases::NONE, |all, it| all | it.1),
            Releases::since(23)
        );
        assert!(versions(Op::Gelu, 19).is_empty());
    }
}
