//! The size of the library that a config gives, from the code that each kernel reaches in one reference build.
//!
//! That build is ONNX Runtime 1.24, extended minimal with NNAPI and CoreML, for x86-64, made by clang 19 at `-Os` and
//! stripped. Kernels share much of their code, so a piece counts once if any kept kernel reaches it.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::Serialize;

use super::Config;
use crate::catalog::{Op, Release};
use crate::needs::{Kernel, type_usage};

/// Every figure in bytes comes with these words.
pub(crate) const REFERENCE_BUILD: &str = "for the reference build, on x86-64";

/// A kernel that is registered once for all types has a copy of its inner code for each. Type lists remove up to this
/// share of it, in proportion to how many of the usual number of types they leave out.
const SHARE_BY_TYPE: f64 = 0.6;
const USUAL_TYPES: usize = 13;

/// As a last version: the kernel is the operator's newest.
const OPEN: u8 = u8::MAX;

/// One kernel for one type, or for all if `types` is empty.
struct Registration {
    name: (&'static str, &'static str),
    first: u8,
    last: u8,
    types: &'static str,
    /// The code that no other registration reaches.
    bytes: u32,
    /// Whether the build keeps it whatever the config says, for the layout changes that providers ask for.
    is_always_kept: bool,
}

/// Some code's size, and the first and last indexes of each span of registrations that reach it.
type Shared = (u32, &'static [(u16, u16)]);

const fn row(
    domain: &'static str,
    operator: &'static str,
    first: u8,
    last: u8,
    types: &'static str,
    bytes: u32,
    is_always_kept: bool,
) -> Registration {
    Registration { name: (domain, operator), first, last, types, bytes, is_always_kept }
}

include!("generated/bytes.rs");

/// The size of a stripped library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Size {
    pub(crate) bytes: u64,
    /// What it has without any kernel.
    pub(crate) base_bytes: u64,
    pub(crate) kernels: usize,
    /// Those of `kernels` that the reference build lacks.
    pub(crate) estimated_kernels: usize,
}

/// The code that each kernel of one build keeps, from which its size follows with any of them left out.
pub(crate) struct Scale {
    /// Each registration's index, with how much of its code is kept, from 0 to 1.
    always: Vec<(usize, f64)>,
    kernels: Vec<Weighed>,
    pub(crate) size: Size,
}

struct Weighed {
    kernel: Kernel,
    kept: Vec<(usize, f64)>,
    /// For a kernel that the reference build lacks: the code of its own.
    estimate: Option<u64>,
}

impl Scale {
    /// The bytes that the build sheds without these kernels.
    pub(crate) fn bytes_shed(&self, some: &[Kernel]) -> u64 {
        if some.is_empty() { 0 } else { self.size.bytes.saturating_sub(self.bytes_without(some)) }
    }

    fn bytes_without(&self, some: &[Kernel]) -> u64 {
        let left = || self.kernels.iter().filter(|weighed| !some.contains(&weighed.kernel));
        let mut kept = vec![0.; REGISTRATIONS.len()];
        self.always.iter().chain(left().flat_map(|it| &it.kept)).for_each(|&(index, share)| kept[index] = share);
        let own = REGISTRATIONS.iter().zip(&kept).map(|(registration, share)| f64::from(registration.bytes) * share);
        let shared = SHARED.iter().map(|&(bytes, spans)| {
            let mut shares = spans.iter().flat_map(|&(first, last)| &kept[first.into()..=last.into()]);
            let most = shares.try_fold(0., |most: f64, &share| (share < 1.).then(|| most.max(share)));
            f64::from(bytes) * most.unwrap_or(1.)
        });
        BASE_BYTES + left().filter_map(|it| it.estimate).sum::<u64>() + own.chain(shared).sum::<f64>().round() as u64
    }
}

impl Config {
    pub(crate) fn size(&self, release: Release) -> Size {
        self.scale(release).size
    }

    pub(crate) fn scale(&self, release: Release) -> Scale {
        let restricts_types = self.restricts_types();
        let kept = |index: usize| (index, if restricts_types { self.share_of(&REGISTRATIONS[index]) } else { 1. });
        let weigh = |kernel| {
            let (indexes, is_measured) = registrations(kernel);
            let kept: Vec<_> = indexes.into_iter().map(kept).collect();
            let own = kept.iter().map(|&(index, share)| (share * f64::from(REGISTRATIONS[index].bytes)) as u64);
            let estimate = (!is_measured).then(|| if kept.is_empty() { MEDIAN_OPERATOR_BYTES } else { own.sum() });
            Weighed { kernel, kept, estimate }
        };
        let kernels: Vec<_> = self.kernels(release).into_iter().map(weigh).collect();
        let always = (0..REGISTRATIONS.len()).filter(|&index| REGISTRATIONS[index].is_always_kept).map(kept).collect();
        let estimated_kernels = kernels.iter().filter(|it| it.estimate.is_some()).count();
        let size = Size { bytes: 0, base_bytes: BASE_BYTES, kernels: kernels.len(), estimated_kernels };
        let mut scale = Scale { always, kernels, size };
        scale.size.bytes = scale.bytes_without(&[]);
        scale
    }

