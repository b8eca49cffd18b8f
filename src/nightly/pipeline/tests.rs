use super::*;
use crate::catalog::Release;

const LEAST: &str = "sources = 'zoo'\n[outputs]\nfolder = 'out'\n";

fn parse(text: &str) -> Result<Pipeline, String> {
    Pipeline::parse(text, Path::new("ci/night.toml"), false).map_err(|error| error.to_string())
}

#[test]
fn paths_are_relative_to_the_file() {
    let rest = "[scan]\nproviders = ['qnn', 'npu.toml']\nort_versions = 'all'\n[history]\nfile = 'state\\runs.db'";
    let pipeline = parse(&format!("{LEAST}{rest}")).unwrap();
    assert_eq!(pipeline.options.search.paths, [Path::new("ci/zoo")]);
    assert_eq!(pipeline.folder, Path::new("ci/out"));
    assert_eq!(pipeline.history.unwrap().file, Path::new("ci/state/runs.db"));
    assert_eq!(pipeline.options.providers.providers.iter().map(Path::new).collect::<Vec<_>>(), ["qnn", "ci/npu.toml"]);
    assert_eq!(pipeline.options.providers.releases, Release::all().collect::<Vec<_>>());
}

#[test]
fn each_mistake_is_reported_with_its_line() {
    for (rest, expected) in [
        ("[gates]\nno_unredable = true", "5: unknown key `no_unredable`"),
        ("[scan]\nlevel\u{a0}= 'all'", "\nlevel\\u{a0}= 'all'"),
        ("[gate]", "4: unknown key `gate`"),
        ("[scan]\nlevel = 'max'", "5: `max` is not one of"),
        ("[scan]\nort_versions = 1.20", "5: invalid type: floating point `1.2`, expected a string in quotes"),
        ("[scan]\nort_versions = ['1.2']", "5: `1.2` is not an ONNX Runtime release"),
        ("[scan]\nsave_ort = 'ort'", "5: `save_ort` needs `runtime`"),
        (
            "[history]\nfile = \"state\\night.db\"",
            "5: the path \"state\\night.db\" has an escape; write a Windows path with forward slashes, or in single quotes\n",
        ),
        (
            "[gates.covered]\nconfig = 'c'",
            "4: invalid type: map, expected a sequence; a table that may repeat takes double",
        ),
        ("[history]\nfile = \"C:\\data\"", "write a Windows path"),
        ("[groups.'../up']", "4: a group's name goes into a file name"),
        ("[groups.app]\ninclude = 'a['", "5: `a[` is not a valid glob"),
        ("[gates]\nno_worse_than = 'previous'", "5: `no_worse_than` needs a [history]"),
        ("[[gates.covered]]\nconfig = 'c'\ngroup = 'app'", "6: there is no group `app`"),
        ("[[gates.least_verdict]]\nprovider = 'qnn'\nverdict = 'NO'", "6: `NO` is no least verdict"),
    ] {
        let error = parse(&format!("{LEAST}{rest}")).err().unwrap();
        assert!(error.starts_with("ci/night.toml:") && error.contains(expected), "{rest}: {error}");
    }
}

#[test]
fn the_file_in_the_manual_and_those_with_every_key_of_each_release_are_valid() {
    let manual = include_str!("../../../docs/nightly.md");
    let example = manual.split("```toml").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let first = include_str!("../../../tests/fixtures/pipelines/every-key-1.toml");
    let second = include_str!("../../../tests/fixtures/pipelines/every-key-2.toml");
    for (text, gates) in [(example, 7), (first, 4), (second, 7)] {
        let pipeline = parse(text).unwrap();
        assert_eq!((pipeline.gates.len(), pipeline.groups.len()), (gates, 1));
        assert_eq!(pipeline.options.runtime.unwrap().save_to.unwrap(), Path::new("ci/out/ort"));
    }
}
