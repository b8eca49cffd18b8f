//! The CPU kernels of each runtime release: the operator versions that each serves, and the types that it takes.
//!
//! The tables describe full builds for Linux, on x86-64 and on 64-bit Arm. A kernel that is the same in successive
//! releases or on both architectures is one row, and so are kernels that differ only in one type.

use std::ops::RangeInclusive;

use super::{ElemSet, ElemType, Op, Release, Releases};

/// Earlier wheels do not list their kernels, so earlier releases are given this one's.
pub(super) const OLDEST: Release = Release(17);

/// As a last version: the kernel was registered for the newest version of its time.
const OPEN: u8 = u8::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Architecture {
    X86,
    /// With float16 arithmetic. A processor without it has no more float16 kernels than x86-64 has.
    Arm,
}

/// The kernels that a full build registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Registry {
    pub release: Release,
    pub architecture: Architecture,
}

impl Registry {
    pub(crate) const fn x86(release: Release) -> Self {
        Self { release, architecture: Architecture::X86 }
    }

    pub(crate) const fn arm(release: Release) -> Self {
        Self { release, architecture: Architecture::Arm }
    }
}

struct Kernel {
    first: u8,
    last: u8,
    oldest: Release,
    newest: Release,
    only_on: Option<Architecture>,
    /// An index into `SIGNATURES`.
    signature: u16,
}

/// The element types allowed for the parameters of one type variable. Bit N stands for input or output N.
struct Constraint {
    inputs: u32,
    outputs: u32,
    types: ElemSet,
}

const fn kernel(first: u8, last: u8, oldest: u8, newest: u8, signature: u16) -> Kernel {
    Kernel { first, last, oldest: Release(oldest), newest: Release(newest), only_on: None, signature }
}

const fn on_x86(first: u8, last: u8, oldest: u8, newest: u8, signature: u16) -> Kernel {
    Kernel { only_on: Some(Architecture::X86), ..kernel(first, last, oldest, newest, signature) }
}

const fn on_arm(first: u8, last: u8, oldest: u8, newest: u8, signature: u16) -> Kernel {
    Kernel { only_on: Some(Architecture::Arm), ..kernel(first, last, oldest, newest, signature) }
}

const fn allow(inputs: u32, outputs: u32, types: u32) -> Constraint {
    Constraint { inputs, outputs, types: ElemSet(types) }
}

macro_rules! kernels {
    ($($op:ident: $kernels:tt)*) => {
        /// In ascending order of versions.
        fn in_any_release(op: Op) -> &'static [Kernel] {
            match op {
                $(Op::$op => const { &$kernels },)*
                _ => &[],
            }
        }
    };
}

include!("generated/kernels.rs");

/// The warning that is due for a release without facts of its own.
pub(crate) fn caveat(release: Release) -> Option<String> {
    (release < OLDEST).then(|| format!("kernel facts start at release {OLDEST}; those are used for {release}"))
}

fn in_release(op: Op, release: Release) -> impl Iterator<Item = &'static Kernel> {
    let release = release.max(OLDEST);
    in_any_release(op).iter().filter(move |kernel| (kernel.oldest..=kernel.newest).contains(&release))
}

impl Kernel {
    fn releases(&self) -> Releases {
        Releases::between(if self.oldest == OLDEST { Release::OLDEST.0 } else { self.oldest.0 }, self.newest.0)
    }

    /// An open range does not reach operator versions that came after the kernel.
    fn serves(&self, since: u32) -> bool {
        let last = if self.last == OPEN { self.first } else { self.last };
        (self.first.into()..=last.into()).contains(&since)
    }
}

/// The distinct version ranges that `op` has kernels for on either architecture, ascending. An open range ends at
/// `u32::MAX`.
///
/// A reduced build keeps the kernels of a range if the config lists the operator under any opset in it.
pub(crate) fn ranges(op: Op, release: Release) -> impl Iterator<Item = RangeInclusive<u32>> {
    let (ranges, mut previous) = (in_release(op, release).map(|kernel| (kernel.first, kernel.last)), None);
    ranges
        .filter(move |&range| previous.replace(range) != Some(range))
        .map(|(first, last)| first.into()..=if last == OPEN { u32::MAX } else { last.into() })
}

/// The releases in which a kernel serves version `since` of `op` with these element types, which the closures give by
/// position.
///
/// As in the runtime, the first argument of each type variable decides. One that is omitted, unknown or no tensor is
/// `None`, and fits any kernel.
pub(crate) fn releases_accepting(
    op: Op,
    since: u32,
    architecture: Architecture,
    input: impl Fn(usize) -> Option<ElemType>,
    output: impl Fn(usize) -> Option<ElemType>,
) -> Releases {
    let met = |constraint: &Constraint| {
        let actual = positions(constraint.inputs).find_map(&input);
        let actual = actual.or_else(|| positions(constraint.outputs).find_map(&output));
        actual.is_none_or(|elem| constraint.types.contains(elem))
    };
    in_any_release(op)
        .iter()
        .filter(|kernel| kernel.serves(since) && kernel.only_on.is_none_or(|only| only == architecture))
        .filter(|kernel| SIGNATURES[kernel.signature as usize].iter().all(met))
        .fold(Releases::NONE, |found, kernel| found | kernel.releases())
}

