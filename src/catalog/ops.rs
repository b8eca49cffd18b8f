//! Every operator that ONNX or ONNX Runtime defines, and the types that each of its versions takes and gives.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use Param::{Mixed, Optional, Single, Variadic};
use Status::{Contrib, Deprecated, Standard};

use super::ElemSet;

/// An operator domain that the catalog knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Domain {
    Onnx,
    Ml,
    Preview,
    Training,
    Microsoft,
    Nchwc,
    Nhwc,
}

impl Domain {
    const ALL: [Self; 7] =
        [Self::Onnx, Self::Ml, Self::Preview, Self::Training, Self::Microsoft, Self::Nchwc, Self::Nhwc];

    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Onnx => "ai.onnx",
            Self::Ml => "ai.onnx.ml",
            Self::Preview => "ai.onnx.preview",
            Self::Training => "ai.onnx.preview.training",
            Self::Microsoft => "com.microsoft",
            Self::Nchwc => "com.microsoft.nchwc",
            Self::Nhwc => "com.ms.internal.nhwc",
        }
    }

    /// Takes both spellings of the default domain.
    pub(crate) fn find(name: &[u8]) -> Option<Self> {
        if name.is_empty() {
            return Some(Self::Onnx);
        }
        Self::ALL.into_iter().find(|domain| domain.name().as_bytes() == name)
    }

    pub(crate) fn newest_opset(self) -> u32 {
        NEWEST_OPSETS[self as usize]
    }
}

/// One version of an operator.
#[derive(Debug)]
pub(crate) struct Schema {
    pub since: u32,
    pub status: Status,
    pub inputs: &'static [Param],
    pub outputs: &'static [Param],
    pub vars: &'static [TypeVar],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    /// Defined by ONNX.
    Standard,
    /// Defined by ONNX Runtime alone.
    Contrib,
    /// Marks the opset from which the operator is no longer allowed.
    Deprecated,
}

/// A formal input or output, holding the index of its type variable in [`Schema::vars`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Param {
    Single(u8),
    Optional(u8),
    /// Repeats, with one type for all.
    Variadic(u8),
    /// Repeats, each with a type of its own.
    Mixed(u8),
}

/// A type constraint, such as `T`. A parameter of one fixed type has a variable too.
#[derive(Debug)]
pub(crate) struct TypeVar {
    pub tensors: ElemSet,
    /// Whether it also allows sequences, maps, optionals or sparse tensors.
    pub containers: bool,
}

impl Param {
    pub(crate) fn var(self) -> usize {
        let (Single(var) | Optional(var) | Variadic(var) | Mixed(var)) = self;
        var.into()
    }
}

impl Schema {
    /// The formal parameter that a node's input at `index` fills.
    pub(crate) fn input(&self, index: usize) -> Option<Param> {
        parameter(self.inputs, index)
    }

    /// The formal parameter that a node's output at `index` fills.
    pub(crate) fn output(&self, index: usize) -> Option<Param> {
        parameter(self.outputs, index)
    }
}

#[inline]
fn parameter(formals: &[Param], index: usize) -> Option<Param> {
    formals.get(index).or_else(|| formals.last().filter(|last| matches!(last, Variadic(_) | Mixed(_)))).copied()
}

struct Entry {
    op: Op,
    domain: Domain,
    name: &'static str,
    schemas: &'static [Schema],
}

macro_rules! operators {
    ($($variant:ident: $domain:ident $name:literal $schemas:tt)*) => {
        /// An operator, whatever its version. Outside `ai.onnx` the name has a prefix for its domain.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[allow(clippy::upper_case_acronyms, clippy::enum_variant_names, reason = "operators keep their ONNX names")]
        pub(crate) enum Op {
            $($variant,)*
            /// A call of a model's own function, or an operator that the catalog does not know.
            Custom,
        }

        /// In the order of `Op`: by domain, then by name.
        static ENTRIES: [Entry; Op::Custom as usize] =
            [$(Entry { op: Op::$variant, domain: Domain::$domain, name: $name, schemas: &$schemas },)*];
    };
}

type Params = &'static [Param];

pub(super) const fn schema(
    since: u32,
    status: Status,
    inputs: Params,
    outputs: Params,
    vars: &'static [TypeVar],
) -> Schema {
    Schema { since, status, inputs, outputs, vars }
}

pub(super) const fn var(tensors: u32, containers: bool) -> TypeVar {
    TypeVar { tensors: ElemSet(tensors), containers }
}

include!("generated/ops.rs");

impl Op {
    /// The length of a table indexed by `op as usize`.
    pub(crate) const COUNT: usize = Self::Custom as usize + 1;

    /// Every operator but `Custom`.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        ENTRIES.iter().map(|entry| entry.op)
    }

    pub(crate) fn find(domain: Domain, name: &[u8]) -> Option<Self> {
        static BY_NAME: LazyLock<FxHashMap<(Domain, &[u8]), Op>> =
            LazyLock::new(|| ENTRIES.iter().map(|entry| ((entry.domain, entry.name.as_bytes()), entry.op)).collect());
        BY_NAME.get(&(domain, name)).copied()
    }

    /// As [`Self::find`], with the domain as a model or a config spells it.
    pub(crate) fn named(domain: impl AsRef<[u8]>, name: impl AsRef<[u8]>) -> Option<Self> {
        Self::find(Domain::find(domain.as_ref())?, name.as_ref())
    }

    pub(crate) fn domain(self) -> Option<Domain> {
        ENTRIES.get(self as usize).map(|entry| entry.domain)
    }

    /// The name without the domain; empty for `Custom`.
    pub(crate) fn name(self) -> &'static str {
        ENTRIES.get(self as usize).map_or("", |entry| entry.name)
    }

    /// Oldest first.
    pub(crate) fn schemas(self) -> &'static [Schema] {
        ENTRIES.get(self as usize).map_or(&[], |entry| entry.schemas)
    }

    /// The version that a model importing `opset` gets.
    pub(crate) fn schema(self, opset: u32) -> Option<&'static Schema> {
        self.schemas().iter().rfind(|schema| schema.since <= opset)
    }
}

/// An operator's name, after its domain unless that is the default one.
pub(crate) fn qualified(domain: &str, operator: &str) -> String {
    let is_default = Domain::find(domain.as_bytes()) == Some(Domain::Onnx);
    if is_default { operator.to_owned() } else { format!("{domain}:{operator}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_operator_is_found_by_its_name() {
        for op in Op::all() {
            assert_eq!(Op::find(op.domain().unwrap(), op.name().as_bytes()), Some(op));
        }
        assert_eq!(Op::find(Domain::Onnx, b"FusedConv"), None);
    }

    #[test]
    fn an_opset_selects_the_version_in_force() {
        let since = |op: Op, opset| op.schema(opset).map(|schema| schema.since);
        assert_eq!([since(Op::Conv, 17), since(Op::Conv, 22), since(Op::Gelu, 19)], [Some(11), Some(22), None]);
    }
}
