//! The build that a config is meant for.

use std::collections::BTreeSet;

use super::{Need, Needs, Origin};
use crate::catalog::{Level, Platform, Registry, Release};

/// The settings on which a model's needs depend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BuildTarget {
    pub level: Level,
    /// `None` serves both.
    pub platform: Option<Platform>,
    pub release: Release,
    /// Whether to record the types that each operator is used with.
    pub types: bool,
}

impl Default for BuildTarget {
    fn default() -> Self {
        Self { level: Level::default(), platform: None, release: Release::NEWEST, types: false }
    }
}

impl BuildTarget {
    /// Whether the build may run on this platform.
    pub(crate) fn serves(&self, platform: Platform) -> bool {
        self.platform.is_none_or(|named| named == platform)
    }

    /// The kernels of a full build, for each platform that is served.
    pub(crate) fn registries(&self) -> impl Iterator<Item = Registry> {
        [(Platform::Amd64, Registry::x86(self.release)), (Platform::Arm, Registry::arm(self.release))]
            .into_iter()
            .filter_map(|(platform, registry)| self.serves(platform).then_some(registry))
    }

    /// The platforms that the build must serve.
    pub(crate) fn platforms(&self) -> impl Iterator<Item = Platform> {
        [Platform::Arm, Platform::Amd64].into_iter().filter(|&platform| self.serves(platform))
    }

    /// The part of a model's prediction that depends on the processor, and so cannot be settled by converting it here.
    ///
    /// That is what one platform needs and the other does not. With float16 it is everything for another platform than
    /// this machine's, since the kernels that a platform has for that type decide what is cast, inlined and fused.
    pub(crate) fn processor_needs(&self, predict: impl Fn(&Self) -> Needs) -> Needs {
        fn key(need: Need<'_>) -> (&str, &str, &Origin) {
            (need.domain, need.operator, need.origin)
        }
        let [arm, amd64] =
            [Platform::Arm, Platform::Amd64].map(|only| predict(&Self { platform: Some(only), ..*self }));
        let has_float16 = arm.iter().chain(amd64.iter()).any(|need| *need.origin == Origin::InsertedCast);
        let mut needs = Needs::default();
        for platform in self.platforms() {
            let (own, other) = if platform == Platform::Arm { (&arm, &amd64) } else { (&amd64, &arm) };
            let shared: BTreeSet<_> = other.iter().map(key).collect();
            let takes_all = has_float16 && Platform::HOST != Some(platform);
            needs = needs.and(own.only(|need| takes_all || !shared.contains(&key(need))));
        }
        needs
    }
}
