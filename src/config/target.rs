//! The build that a config is meant for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::catalog::Release;

/// The settings on which a model's needs depend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub level: Level,
    /// `None` serves both.
    pub platform: Option<Platform>,
    pub release: Release,
    /// Whether to record the types that each operator is used with.
    pub types: bool,
}

impl Default for Target {
    fn default() -> Self {
        Self { level: Level::default(), platform: None, release: Release::NEWEST, types: false }
    }
}

/// The highest optimisation level that the build must serve; it then serves the lower ones too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    /// Only what the runtime's own script lists, which is too little for most models.
    Written,
    None,
    Basic,
    Extended,
    #[default]
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Platform {
    Arm,
    Amd64,
}

macro_rules! named {
    ($type:ident { $($variant:ident $name:literal),* }) => {
        impl $type {
            pub(crate) const NAMES: &[&str] = &[$($name),*];

            pub(crate) const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),*
                }
            }
        }

        impl FromStr for $type {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                match text.trim().to_ascii_lowercase().as_str() {
                    $($name => Ok(Self::$variant),)*
                    _ => Err(format!("`{text}` is not one of {}", Self::NAMES.join(", "))),
                }
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

named!(Level { Written "written", None "none", Basic "basic", Extended "extended", All "all" });
named!(Platform { Arm "arm", Amd64 "amd64" });
