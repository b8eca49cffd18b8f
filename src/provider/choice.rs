//! What the user asks to have models judged against: providers, runtime releases and rules.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::catalog::Release;

/// Whose idea of a supported node to apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Rules {
    /// What each provider really accepts.
    #[default]
    Provider,
    /// The usability checker's: a table of operators, fixed shapes, and a limit on rank.
    Checker,
}

impl Rules {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Provider => "provider",
            Self::Checker => "checker",
        }
    }
}

impl FromStr for Rules {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = [Self::Provider, Self::Checker].into_iter().find(|rules| rules.name().eq_ignore_ascii_case(text));
        found.ok_or_else(|| format!("there are no rules `{text}`; give provider or checker"))
    }
}

/// What to judge models against.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ProviderChoice {
    /// Ids of built-in profiles, and paths of others. Empty for all that are built in.
    pub providers: Vec<String>,
    /// Empty for the newest.
    pub releases: Vec<Release>,
    pub rules: Rules,
}

impl ProviderChoice {
    /// Oldest first, each once, and never none.
    pub(crate) fn sorted_releases(&self) -> Vec<Release> {
        let chosen = |release: &Release| self.releases.contains(release);
        if self.releases.is_empty() { vec![Release::NEWEST] } else { Release::all().filter(chosen).collect() }
    }
}

/// Reads a list such as `1.18,1.22`, in which `all` stands for every release.
pub(crate) fn parse_releases(list: &str) -> Result<Vec<Release>, String> {
    let mut releases = Vec::new();
    for word in list.trim().trim_end_matches(',').split(',').map(str::trim) {
        if word.eq_ignore_ascii_case("all") {
            releases.extend(Release::all());
        } else {
            releases.push(word.parse().map_err(|error| format!("{error}, nor `all`"))?);
        }
    }
    Ok(releases)
}
