//! `zooscan diff` on `scan.json` files: causes and formats.

use serde_json::json;

use super::pick;
use crate::harness::Scratch;
use crate::scan::outputs::{between, dynamic, plain};

/// CoreML's MLProgram table has Erf from release 1.21 on, and never Atan.
const SCAN: &str = "scan zoo --provider coreml-mlprogram --rules checker --level none";

#[test]
fn a_changed_model_is_told_from_a_changed_release() {
    let scratch = Scratch::new();
    scratch.write("zoo/same.onnx", between("b = Erf(a)")).write("zoo/edited.onnx", plain());
    scratch.run(&format!("{SCAN} --out old --ort-version 1.20")).exits(0);
    scratch.write("zoo/edited.onnx", between("b = Atan(a)"));
    let causes = |releases: &str| {
        scratch.run(&format!("{SCAN} --out new --ort-version {releases}")).exits(0);
        let changes = scratch.run("diff old/scan.json new --json").exits(0).json();
        assert_eq!(pick(&changes["changed"], "path"), json!([["edited.onnx"]]));
        assert_eq!(pick(&changes["kernels_gained"], "operator"), json!([["Atan"]]));
        pick(&changes["verdicts"], "path new_ort_version new_verdict cause")
    };
    let by_release = json!(["same.onnx", "1.32", "YES", "runtime_release"]);
    assert_eq!(causes("1.32"), json!([["edited.onnx", "1.32", "NO", "model_and_runtime_release"], by_release]));
    assert_eq!(causes("1.20,1.32"), json!([["edited.onnx", "1.20", "NO", "model"], by_release]));
}

#[test]
fn other_options_or_an_edited_profile_are_not_blamed_on_the_model() {
    let scratch = Scratch::new();
    let cause = || pick(&scratch.run("diff old new --json").json()["verdicts"], "cause");
    scratch.write("zoo/m.onnx", dynamic("N,4")).run(&format!("{SCAN} --out old")).exits(0);
    scratch.run(&format!("{SCAN} --out new --dim N=1")).exits(0);
    assert_eq!(cause(), json!([["options"]]));
    scratch.run("diff old new").prints("dim: none -> N=1").prints("NO -> YES, if fixed still YES");

    for (out, rows) in [("old", "|ai.onnx:Tanh||\n"), ("new", "|ai.onnx:Tanh||\n|ai.onnx:Relu||\n|ai.onnx:Sigmoid||\n")]
    {
        scratch.write("npu.md", format!("|Operator|Note|\n|---|---|\n{rows}"));
        scratch.run(&format!("scan zoo --provider npu.md --out {out}")).exits(0);
    }
    assert_eq!(cause(), json!([["profile"]]));
}

#[test]
fn removed_broken_and_repaired_models_are_listed() {
    let scratch = Scratch::new();
    scratch.write("v1/gone.onnx", plain()).write("v1/a.onnx", plain()).write("v1/b.onnx", "");
    scratch.write("v2/a.onnx", "").write("v2/b.onnx", plain());
    for release in ["v1", "v2"] {
        scratch.run(&format!("scan {release} --out {release}/out --history h.db --label {release}")).exits(1);
    }
    let expected = "From v1 to v2: 1 model removed, 1 model newly unreadable, 1 model readable again
  Newly unreadable
    a.onnx: empty file, not a model
  Models removed
    gone.onnx
  Readable again
    b.onnx
";
    for runs in ["v1 v2 --history h.db", "v1/out v2 --history h.db", "v1/out v2/out"] {
        assert_eq!(scratch.run(&format!("diff {runs}")).exits(0).stdout, expected);
    }
    scratch.run("diff v1 v1 --history h.db").exits(0).prints("no changes");
    scratch.run("diff v1 v3 --history h.db").exits(2).complains("no run is labelled \"v3\"");
    scratch.run("diff v3 v4").exits(2).complains("--history");
}

#[cfg(unix)]
#[test]
fn names_stay_text_in_markdown_and_the_terminal() {
    let scratch = Scratch::new();
    scratch.write("zoo/m.onnx", plain()).run("scan zoo --out old").exits(0);
    scratch.write("zoo/<b>[x](y)\n# z\u{1b}.onnx", plain()).run("scan zoo --out new").exits(0);
    scratch.run("diff old new --markdown").prints(r"- &lt;b&gt;\[x\](y)\\n\# z\\u{1b}.onnx");
    scratch.run("diff old new").prints(r"    <b>[x](y)\n# z\u{1b}.onnx");
}
