//! Entry points for the fuzz targets in `fuzz/`: each takes any bytes through one reader and all that follows it.
//!
//! Each returns whether the reader accepted the bytes. A refusal is a right answer; a panic, a hang or runaway memory
//! is a finding.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use bumpalo::Bump;

use crate::audit::Audit;
use crate::catalog::Release;
use crate::config::{self, Config, Coverage, Difference, Needs, Target};
use crate::infer::{self, Knowledge};
use crate::ir::{Format, Model};
use crate::provider::{IfFixed, Judge, Selection};
use crate::{load, optimize, text};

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

fn model(bytes: &[u8]) -> bool {
    static JUDGE: LazyLock<Judge> =
        LazyLock::new(|| Judge::new(&Selection::default()).expect("built-in profiles load"));
    let arena = Bump::new();
    let census = load::census(bytes.into()).unwrap_or_default();
    let Ok(model) = load::decode_bytes(bytes, &arena) else { return false };
    let needs = needs_of(model.clone());
    let config = Config::from_needs([&needs, &Needs::from_census(&census)]);
    assert_reads_back(&config);
    judge(model, &JUDGE);
    true
}

fn needs_of(model: Model) -> Needs {
    let types = model.format == Format::Ort;
    config::needs_of(model, &Target { types, ..Target::default() })
}

fn judge(mut model: Model, judge: &Judge) {
    let mut written = model.clone();
    infer::run(&mut written, Knowledge::Full);
    judge.assess(&written, IfFixed::IgnoreShapes);
    optimize::prepare(&mut model);
    optimize::basic(&mut model);
    judge.assess(&model, IfFixed::Optimised(optimize::with_fixed_inputs(&model).as_ref()));
}

fn samples(arena: &Bump) -> impl Iterator<Item = Model<'_>> {
    SAMPLES.iter().map(|bytes| load::decode_bytes(bytes, arena).expect("the samples load"))
}

/// A reduced-build config: written again, merged, compared, and checked against models.
pub fn config(bytes: &[u8]) -> bool {
    static NEEDS: LazyLock<Vec<Needs>> = LazyLock::new(|| samples(&Bump::new()).map(needs_of).collect());
    let Ok((config, _)) = Config::parse(&text::decode(bytes)) else { return false };
    assert_reads_back(&config);
    let coverage = Coverage::new(&config, Release::NEWEST);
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
pub fn profile(bytes: &[u8]) -> bool {
    let folder = folder_with(&[("profile", bytes)]);
    let providers = vec![folder.path().join("profile").to_string_lossy().into_owned()];
    let Ok(custom) = Judge::new(&Selection { providers, ..Selection::default() }) else { return false };
    samples(&Bump::new()).for_each(|model| judge(model, &custom));
    true
}

/// C++, as an optimizer, its header and the kernel registrations of a checkout. Accepted if it has an opset list.
pub fn cpp(bytes: &[u8]) -> bool {
    let checkout = folder_with(&[
        ("cmake/deps.txt", b"onnx;https://github.com/onnx/onnx/archive/refs/tags/v1.16.1.zip;0"),
        ("onnxruntime/core/optimizer/fusion.cc", bytes),
        ("onnxruntime/core/optimizer/fusion.h", bytes),
        ("onnxruntime/contrib_ops/cpu/cpu_contrib_kernels.cc", bytes),
    ]);
    let audit = Audit::of_checkout(checkout.path(), None).expect("the checkout is complete");
    audit.to_text();
    audit.to_csv().expect("CSV is written to memory");
    audit.lists > 0
}

fn folder_with(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().expect("the temporary folder is writable");
    for (name, contents) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(Path::new("")))
            .and_then(|()| fs::write(&path, contents))
            .expect("the temporary folder is writable");
    }
    folder
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A target whose seeds are refused would fuzz only the refusal.
    #[test]
    fn every_target_accepts_its_seeds_and_refuses_noise() {
        let targets = [onnx, ort, config, profile, cpp];
        let seeds =
            ["tests/zoo/speech", "tests/fixtures/ort", "fuzz/seeds/config", "fuzz/seeds/profile", "fuzz/seeds/cpp"];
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
