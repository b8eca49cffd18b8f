//! Entry points for the fuzz targets in `fuzz/`: each takes any bytes through one reader and all that follows it.
//!
//! Each returns whether the reader accepted the bytes. A refusal is a right answer; a panic, a hang or runaway memory
//! is a finding.

use std::cell::LazyCell;
use std::io::Write;
use std::sync::LazyLock;

use bumpalo::Bump;

use crate::audit::Audit;
use crate::catalog::Release;
use crate::config::{AsBuilt, Config, Coverage, Difference};
use crate::ir::{Format, Model};
use crate::model::{self, Analyser, Analysis, Stage};
use crate::needs::{BuildTarget, Needs};
use crate::provider::{IfFixed, ProviderChoice, ProviderSet, Usability};
use crate::scan::Options;
use crate::{load, source, text};

/// What a profile or a config is tried on.
const SAMPLES: [&[u8]; 3] = [
    include_bytes!("../tests/fixtures/ort/branches.ort"),
    include_bytes!("../tests/fixtures/ort/deferred.ort"),
    include_bytes!("../tests/fixtures/ort/quantised.ort"),
];

/// An ONNX model, as written and optimised, for every built-in provider.
pub fn onnx(bytes: &[u8]) -> bool {
    load::format_of(bytes) == Format::Onnx && model(bytes)
}

/// An ORT-format model, likewise.
pub fn ort(bytes: &[u8]) -> bool {
    load::format_of(bytes) == Format::Ort && model(bytes)
}

/// An ONNX model, fixed for two providers and an old release. What is written must be read, and be fixed already.
pub fn fix(bytes: &[u8]) -> bool {
    // A larger model takes seconds without any fault, which would pass for a hang.
    const MOST_NODES: usize = 5_000;
    if !load::decode_bytes(bytes, &Bump::new()).is_ok_and(|model| model.node_limit() <= MOST_NODES) {
        return false;
    }
    let folder = tempfile::tempdir().expect("a folder can be made");
    let [source, fixed, again] = ["source", "fixed", "again"].map(|name| folder.path().join(name));
    std::fs::write(&source, bytes).expect("a file can be written");
    let options = crate::fix::Options::default().provider("nnapi").provider("coreml-neuralnetwork").approximate(true);
    let options = options.ort_version("1.17").expect("it is a release");
    if crate::fix::fix(&source, &fixed, &options).is_err() {
        return false;
    }
    let second = crate::fix::fix(&fixed, &again, &options).expect("a fixed model can be fixed");
    assert!(second.changes().is_empty(), "{:?}", second.changes());
    true
}

/// A zip, tar or gzipped tar file: listed, and each file in it fetched and decoded. Accepted if it can be listed.
pub fn archive(bytes: &[u8]) -> bool {
    let mut file = tempfile::NamedTempFile::new().expect("a temporary file can be made");
    file.write_all(bytes).expect("a temporary file can be written");
    let Ok(members) = source::list_archive(&file.path().into()) else { return false };
    members.iter().for_each(|(_, member)| drop(model::read(member, |model| model.census())));
    true
}

fn model(bytes: &[u8]) -> bool {
    static ANALYSERS: LazyLock<[Analyser; 2]> = LazyLock::new(|| {
        let providers = || ProviderSet::new(&ProviderChoice::default()).expect("built-in profiles load");
        [false, true].map(|skip| Options::default().skip_optimize(skip).analyser(Some(providers()), None))
    });
    let arena = Bump::new();
    let census = load::census(bytes.into()).ok().flatten().unwrap_or_default();
    let Ok(model) = load::decode_bytes(bytes, &arena) else { return false };
    assert_reads_back(&Config::from_needs([&needs_of(model.clone()), &Needs::from_census(&census)]));
    for analyser in &*ANALYSERS {
        let (analysis, _) = analyser.analyse_model(model.clone(), &analyser.settings.sizes, |_| {});
        let stored = serde_json::to_string(&analysis).expect("an analysis can be stored");
        assert_eq!(serde_json::from_str::<Analysis>(&stored).expect("a stored analysis can be read"), analysis);
    }
    true
}

fn needs_of(model: Model) -> Needs {
    let types = model.format == Format::Ort;
    model::needs_of(model, &BuildTarget { types, ..BuildTarget::default() })
}

