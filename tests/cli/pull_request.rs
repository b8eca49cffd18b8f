//! `zooscan run --only PATH... --baseline RUN`.

use crate::harness::Scratch;
use crate::nightly::failed_gates;
use crate::scan::outputs::{between, plain};

const WORSE: &str = "no verdict worse than in \"main\"";
const SIGNATURE: &str = "the same inputs and outputs as in the baseline (main)";
const POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n";

fn speech(input: &str, op: &str) -> String {
    format!("input {input}: float[1,4]; a = Tanh({input}); b = {op}(a); text = Sigmoid(b); output text")
}

/// A zoo whose nightly run passed, with an app that has shipped and 20 kB to spare.
fn main_branch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("zoo/camera.onnx", plain()).model("zoo/speech.onnx", &speech("audio", "Relu"));
    scratch.model("zoo/other.onnx", "input p: float[N]; q = Erf(p); output q");
    scratch.run("config create zoo shipped.config --ort-version 1.18 --level basic").exits(0);
    let bytes = scratch.run("config size shipped.config --json").json()["bytes"].as_u64().unwrap() + 20_000;
    let pipeline = format!(
        "sources = 'zoo'\n[scan]\nproviders = 'nnapi'\nlevel = 'basic'\n[history]\nfile = 'history.db'\n[outputs]\nfolder = 'out'
[gates]\nloads = true\nno_worse_than = 'previous'\nsame_signature = true
[[gates.covered]]\nconfig = 'shipped.config'\nort_version = '1.18'\n[[gates.size]]\nmost_bytes = {bytes}"
    );
    scratch.write("p.toml", pipeline).run("run p.toml --label main").exits(0);
    scratch
}

#[test]
fn each_fault_of_a_pull_request_fails_its_gate_and_nothing_is_stored() {
    let scratch = main_branch();
    let stored =
        || (std::fs::read(scratch.path("history.db")).unwrap(), scratch.read("out/scan.json"), scratch.names("."));
    let before = stored();
    let check = |paths: &str| scratch.run(&format!("run p.toml --only {paths} --baseline main"));
    let fails = |paths: &str, gates: &[&str], cause: &str| {
        let outcome = check(paths).exits(1).prints(cause);
        let failed = failed_gates(&outcome.stdout);
        assert!(
            failed.len() == gates.len() && failed.iter().zip(gates).all(|(got, want)| got.starts_with(want)),
            "{failed:?}"
        );
    };
    // A checkout for a pull request need not have the other models' contents.
    scratch.write("zoo/other.onnx", POINTER);
    check("zoo/camera.onnx").exits(0).prints("Checked 1 model.").prints("6 gates passed").prints("no changes");

    scratch.write("zoo/camera.onnx", between("b = Erf(a)"));
    fails("zoo/camera.onnx", &[WORSE], "camera.onnx on nnapi 1.32: YES -> NO");
    scratch.write("zoo/camera.onnx", plain());

    std::fs::remove_file(scratch.path("zoo/speech.onnx")).unwrap();
    scratch.model("zoo/voice.onnx", &speech("audio", "Relu"));
    check("zoo/speech.onnx zoo/voice.onnx").exits(0).prints("speech.onnx -> voice.onnx");
    scratch.model("zoo/voice.onnx", &speech("audio", "Erf"));
    fails("zoo/voice.onnx", &[WORSE], "voice.onnx on nnapi 1.32: YES -> NO");
    std::fs::remove_file(scratch.path("zoo/voice.onnx")).unwrap();

    scratch.model("zoo/speech.onnx", &speech("samples", "Relu"));
    fails("speech.onnx", &[SIGNATURE], "speech.onnx: the input \"audio\" is gone; the input \"samples\" is new");

    scratch.model("zoo/speech.onnx", &speech("audio", "Exp"));
    fails("zoo/speech.onnx", &["covered by shipped.config on 1.18"], "speech.onnx needs Exp 13+");
    scratch.model("zoo/speech.onnx", &speech("audio", "Relu"));

    scratch.model("zoo/new/big.onnx", "input x: float[1,1,2,2]; input s: float[4]; z = Resize(x, _, s); output z");
    fails("zoo/new", &["covered by", "a build of at most"], "are for new/big.onnx alone");
    let summary = scratch.run("run p.toml --only zoo/new --baseline out/scan.json --markdown").exits(1);
    summary.prints("## 2 of 6 gates failed").prints("### Models added");
    assert!(stored() == before);
}

#[test]
fn a_check_that_could_not_check_does_not_pass() {
    let scratch = main_branch();
    let check = |flags: &str| scratch.run(&format!("run p.toml {flags}"));
    check("--only zoo/camra.onnx --baseline main").exits(2).complains("zoo/camra.onnx is neither a file nor a model");
    scratch.write("elsewhere/camera.onnx", plain());
    check("--only elsewhere/camera.onnx --baseline previous").exits(2).complains("among the pipeline's sources");
    check("--only zoo/camera.onnx --baseline absent").exits(2).complains("absent");
    check("--only zoo/camera.onnx").exits(2).complains("--baseline");
    scratch.write("zoo/camera.onnx", POINTER);
    check("--only zoo/camera.onnx --baseline main").exits(1).prints("camera.onnx is no longer readable");
    std::fs::remove_file(scratch.path("zoo/camera.onnx")).unwrap();
    check("--only --baseline main").exits(1).prints("1 of its 3 models went missing");
}

#[test]
fn a_signature_goes_by_names_types_and_shapes_but_not_by_the_names_of_sizes() {
    let scratch = main_branch();
    let with = |input: &str| {
        scratch.model("zoo/other.onnx", &format!("input p: {input}; q = Erf(p); output q"));
        scratch.run("run p.toml --only zoo/other.onnx --baseline main")
    };
    with("float[batch]").exits(0);
    with("float[\"Max(1, batch)\"]").exits(0);
    with("float[8]").exits(1).prints("the input \"p\" was float[N], and is float[8]");
    with("float[N,2]").exits(1);
    // A night holds it too, until the change is accepted.
    assert_eq!(failed_gates(&scratch.run("run p.toml").exits(1).stdout), [SIGNATURE]);
    scratch.run("run p.toml --accept").exits(0);
    scratch.run("run p.toml").exits(0);
}
