//! The flags that say which build a config is for.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::needs::{Level, Platform};

#[derive(clap::Args)]
pub(super) struct TargetArgs {
    /// The highest optimisation level that the build must serve; `written` lists only what the Python script lists
    #[arg(long, default_value_t, ignore_case = true,
          value_parser = PossibleValuesParser::new(Level::NAMES).try_map(|name| name.parse::<Level>()))]
    pub level: Level,

    /// Leave out the kernels that only the other platform needs [default: serve both]
    #[arg(long, alias = "target_platform", value_name = "PLATFORM", ignore_case = true,
          value_parser = PossibleValuesParser::new(Platform::NAMES).try_map(|name| name.parse::<Platform>()))]
    pub target_platform: Option<Platform>,
}