fn samples(arena: &Bump) -> impl Iterator<Item = Model<'_>> {
    SAMPLES.iter().map(|&bytes| load::decode_bytes(bytes, arena).expect("the samples load"))
}

/// A reduced-build config: written again, merged, compared, and checked against models as the runtime would build it.
pub fn config(bytes: &[u8]) -> bool {
    static NEEDS: LazyLock<Vec<Needs>> = LazyLock::new(|| samples(&Bump::new()).map(needs_of).collect());
    let Ok((config, _)) = Config::parse(&text::decode(bytes)) else { return false };
    assert_reads_back(&config);
    let built = AsBuilt::decode(bytes).expect("a config that can be read has a build, or a line that prevents one");
    let coverage = Coverage::new(&built.config, Release::NEWEST);
    NEEDS.iter().for_each(|needs| drop(coverage.lacks(needs)));
    coverage.unneeded(&NEEDS.iter().collect::<Vec<_>>());
    let mut merged = Config::from_needs(NEEDS.iter());
    merged.merge(&config);
    assert_reads_back(&merged);
    Difference::between(&config, &merged, Release::NEWEST);
    true
}

fn assert_reads_back(config: &Config) {
    let (read, _) = Config::parse(&config.to_string()).expect("a written config can be read");
    assert_eq!(&read, config);
}

/// A provider profile or operator table, applied to models.
///
/// Few mutations leave TOML valid, so there is a shorter way in: after `require:`, each line is a condition.
pub fn profile(bytes: &[u8]) -> bool {
    let (text, arena) = (text::decode(bytes), Bump::new());
    let models = LazyCell::new(|| Vec::from_iter(samples(&arena).map(inferred)));
    let wrapped = text.strip_prefix("require:").map(|conditions| profile_requiring(conditions, &models));
    let Ok(providers) = ProviderSet::of_text(wrapped.as_deref().unwrap_or(&text)) else { return false };
    for model in &*models {
        let (graph, targets) = ((model, IfFixed::IgnoreShapes), (&providers, providers.releases()));
        Usability::of(model).advise(graph, targets, &Default::default(), true);
    }
    true
}

fn inferred(model: Model) -> Model {
    model::advance(model, Stage::Inferred, None, |_| {}).model
}

/// A profile that asks `conditions` of every operator in `models`.
fn profile_requiring(conditions: &str, models: &[Model]) -> String {
    let operators = models.iter().flat_map(|model| model.operators());
    let operators: Vec<_> = operators.map(|operator| format!("{}:{}", operator.domain, operator.op_type)).collect();
    let conditions = toml::Value::from(conditions.trim().lines().collect::<Vec<_>>());
    format!("subgraphs = true\nquantised_units = true\n[[rule]]\noperators = {operators:?}\nrequire = {conditions}")
}

/// C++, as an optimizer and as the kernel registrations of a checkout; what follows `// fusion.h` is its header.
/// Accepted if it has an opset list.
pub fn cpp(bytes: &[u8]) -> bool {
    const SCHEMAS: &str = "#define S(version, name) ONNX_OPERATOR_SET_SCHEMA_CLASS_NAME(Onnx, version, name)
        S(6, Relu) S(13, Relu) S(14, Relu) S(7, Add) S(13, Add) S(14, Add) S(12, MaxPool) S(22, MaxPool)";
    let text = text::decode(bytes);
    let (source, header) = text.split_once("// fusion.h").unwrap_or((&text, ""));
    let audit = Audit::of_texts(source, header, &[SCHEMAS, source]);
    audit.to_text();
    audit.to_csv().expect("CSV is written to memory");
    audit.lists > 0
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// A target whose seeds are refused would fuzz only the refusal.
    #[test]
    fn every_target_accepts_its_seeds_and_refuses_noise() {
        let targets = [onnx, fix, ort, config, profile, cpp, archive];
        let seeds = [
            "tests/zoo/speech",
            "fuzz/seeds/fix",
            "tests/fixtures/ort",
            "fuzz/seeds/config",
            "fuzz/seeds/profile",
            "fuzz/seeds/cpp",
            "tests/fixtures/archives",
        ];
        for (target, folder) in targets.into_iter().zip(seeds) {
            let seeds: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
            assert!(!seeds.is_empty(), "{folder}");
            for seed in seeds {
                assert!(target(&fs::read(&seed).unwrap()), "{seed:?}");
            }
            assert!(!target(b"\x01;noise"), "{folder}");
        }
    }
}
