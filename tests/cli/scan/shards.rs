//! `--shard` and `merge`.

use super::outputs::{between, dynamic};
use crate::harness::{Scratch, sample_zoo};

fn zoo() -> Scratch {
    let scratch = Scratch::new();
    for op in ["Relu", "Erf", "Abs", "Neg", "Atan", "Exp", "Softplus"] {
        scratch.write(&format!("zoo/{op}.onnx"), between(&format!("b = {op}(a)")));
    }
    scratch.write("zoo/dynamic.onnx", dynamic("batch,4")).write("zoo/empty.onnx", "");
    scratch
}

fn scan_shards(scratch: &Scratch, count: usize, flags: &str) -> String {
    let scan = |index| {
        scratch.run(&format!("scan zoo --shard {index}/{count} --out s{index} --allow-failures {flags}")).exits(0);
        format!("s{index}/scan.json ")
    };
    (1..=count).rev().map(scan).collect()
}

#[test]
fn merged_shards_equal_a_single_run() {
    let scratch = zoo();
    scratch.run("scan zoo --out single --dim batch=1").exits(1);
    // With twelve, some shards are empty; with either, some have no model with that size.
    for count in [3, 12] {
        let shards = scan_shards(&scratch, count, "--dim batch=1");
        assert!(scratch.read("s1/required_operators.config").starts_with("# INCOMPLETE"));
        scratch.run(&format!("merge {shards} --out merged")).exits(1).complains("empty.onnx");
        scratch.assert_same_outputs("single", "merged", &[]);
    }
}

#[test]
fn a_size_that_no_shard_has_is_an_error_of_the_merge() {
    let scratch = zoo();
    let shards = scan_shards(&scratch, 2, "--dim bacth=1");
    scratch
        .run(&format!("merge {shards} --out merged"))
        .exits(2)
        .complains("no other model has a size named \"bacth\"");
}

#[test]
fn missing_repeated_and_mismatched_shards_are_refused() {
    let scratch = zoo();
    scan_shards(&scratch, 3, "");
    scratch.run("scan zoo --shard 3/3 --out level --level basic --allow-failures").exits(0);
    scratch.run("scan zoo --shard 3/4 --out count --allow-failures").exits(0);
    scratch.run("scan zoo --shard 3/3 --out files --exclude Erf.onnx --allow-failures").exits(0);
    scratch.run("scan zoo --out whole --allow-failures").exits(0);
    scratch.write("cut/scan.json", &scratch.read("s3/scan.json")[..200]);
    for (third, complaint) in [
        ("", "shards are missing: 3/3;"),
        ("s3 s2", "shard 2/3 is repeated"),
        ("level", "level: all -> basic"),
        ("count", "shards 1/3 and 3/4"),
        ("files", "different sets of files"),
        ("whole", "whole is a whole run"),
        ("cut", "cannot read the run cut"),
    ] {
        scratch.run(&format!("merge s1 s2 {third} --out merged")).exits(2).complains(complaint);
    }
    scratch.run("scan zoo --shard 1/64 --out one --allow-failures").exits(0);
    scratch.run("merge one --out merged").exits(2).complains("10/64, 11/64 and 53 more;");
    assert!(!scratch.path("merged").exists());
}

#[test]
fn the_merge_stores_the_run_and_a_shard_only_its_results() {
    let scratch = zoo();
    let shards = scan_shards(&scratch, 2, "--history h.db");
    scratch.run(&format!("merge {shards} --out merged --history h.db --label v1 --allow-failures")).exits(0);
    let runs = scratch.run("history list --history h.db --json").json();
    assert_eq!((runs.as_array().unwrap().len(), &runs[0]["files"]), (1, &9.into()));
    scratch.run("scan zoo --out out --history h.db").prints("8 reused");
}

/// Through `scan.json` and back, with every kind of blocker and unchecked condition that real models give.
#[test]
fn the_sample_zoo_survives_a_merge_whole() {
    let (scratch, zoo) = (Scratch::new(), sample_zoo());
    let scan = ["scan", zoo.to_str().unwrap(), "--ort-version", "1.18,1.31,1.32", "--out"];
    scratch.run_args(&[&scan[..], &["single"]].concat()).exits(0);
    scratch.run_args(&[&scan[..], &["part", "--shard", "1/1"]].concat()).exits(0);
    scratch.run("merge part --out merged").exits(0);
    scratch.assert_same_outputs("single", "merged", &[]);
}

#[test]
fn shards_merge_only_if_they_show_the_zoo_of_one_moment() {
    let scratch = Scratch::new();
    scratch.write("zoo/m.onnx", between("b = Sin(a)"));
    let scan = |zoo: &str, index: usize| scratch.run(&format!("scan {zoo} --shard {index}/3 --out s{index}")).exits(0);
    let merge = || scratch.run("merge s1 s2 s3 --out merged");
    (1..=3).for_each(|index| _ = scan("zoo", index));
    let owner = (1..=3).find(|index| scratch.read(&format!("s{index}/models.csv")).contains("m.onnx")).unwrap();

    // A copy is newer than the other shards, as each machine's own checkout is.
    scratch.write("copy/m.onnx", between("b = Sin(a)"));
    scan("copy", owner);
    merge().exits(0);

    // The shard with the old model still adds up to the old zoo, and the one with the new model does not.
    scan("zoo", owner);
    scratch.write("zoo/m.onnx", between("b = Cos(a)"));
    scan("zoo", owner % 3 + 1);
    merge().exits(0);
    assert!(scratch.read("merged/operators.csv").contains("Sin"));
    scan("zoo", owner);
    merge().exits(2).complains("a model changed between their scans");
}
