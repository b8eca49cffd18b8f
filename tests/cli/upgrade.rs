//! What follows from a release that refuses a model: in `upgrade`, configs, gates and diffs.

use serde_json::json;

use crate::harness::Scratch;
use crate::nightly::failed_gates;
use crate::scan::outputs::plain;

/// Release 1.21 is the first to take opset 22.
const RECENT: &str = "opset 22; input x: float[1,4]; y = Cos(x); output y";
const GELU: &str = "opset 20; input x: float[1,4]; y = Gelu(x); output y";

fn zoo() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("zoo/plain.onnx", plain()).model("zoo/recent.onnx", RECENT);
    scratch
}

#[test]
fn an_upgrade_names_what_starts_loading_and_a_downgrade_what_stops() {
    let scratch = zoo();
    let up = scratch.run("upgrade 1.18 1.24 zoo --provider nnapi").exits(0);
    up.prints("Nothing breaks from 1.18 to 1.24 for 2 models: 1 model started loading, 1 kernel gained")
        .prints("Cos 22+, needed by recent.onnx")
        .prints("for the reference build, on x86-64");
    let down = scratch.run("upgrade 1.24 1.18 zoo --json").exits(1).json();
    assert_eq!((&down["breaks"], &down["loading"][0]["path"]), (&json!(true), &json!("recent.onnx")));
    assert!(down["loading"][0]["cause"].as_str().unwrap().contains("it loads on 1.21-"));
    scratch.run("upgrade 1.24 1.18 zoo --markdown").exits(1).prints("### Stopped loading");
    scratch.run("upgrade 1.18 1.20 zoo --provider nnapi").exits(0).prints("Loaded by neither\n    recent.onnx");
    scratch.run("upgrade 1.16 1.24 zoo").exits(2).complains("not what 1.16 does");
}

#[test]
fn an_upgrade_takes_a_profile_whose_name_has_a_comma() {
    let scratch = zoo();
    scratch.write("npu,v2.toml", "id = 'npu'\nsince = '1.24'\n[[rule]]\noperators = ['Tanh']");
    let changes = scratch.run("upgrade 1.22 1.24 zoo --provider npu,v2.toml --json").exits(0).json();
    assert_eq!(changes["verdicts"][0]["provider"], "npu");
}

#[test]
fn an_upgrade_breaks_on_what_the_shipped_config_lacks_and_on_what_it_cannot_read() {
    let scratch = zoo();
    scratch.run("config create zoo shipped.config --ort-version 1.18").exits(0);
    let upgrade = |flags| scratch.run(&format!("upgrade 1.18 1.24 zoo --provider nnapi {flags}"));
    upgrade("--config shipped.config").exits(1).prints("recent.onnx needs Cos 22+");
    upgrade("--config shipped.config --exclude recent.onnx").exits(0);
    scratch.write("zoo/empty.onnx", "");
    upgrade("").exits(1).prints("Unreadable, so not checked");
}

#[test]
fn a_refused_model_stays_out_of_the_config_and_fails_its_check() {
    let scratch = zoo();
    scratch.run("config create zoo c --ort-version 1.18").exits(0).complains("recent.onnx: no build of 1.18 loads it");
    let config = scratch.read("c");
    assert!(config.contains("# No build of 1.18 loads 1 model, whose operators are left out:\n# - recent.onnx: "));
    assert!(!config.contains("Cos"), "{config}");

    scratch.write("all", "!no_ops_specified_means_all_ops_are_required");
    let check = |release| scratch.run(&format!("config check all zoo --ort-version {release}"));
    check("1.18").exits(1).prints("recent.onnx does not load on 1.18: ").prints("serves 1 of 2");
    scratch.model("old.onnx", "ir 8; input x: float[2]; y = Abs(x); output y");
    scratch.run("config check all old.onnx --ort-version 1.16").exits(1).prints("is not known to load on 1.16");
    check("1.24").exits(0);

    let scan = scratch.run("scan zoo --out out --ort-version 1.18,1.20,1.24").exits(0);
    scan.prints("Loading: 1 model refused by 1.18 1.20; see releases.csv");
    assert!(scratch.read("out/required_operators.config").contains("Cos"));
}

#[test]
fn the_kernels_of_a_diff_across_releases_add_up() {
    let scratch = zoo();
    scratch.model("zoo/gelu.onnx", GELU).model("zoo/sin.onnx", "input x: float[1]; y = Sin(x); output y");
    for release in ["1.18", "1.32"] {
        scratch.run(&format!("scan zoo --out {release} --ort-version {release}")).exits(0);
    }
    let diff = scratch.run("diff 1.18 1.32 --json").exits(0).json();
    let [gained, lost] = ["kernels_gained", "kernels_lost"].map(|list| diff[list].as_array().unwrap().len() as i64);
    let [old, new] = ["old_size", "new_size"].map(|size| diff[size]["kernels"].as_i64().unwrap());
    assert_eq!(gained - lost, new - old);
    let text = scratch.run("diff 1.18 1.32").exits(0).prints("webgpu: 3 verdicts").stdout;
    assert!(!text.contains("UNKNOWN ->") && !text.contains("Sin 7"), "{text}");
}

#[test]
fn gates_judge_loading_on_the_scanned_and_on_the_shipped_releases() {
    let scratch = zoo();
    scratch.write("all.config", "!no_ops_specified_means_all_ops_are_required");
    let run = |releases: &str, shipped: &str| {
        let gates =
            format!("[gates]\nloads = true\n[[gates.covered]]\nconfig = 'all.config'\nort_version = '{shipped}'");
        let pipeline =
            format!("sources = 'zoo'\n[scan]\nort_versions = {releases}\n[outputs]\nfolder = 'out'\n{gates}");
        scratch.write("p.toml", pipeline).run("run p.toml")
    };
    run("'1.24'", "1.22").exits(0);
    let old_scan = run("['1.18', '1.19', '1.24']", "1.24").exits(1).prints("recent.onnx does not load on 1.18-1.19: ");
    assert_eq!(failed_gates(&old_scan.stdout), ["every model loads"]);
    assert_eq!(failed_gates(&run("'1.24'", "1.18").exits(1).stdout), ["covered by all.config on 1.18"]);
    run("'1.16'", "1.24").exits(1).prints("zooscan does not know what 1.16 loads");
}

#[test]
fn a_shipped_config_is_held_against_the_graph_of_its_own_release() {
    let scratch = Scratch::new();
    let norm = "input x: float16[1,4]; const s: float16[4]; y = LayerNormalization(x, s); output y";
    scratch
        .model("zoo/m.onnx", norm)
        .run("config create zoo new.config --level basic --target-platform amd64")
        .exits(0);
    scratch.run("config create zoo old.config --level basic --target-platform amd64 --ort-version 1.18").exits(0);
    let run = |config: &str| {
        let scan = "sources = 'zoo'\n[scan]\nlevel = 'basic'\ntarget_platform = 'amd64'\n[outputs]\nfolder = 'out'";
        scratch
            .write("p.toml", format!("{scan}\n[[gates.covered]]\nconfig = '{config}'\nort_version = '1.18'"))
            .run("run p.toml")
    };
    run("old.config").exits(0);
    run("new.config").exits(1).prints("from the function LayerNormalization");
}
