//! `[gates]`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use toml::Spanned;

use super::group_table::Group;
use super::values::{self, Fault, FilePath, Named, Patterns};
use crate::catalog::Release;
use crate::model::OtherBuild;
use crate::nightly::gates::{self, Baseline, Gate, Rule};
use crate::provider::View;
use crate::scan::Options;
use crate::scan::globs::{Globs, PathFilter};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct GatesTable {
    no_unreadable: Option<bool>,
    loads: bool,
    no_worse_than: Option<Spanned<String>>,
    most_gone_percent: Option<Spanned<u8>>,
    same_signature: Option<Spanned<bool>>,
    covered: Vec<CoveredTable>,
    least_verdict: Vec<LeastVerdictTable>,
    size: Vec<SizeTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CoveredTable {
    config: FilePath,
    ort_version: Option<Named<Release>>,
    group: Option<Spanned<String>>,
    #[serde(default)]
    models: Patterns,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LeastVerdictTable {
    provider: String,
    verdict: values::LeastVerdict,
    #[serde(default)]
    if_fixed: bool,
    group: Option<Spanned<String>>,
    #[serde(default)]
    models: Patterns,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SizeTable {
    most_bytes: u64,
    group: Option<Spanned<String>>,
}

impl GatesTable {
    /// Adds to `options` the builds that only a gate asks about.
    pub(super) fn resolve(
        self,
        base: &Path,
        groups: &BTreeMap<String, Group>,
        options: &mut Options,
        has_baseline: bool,
    ) -> Result<Vec<Gate>, Fault> {
        let mut gates = Vec::new();
        gates.extend((self.no_unreadable != Some(false)).then(|| Gate::new(Rule::NoUnreadable)));
        gates.extend(self.loads.then(|| Gate::new(Rule::Loads)));
        if let Some(share) = self.most_gone_percent.as_ref()
            && (self.no_worse_than.is_none() || *share.get_ref() > 100)
        {
            return Err(Fault(share.span(), "`most_gone_percent` is from 0 to 100, and needs `no_worse_than`".into()));
        }
        let needs_history = |span, key| match has_baseline {
            true => Ok(()),
            false => {
                Err(Fault(span, format!("`{key}` needs a [history] table to find the earlier run in, or --baseline")))
            }
        };
        if let Some(run) = self.no_worse_than {
            needs_history(run.span(), "no_worse_than")?;
            let baseline = Some(run.into_inner()).filter(|label| label != "previous");
            gates.push(Gate::new(Rule::NoWorseThan {
                baseline: baseline.map_or(Baseline::Previous, Baseline::Labelled),
                most_gone_percent: self.most_gone_percent.map_or(gates::MOST_GONE_PERCENT, Spanned::into_inner),
            }));
        }
        if let Some(wanted) = self.same_signature.filter(|wanted| *wanted.get_ref()) {
            needs_history(wanted.span(), "same_signature")?;
            gates.push(Gate::new(Rule::SameSignature));
        }
        for CoveredTable { config, ort_version, group, models } in self.covered {
            let release = ort_version.map(|release| release.0);
            let rule = Rule::Covered { path: config.under(base), name: config.as_typed(), release };
            let mut gate = scoped(rule, group, models, groups)?;
            if let Some(release) = release {
                gate.build = shipped_build(options, gate.build, release);
            }
            gates.push(gate);
        }
        for LeastVerdictTable { provider, verdict, if_fixed, group, models } in self.least_verdict {
            let view = if if_fixed { View::IfFixed } else { View::AsIs };
            let provider = crate::provider::id_for(&provider).to_owned();
            gates.push(scoped(Rule::LeastVerdict { provider, least: verdict.0, view }, group, models, groups)?);
        }
        for SizeTable { most_bytes, group } in self.size {
            gates.push(scoped(Rule::Size { most_bytes }, group, Patterns::default(), groups)?);
        }
        Ok(gates)
    }
}

/// A gate on a group, on the models that match globs, or else on all.
fn scoped(
    rule: Rule,
    group: Option<Spanned<String>>,
    Patterns(typed, include): Patterns,
    groups: &BTreeMap<String, Group>,
) -> Result<Gate, Fault> {
    let Some(group) = group else {
        let scope = (!typed.is_empty()).then(|| (typed.join(", "), PathFilter { include, exclude: Globs::default() }));
        return Ok(Gate { rule, scope, build: None });
    };
    let name = group.get_ref();
    match groups.get(name) {
        _ if !typed.is_empty() => Err(Fault(group.span(), "a gate takes `group` or `models`, not both".into())),
        Some(Group { filter, is_app, .. }) => Ok(Gate {
            rule,
            scope: Some((format!("group {name}"), filter.clone())),
            build: is_app.then(|| name.clone()),
        }),
        None => Err(Fault(group.span(), format!("there is no group `{name}`; define it as [groups.{name}]"))),
    }
}

/// The name of the build whose needs hold for what the app, or else the scan, ships to `release`.
///
/// Converted files need the same of every release. An ONNX file is optimised by each in its own way.
fn shipped_build(options: &mut Options, app: Option<String>, release: Release) -> Option<String> {
    let found = options.other_builds.iter().find(|build| Some(&build.name) == app.as_ref());
    let own = found.map_or(&*options, |build| &build.settings);
    let ships_converted = own.runtime.as_ref().is_some_and(|runtime| runtime.save_to.is_some()) || own.types;
    if ships_converted || own.providers.releases == [release] {
        return app;
    }
    let mut settings = Options { runtime: None, needs_only: true, other_builds: Vec::new(), ..own.clone() };
    settings.providers.releases = vec![release];
    // No group has an `@` in its name.
    let name = format!("{}@{release}", app.unwrap_or_default());
    let (include, exclude) = found.map(|build| (build.include.clone(), build.exclude.clone())).unwrap_or_default();
    if options.other_builds.iter().all(|build| build.name != name) {
        options.other_builds.push(OtherBuild { name: name.clone(), include, exclude, settings });
    }
    Some(name)
}
