//! Profiles: what a provider accepts, as TOML data. `docs/profiles.md` describes the format.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use super::condition::Condition;
use super::device::{Device, DeviceTable};
use super::hazard::Hazard;
use super::markdown;
use super::operator_name::OperatorName;
use super::provenance::{Basis, Source};
use crate::catalog::Release;
use crate::digest::Digest;
use crate::text;

macro_rules! embed {
    ($($id:literal)*) => { [$(($id, include_str!(concat!("../../profiles/", $id, ".toml"))),)*] };
}

/// In the order of reports.
const BUILT_IN: [(&str, &str); 6] = embed!("nnapi" "coreml-neuralnetwork" "coreml-mlprogram" "qnn" "webgpu" "xnnpack");
/// Rules that only serve to be included.
const FRAGMENTS: [(&str, &str); 4] = embed!("coreml-common" "nnapi-failures" "qnn-releases" "webgpu-kernels");
const TABLES_TOML: &str = include_str!("../../profiles/operator_tables.toml");
const FORMAT_VERSION: u32 = 1;

/// The operators that each release added to a provider's published table.
type Table = BTreeMap<Release, Vec<OperatorName>>;

static TABLES: LazyLock<BTreeMap<String, Table>> =
    LazyLock::new(|| toml::from_str(TABLES_TOML).expect("the tests read the built-in tables"));

#[derive(Debug, thiserror::Error)]
pub(crate) enum ProviderError {
    #[error("there is no provider or file `{name}`{guess}; give one of {}, or the path of a profile", ids().join(", "))]
    Unknown { name: String, guess: String },
    #[error("cannot read the profile {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{name} is not a valid profile: {cause}")]
    Invalid { name: String, cause: String },
    #[error("two providers have the id `{0}`; set another `id` in the profile, or rename the table's file")]
    Duplicate(String),
    #[error("there are no facts about {provider} in ONNX Runtime {release}; choose another --ort-version")]
    NoFacts { provider: String, release: Release },
}

pub(super) fn ids() -> [&'static str; BUILT_IN.len()] {
    BUILT_IN.map(|(id, _)| id)
}

/// The built-in profiles that a name stands for: an id or the runtime's own name for a provider, in any case.
///
/// CoreML has two, of which the first is its default format.
pub(super) fn ids_for(name: &str) -> impl Iterator<Item = &'static str> + use<> {
    let name = name.trim().to_ascii_lowercase();
    let is_meant = move |id: &&str| {
        let name = name.strip_suffix("executionprovider").unwrap_or(&name);
        *id == name || id.split_once('-').is_some_and(|(provider, _)| provider == name)
    };
    ids().into_iter().filter(is_meant)
}

