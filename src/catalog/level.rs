//! The two settings of a session that decide which graph it runs: the optimisation level and the platform.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray, VariantNames};

/// The highest optimisation level that the build must serve; it then serves the lower ones too.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    IntoStaticStr,
    VariantArray,
    VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Level {
    /// Only what the runtime's own script lists, which is too little for most models.
    Written,
    None,
    Basic,
    Extended,
    #[default]
    All,
}

impl Level {
    pub(crate) const NAMES: &[&str] = <Self as VariantNames>::VARIANTS;
}

impl FromStr for Level {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        named(text)
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray, VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Platform {
    Arm,
    Amd64,
}

impl Platform {
    pub(crate) const NAMES: &[&str] = <Self as VariantNames>::VARIANTS;

    /// The platform of this machine, if it is one of the two.
    pub(crate) const HOST: Option<Self> = if cfg!(target_arch = "x86_64") {
        Some(Self::Amd64)
    } else if cfg!(any(target_arch = "aarch64", target_arch = "arm")) {
        Some(Self::Arm)
    } else {
        None
    };

    pub(crate) fn name(self) -> &'static str {
        self.into()
    }
}

impl FromStr for Platform {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        named(text)
    }
}

/// The variant that `text` names, in any letter case and with any space around it.
fn named<T: Copy + VariantArray + VariantNames>(text: &str) -> Result<T, String> {
    let names = <T as VariantNames>::VARIANTS;
    let index = names.iter().position(|name| name.eq_ignore_ascii_case(text.trim()));
    let index = index.ok_or_else(|| format!("`{text}` is not one of {}", names.join(", ")))?;
    Ok(<T as VariantArray>::VARIANTS[index])
}