/// The releases that have a kernel for `op` at all, whatever the version, the types and the architecture.
pub(crate) fn releases_with_any(op: Op) -> Releases {
    in_any_release(op).iter().fold(Releases::NONE, |found, kernel| found | kernel.releases())
}

/// Whether the registry's release is among [`releases_accepting`].
pub(crate) fn accepts_with(
    op: Op,
    since: u32,
    registry: Registry,
    input: impl Fn(usize) -> Option<ElemType>,
    output: impl Fn(usize) -> Option<ElemType>,
) -> bool {
    releases_accepting(op, since, registry.architecture, input, output).contains(registry.release)
}

/// [`accepts_with`], for lists of types.
pub(crate) fn accepts(
    op: Op,
    since: u32,
    registry: Registry,
    inputs: &[Option<ElemType>],
    outputs: &[Option<ElemType>],
) -> bool {
    accepts_with(op, since, registry, |index| *inputs.get(index)?, |index| *outputs.get(index)?)
}

fn positions(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

#[cfg(test)]
mod tests {
    use ElemType::*;

    use super::*;

    fn takes(op: Op, since: u32, minor: u8, inputs: &[ElemType]) -> bool {
        accepts(op, since, Registry::x86(Release(minor)), &inputs.iter().copied().map(Some).collect::<Vec<_>>(), &[])
    }

    #[test]
    fn ranges_follow_the_release() {
        let conv = |minor| ranges(Op::Conv, Release(minor)).collect::<Vec<_>>();
        assert_eq!(conv(17), [1..=10, 11..=u32::MAX]);
        assert_eq!(conv(32), [1..=10, 11..=21, 22..=u32::MAX]);
        assert_eq!(conv(15), conv(17));
        assert_eq!(ranges(Op::Custom, Release::NEWEST).count(), 0);
    }

    #[test]
    fn every_release_has_kernels_and_ranges_ascend() {
        for release in Release::all() {
            assert!(Op::all().filter(|&op| ranges(op, release).count() > 0).count() > 250, "{release}");
            for op in Op::all() {
                let bounds: Vec<_> = ranges(op, release).map(RangeInclusive::into_inner).collect();
                assert!(bounds.is_sorted_by(|a, b| a < b), "{op:?} in {release}");
            }
        }
    }

    #[test]
    fn an_open_range_does_not_serve_a_later_version() {
        assert!(takes(Op::Conv, 11, 17, &[Float]));
        assert!(!takes(Op::Conv, 22, 17, &[Float]));
        assert!(takes(Op::Conv, 22, 32, &[Float]));
    }

    #[test]
    fn types_must_fit_one_kernel_together() {
        assert!(takes(Op::Relu, 14, 32, &[Int8]));
        assert!(!takes(Op::Relu, 14, 32, &[Int16]));
        assert!(takes(Op::OneHot, 11, 32, &[Int64, Int64, String]));
        assert!(takes(Op::OneHot, 11, 32, &[Int32, Float, Float]));
        assert!(!takes(Op::OneHot, 11, 32, &[Int32, Int64, String]));
    }

    #[test]
    fn each_architecture_has_kernels_of_its_own() {
        let on_each = |op, since, minor, elem| {
            [Registry::x86, Registry::arm].map(|on| accepts(op, since, on(Release(minor)), &[Some(elem)], &[]))
        };
        assert_eq!(on_each(Op::Gelu, 20, 32, Float), [true, true]);
        assert_eq!(on_each(Op::Gelu, 20, 32, Float16), [false, true]);
        assert_eq!(on_each(Op::Gelu, 20, 18, Float16), [false, false]);
        assert_eq!(on_each(Op::NchwcConv, 1, 32, Float), [true, false]);
    }

    #[test]
    fn a_node_is_judged_by_its_version_and_types() {
        let model = crate::testing::model(
            "input x: float[2]; input i: int16[2]; a = Relu(x); b = Relu(i); c = HardSwish(x); d = zoo.Own(x); output a",
        );
        let fitting: Vec<_> =
            model.all_nodes().map(|node| model.has_kernel(node, Registry::x86(Release(24)))).collect();
        assert_eq!(fitting, [true, false, false, false]);
    }

    #[test]
    fn an_unknown_type_defers_to_the_next_argument() {
        let relu = |output| accepts(Op::Relu, 14, Registry::x86(Release::NEWEST), &[None], &[output]);
        assert_eq!([relu(None), relu(Some(Float)), relu(Some(Int16))], [true, true, false]);
    }
}