    /// How much of a registration's code the type lists leave.
    fn share_of(&self, registration: &Registration) -> f64 {
        let Registration { name: (domain, operator), types, is_always_kept, .. } = *registration;
        let (is_allowed, count) = if let Some(global) = self.global_types() {
            let is_trimmed = Op::named(domain, operator).is_some_and(type_usage::is_trimmed);
            (global.contains(types), if is_trimmed { global.len() } else { USUAL_TYPES })
        } else if let Some(filter) = self.types_of(domain, operator) {
            let lists = || filter.inputs.values().chain(filter.outputs.values());
            let is_triple = filter.custom.iter().any(|triple| triple.join("_").replace("std::", "") == types);
            let is_listed =
                lists().next().is_some_and(|list| list.iter().any(|name| name.trim_start_matches("std::") == types));
            (is_triple || is_listed, lists().map(BTreeSet::len).max().unwrap_or(USUAL_TYPES))
        } else {
            return 1.;
        };
        if types.is_empty() {
            1. - SHARE_BY_TYPE * USUAL_TYPES.saturating_sub(count) as f64 / USUAL_TYPES as f64
        } else {
            f64::from(is_allowed || is_always_kept)
        }
    }
}

/// Whether all but basic minimal builds have this kernel, whatever their config says.
pub(super) fn is_always_kept(kernel: Kernel) -> bool {
    of_operator(kernel).any(|index| REGISTRATIONS[index].is_always_kept)
}

fn of_operator(kernel: Kernel) -> Range<usize> {
    let name = (kernel.domain(), kernel.operator());
    REGISTRATIONS.partition_point(|it| it.name < name)..REGISTRATIONS.partition_point(|it| it.name <= name)
}

/// The kernel's registrations, and true; or else those of the operator's nearest version, which stand in for them.
fn registrations(kernel: Kernel) -> (Vec<usize>, bool) {
    let last = kernel.last.unwrap_or(OPEN.into());
    // A later release closes a range that was open, which changes no code.
    let distance = |&index: &usize| {
        let Registration { first, last: own_last, .. } = REGISTRATIONS[index];
        (kernel.first.abs_diff(first.into()), last.abs_diff(own_last.into()))
    };
    let all = of_operator(kernel);
    let nearest = all.clone().map(|index| distance(&index)).min();
    let found = all.filter(|index| Some(distance(index)) == nearest).collect();
    (found, nearest.is_some_and(|(first, _)| first == 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size(text: &str, release: u8) -> Size {
        Config::parse(text).unwrap().0.size(Release(release))
    }

    /// The sizes are those of libraries that were built from these configs.
    #[test]
    fn sizes_are_within_a_percent_of_built_libraries() {
        let mobilenet =
            "ai.onnx;1;GlobalAveragePool\nai.onnx;11;Conv\nai.onnx;13;Flatten,Gemm\ncom.microsoft;1;FusedConv";
        let all = "!no_ops_specified_means_all_ops_are_required";
        for (text, built) in [("ai.onnx;14;Relu", 4_941_912), (mobilenet, 5_005_544), (all, 11_585_232)] {
            let said = size(text, 24).bytes;
            assert!(said.abs_diff(built) * 100 < built, "{said} for {text}");
        }
    }

    #[test]
    fn shared_code_counts_once() {
        let [none, old, new, both] =
            ["13;Gather", "12;Cast", "13;Cast", "12,13;Cast"].map(|line| size(&format!("ai.onnx;{line}"), 24).bytes);
        assert!(old - none > 100_000 && new - none > 100_000 && both - new < 10_000, "{none} {old} {new} {both}");
    }

    #[test]
    fn type_lists_drop_registrations_and_trim_kernels() {
        for operator in ["Add", "ScatterElements"] {
            let all = size(&format!("ai.onnx;16;{operator}"), 24).bytes;
            let listed = size(&format!(r#"ai.onnx;16;{operator}{{"inputs": {{"0": ["float"]}}}}"#), 24).bytes;
            let global = size(&format!("!globally_allowed_types;float\nai.onnx;16;{operator}"), 24).bytes;
            assert!(global <= listed && listed + 5_000 < all, "{operator}: {global} {listed} {all}");
        }
    }

    #[test]
    fn kernels_of_later_releases_are_estimated_and_counted() {
        let known = size("ai.onnx;14;Relu", 32);
        for later in ["ai.onnx;26;BitCast", "ai.onnx;28;BitShift"] {
            let found = size(&format!("ai.onnx;14;Relu\n{later}"), 32);
            assert!(
                found.bytes > known.bytes && (known.estimated_kernels, found.estimated_kernels) == (0, 1),
                "{later}"
            );
        }
    }
}