/// The id of the one profile that a name stands for, or else the name as it is.
pub(crate) fn id_for(name: &str) -> &str {
    ids_for(name).next().unwrap_or(name)
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Profile {
    format_version: Option<u32>,
    pub id: String,
    pub name: String,
    /// Where the conditions come from.
    read_from: String,
    /// Whether its results were compared with the real provider's.
    compared: bool,
    since: Option<Release>,
    until: Option<Release>,
    /// See [`Extension`].
    extends: Option<String>,
    #[serde(rename = "device")]
    device_table: DeviceTable,
    #[serde(skip)]
    pub device: Device,
    /// A built-in profile whose rules apply too.
    include: Option<String>,
    /// The published table that lists its operators. Without one, its rules do.
    operator_table: Option<String>,
    pub checker_rank_limit: Option<u32>,
    pub runs_on_cpu: bool,
    pub subgraphs: bool,
    pub quantised_units: bool,
    pub never_alone: Vec<OperatorName>,
    pub stops_at: Vec<OperatorName>,
    /// It gives up a partition whose inputs are all constant.
    pub needs_variable_input: bool,
    #[serde(rename = "rule")]
    pub rules: Vec<Rule>,
    /// The failures, and once the profile is read the cautions too.
    #[serde(rename = "failure")]
    pub hazards: Vec<Hazard>,
    #[serde(rename = "caution")]
    cautions: Vec<Hazard>,
    /// For the releases that they name, these take the place of `read_from` and `compared`.
    #[serde(rename = "source")]
    sources: Vec<Source>,
    /// Changes whenever the text that it was read from does.
    #[serde(skip)]
    pub fingerprint: u64,
}

/// A file that is a built-in profile but for these keys.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Extension {
    format_version: Option<u32>,
    extends: String,
    id: Option<String>,
    name: Option<String>,
    #[serde(default)]
    device: DeviceTable,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Rule {
    /// `None` for a rule about every operator.
    pub operators: Option<Vec<OperatorName>>,
    pub except: Vec<OperatorName>,
    since: Option<Release>,
    until: Option<Release>,
    /// The provider has these operators although its published table omits them.
    pub outside_table: bool,
    /// The provider lacks these operators, whatever other rules say.
    pub lacks: bool,
    /// The provider gives up a partition that has only operators of such rules.
    pub trivial: bool,
    pub require: Vec<Arc<Condition>>,
    /// Conditions in words, which are reported and never tested.
    pub unchecked: Vec<Arc<str>>,
}

impl Rule {
    pub(super) fn applies_in(&self, release: Release) -> bool {
        within(release, self.since, self.until)
    }
}

pub(super) fn within(release: Release, since: Option<Release>, until: Option<Release>) -> bool {
    (since.unwrap_or(Release::OLDEST)..=until.unwrap_or(Release::NEWEST)).contains(&release)
}

impl Profile {
    /// A built-in profile by its id, or a user's profile or operator table by its path.
    pub(super) fn find(name: &str) -> Result<Self, ProviderError> {
        let invalid = |cause| ProviderError::Invalid { name: name.to_owned(), cause };
        if let Some((id, source)) = BUILT_IN.iter().find(|(id, _)| *id == name) {
            return Self::from_toml(source, id).map_err(invalid);
        }
        let path = Path::new(name);
        let source = text::read_up_to(path, text::MOST_TOML_BYTES).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound if path.extension().is_none() => unknown(name),
            _ => ProviderError::Unreadable { path: path.to_owned(), cause },
        })?;
        Self::from_text(&source, &path.file_stem().unwrap_or_default().to_string_lossy()).map_err(invalid)
    }

    /// Reads either form, told apart by content. `id` serves where the text gives none.
    pub(super) fn from_text(source: &str, id: &str) -> Result<Self, String> {
        if !markdown::is_table(source) {
            return Self::from_toml(source, id);
        }
        let read_from = "an operator table".to_owned();
        let listing = |(operator, notes): (_, Vec<String>)| Rule {
            operators: Some(vec![operator]),
            unchecked: notes.into_iter().map(Arc::from).collect(),
            ..Rule::default()
        };
        let mut rules: Vec<_> = markdown::operators(source)?.into_iter().map(listing).collect();
        rules.push(Rule { require: vec![Arc::new("inputs are sized".to_owned().try_into()?)], ..Rule::default() });
        Self { read_from, subgraphs: true, rules, ..Self::default() }.completed(source, id)
    }

    fn from_toml(source: &str, id: &str) -> Result<Self, String> {
        let in_words = |error: toml::de::Error| error.to_string().trim_end().to_owned();
        match toml::from_str::<Self>(source).map_err(in_words)? {
            Self { extends: Some(_), .. } => Self::extended(toml::from_str(source).map_err(in_words)?, source),
            profile => profile.completed(source, id),
        }
    }

    fn extended(
        Extension { format_version, extends, id, name, device }: Extension,
        source: &str,
    ) -> Result<Self, String> {
        check_version(format_version)?;
        let (base_id, base) = BUILT_IN.iter().find(|(id, _)| *id == extends).ok_or_else(|| {
            format!("it extends `{extends}`, which is not built in; choose from {}", ids().join(", "))
        })?;
        let base = Self::from_toml(base, base_id)?;
        let (mut id, mut name) = (id.unwrap_or_default(), name.unwrap_or_default());
        fill(&mut id, &base.id);
        fill(&mut name, &base.name);
        let fingerprint = Digest::of(source.as_bytes()).number(base.fingerprint).0;
        Ok(Self { id, name, device: base.device.with(device)?, fingerprint, ..base })
    }

    /// Fills in what the text leaves out, and checks what spans several keys.
    fn completed(mut self, source: &str, default_id: &str) -> Result<Self, String> {
        check_version(self.format_version)?;
        self.device = Device::default().with(self.device_table)?;
        let tables = if self.operator_table.is_some() { TABLES_TOML } else { "" };
        let mut digest = Digest::of(source.as_bytes()).bytes(tables.as_bytes());
        let cautions = std::mem::take(&mut self.cautions).into_iter();
        self.hazards.extend(cautions.map(|row| Hazard { is_caution: true, ..row }));
        if let Some(row) = self.hazards.iter().find(|row| row.id.is_empty() || row.id.contains('/')) {
            return Err(format!("`{}` cannot be the id of a failure or caution; give a word without `/`", row.id));
        }
        if let Some(name) = &self.include {
            let (id, source) = BUILT_IN.iter().chain(&FRAGMENTS).find(|(id, _)| id == name).ok_or_else(|| {
                format!("it includes `{name}`, which is not built in; choose from {}", ids().join(", "))
            })?;
            let included = Self::from_toml(source, id)?;
            digest = digest.number(included.fingerprint);
            self.rules.splice(0..0, included.rules);
            self.hazards.splice(0..0, included.hazards);
            self.operator_table = self.operator_table.or(included.operator_table);
        }
        if let Some(name) = self.operator_table.as_ref().filter(|&name| !TABLES.contains_key(name)) {
            let known: Vec<_> = TABLES.keys().map(String::as_str).collect();
            return Err(format!("there is no operator_table `{name}`; choose from {}", known.join(", ")));
        }
        if self.operator_table.is_none() && self.rules.iter().flat_map(|rule| &rule.operators).all(Vec::is_empty) {
            return Err("it lists no operator; add a [[rule]] with `operators = [\"Conv\"]`".to_owned());
        }
        let spans = self.rules.iter().map(|rule| (rule.since, rule.until)).chain([(self.since, self.until)]);
        let spans = spans.chain(self.hazards.iter().map(|row| (row.since, row.until)));
        let mut spans = spans.chain(self.sources.iter().map(|row| (row.since, row.until)));
        if let Some((Some(since), Some(until))) = spans.find(|&(since, until)| until.is_some() && since > until) {
            return Err(format!("`since` is {since}, which is after `until`, {until}"));
        }
        fill(&mut self.id, default_id);
        fill(&mut self.name, &self.id);
        fill(&mut self.read_from, "a source that the profile does not name");
        Ok(Self { fingerprint: digest.0, ..self })
    }

    pub(super) fn covers(&self, release: Release) -> bool {
        within(release, self.since, self.until)
    }

    /// How its facts for a release were come by, and from what.
    pub(super) fn source(&self, release: Release) -> (Basis, &str) {
        let general = (if self.compared { Basis::Compared } else { Basis::Read }, self.read_from.as_str());
        let row = self.sources.iter().find(|row| within(release, row.since, row.until));
        row.map_or(general, |row| (row.basis, &row.from))
    }

    /// The operators in its published table at a release, if it has a table.
    pub(super) fn table(&self, release: Release) -> Option<impl Iterator<Item = &'static OperatorName> + use<>> {
        Some(TABLES.get(self.operator_table.as_ref()?)?.range(..=release).flat_map(|(_, added)| added))
    }
}

fn check_version(given: Option<u32>) -> Result<(), String> {
    let other = given.filter(|&version| version != FORMAT_VERSION);
    other.map_or(Ok(()), |version| {
        Err(format!("its format_version is {version}, but this zooscan reads {FORMAT_VERSION}"))
    })
}

fn fill(field: &mut String, default: &str) {
    if field.trim().is_empty() {
        default.clone_into(field);
    }
}

fn unknown(name: &str) -> ProviderError {
    let guess = text::suggestions(name, ids()).first().map(|id| format!(" (did you mean `{id}`?)"));
    ProviderError::Unknown { name: name.to_owned(), guess: guess.unwrap_or_default() }
}
