//! The flags that choose providers, runtime releases and rules, shared by every command that places nodes.

use crate::catalog::Release;
use crate::provider::{ProviderChoice, ProviderSet, Rules, id_for, parse_releases};

/// For commands that judge against any number of providers.
#[derive(clap::Args)]
pub(super) struct ProviderArgs {
    /// Judge for these providers only: nnapi, coreml-neuralnetwork, coreml-mlprogram, qnn, webgpu, xnnpack, or the
    /// path of a profile or operator table (may repeat) [default: all]
    #[arg(long = "provider", value_name = "ID|FILE")]
    providers: Vec<String>,
    /// ONNX Runtime releases to judge under, such as 1.18,1.22, or all [default: the newest, or in a scan that of --runtime]
    #[arg(long = "ort-version", value_name = "VERSIONS", value_parser = parse_releases)]
    // The full path keeps clap from taking the inner list for a group of values; the parser makes it from one.
    releases: Vec<std::vec::Vec<Release>>,
    /// provider: what each provider really accepts; checker: the usability checker's rules
    #[arg(long, value_name = "provider|checker", default_value = "provider")]
    rules: Rules,
}

impl ProviderArgs {
    pub(super) fn choice(&self) -> ProviderChoice {
        ProviderChoice {
            providers: provider_names(&self.providers),
            releases: self.releases.concat(),
            rules: self.rules,
        }
    }
}

/// Commas separate providers, unless they are part of a file's name.
pub(super) fn provider_names(given: &[String]) -> Vec<String> {
    let split = |list: &String| match std::path::Path::new(list).exists() {
        true => vec![list.clone()],
        false => list.split_terminator(',').map(str::to_owned).collect(),
    };
    given.iter().flat_map(split).collect()
}

/// For commands that can show what one provider does with each node.
#[derive(clap::Args)]
pub(super) struct OneProviderArgs {
    /// Place the nodes for this provider: nnapi, coreml-neuralnetwork, coreml-mlprogram, qnn, webgpu, xnnpack, or the
    /// path of a profile or operator table
    #[arg(long, value_name = "ID|FILE")]
    provider: Option<String>,
    /// The ONNX Runtime release whose graph and provider are meant [default: the newest]
    #[arg(long = "ort-version", value_name = "VERSION")]
    release: Option<Release>,
    /// provider: what the provider really accepts; checker: the usability checker's rules [default: provider]
    #[arg(long, value_name = "provider|checker", requires = "provider")]
    rules: Option<Rules>,
}

impl OneProviderArgs {
    pub(super) fn release(&self) -> Release {
        self.release.unwrap_or(Release::NEWEST)
    }

    /// `None` unless a provider was given.
    pub(super) fn provider(&self) -> anyhow::Result<Option<ProviderSet>> {
        self.provider.clone().map(|provider| one_provider(provider, self.release, self.rules)).transpose()
    }
}

/// One provider in one release, whose index is 0.
pub(super) fn one_provider(
    provider: String,
    release: Option<Release>,
    rules: Option<Rules>,
) -> anyhow::Result<ProviderSet> {
    let (releases, rules) = (release.into_iter().collect(), rules.unwrap_or_default());
    let providers =
        ProviderSet::new(&ProviderChoice { providers: vec![id_for(&provider).to_owned()], releases, rules })?;
    anyhow::ensure!(providers.targets().len() == 1, "give one provider, not all");
    Ok(providers)
}
