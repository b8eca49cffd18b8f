//! Groups with settings of their own, and sizes for some models. `tests/external/apps.py` converts with the real runtime.

use crate::harness::Scratch;
use crate::nightly::failed_gates;
use crate::scan::outputs::{between, dynamic, plain};

const APPS: &str = "sources = 'zoo'
[outputs]
folder = 'out'
[history]
file = 'history.db'
[groups.phone]
include = 'vision'
providers = 'nnapi'
ort_version = '1.20'
target_platform = 'arm'
level = 'basic'
[groups.tablet]
providers = ['coreml-mlprogram', 'xnnpack']
[groups.plain]
include = 'text'
";

fn zoo() -> Scratch {
    let scratch = Scratch::new();
    let conv = "input x: float[1,8,4,4]; const w: float[8,8,1,1]; c = Conv(x, w); y = Relu(c); output y";
    scratch.model("zoo/vision/conv.onnx", conv).write("zoo/text/erf.onnx", between("b = Erf(a)"));
    scratch.model("zoo/vision/recent.onnx", "opset 22; input x: float[1,4]; y = Cos(x); output y");
    scratch
}

#[test]
fn an_app_gets_what_a_scan_with_its_settings_would_give_also_from_the_history() {
    let scratch = zoo();
    let own = "--include vision --provider nnapi --ort-version 1.20 --target-platform arm --level basic";
    scratch.run(&format!("scan zoo --out alone {own}")).exits(0);
    scratch.write("p.toml", APPS);
    let entries = |file: &str| scratch.run(&format!("config show {file}")).exits(0).stdout;
    for reused in ["", "3 reused"] {
        scratch
            .run("run p.toml")
            .exits(0)
            .prints(reused)
            .prints("vision/recent.onnx does not load")
            .prints("nnapi: 1 YES");
        for table in ["providers", "releases", "operators", "blockers"] {
            assert_eq!(scratch.read(&format!("out/phone/{table}.csv")), scratch.read(&format!("alone/{table}.csv")));
        }
        let models = |folder| scratch.columns(&format!("{folder}/models.csv"), "path kernels own_bytes loads_on");
        assert_eq!(models("out/phone"), models("alone"));
        assert_eq!(entries("out/required_operators.phone.config"), entries("alone/required_operators.config"));
    }
    assert_eq!(scratch.columns("out/plain/models.csv", "path"), ["text/erf.onnx"]);
    assert!(entries("out/required_operators.config").contains("FusedConv"));
}

#[test]
fn each_config_has_the_whole_command_that_builds_it() {
    let scratch = zoo();
    let night = scratch.write("p.toml", APPS).run("run p.toml").exits(0);
    let command = |group: &str| {
        let config = scratch.read(&format!("out/required_operators.{group}.config"));
        let command = config.lines().find_map(|line| line.strip_prefix("# ./build.sh")).unwrap().to_owned();
        assert!(night.stdout.contains(&command), "{}", night.stdout);
        assert!(command.contains(&format!("--skip_tests --include_ops_by_config required_operators.{group}.config")));
        command
    };
    assert!(command("phone").contains("--use_nnapi --android ") && !command("phone").contains("minimal"));
    assert!(command("tablet").contains("--use_coreml --use_xnnpack --ios "));
    assert!(command("plain").ends_with("config --build_shared_lib"));
}

#[test]
fn gates_on_an_app_judge_it_with_its_own_settings() {
    let scratch = zoo();
    let gates = "[gates]\nloads = true\nno_worse_than = 'previous'
[[gates.least_verdict]]\ngroup = 'phone'\nprovider = 'nnapi'\nverdict = 'YES'";
    scratch.write("p.toml", format!("{APPS}{gates}").replace("[outputs]", "[scan]\nproviders = 'webgpu'\n[outputs]"));
    let night = scratch.run("run p.toml").exits(1).prints("vision/recent.onnx does not load on 1.20, for group phone");
    assert_eq!(failed_gates(&night.stdout), ["every model loads", "at least YES on nnapi as is, for group phone"]);

    scratch.write("zoo/vision/recent.onnx", plain()).run("run p.toml").exits(0);
    scratch.write("zoo/vision/recent.onnx", dynamic("N,4"));
    scratch.run("run p.toml").exits(1).prints("group phone: vision/recent.onnx on nnapi 1.20: YES -> NO");
}

#[test]
fn models_whose_inputs_share_a_name_get_sizes_of_their_own() {
    let scratch = Scratch::new();
    scratch
        .write("zoo/a.onnx", dynamic("N,4"))
        .write("zoo/b.onnx", dynamic("N,M,4"))
        .write("zoo/c.onnx", dynamic("N,4"));
    let run = |shapes: &str| {
        let pipeline = format!("sources = 'zoo'\n[scan]\nproviders = 'nnapi'\n[outputs]\nfolder = 'out'\n{shapes}");
        scratch.write("p.toml", pipeline).run("run p.toml")
    };
    let general = "[[shapes]]\nmodels = ['a*', 'b*']\ninput_shapes = { x = [1, 4] }\n";
    run(general).exits(1).prints("b.onnx: input \"x\" is float[N,M,4]");
    run(&format!("{general}[[shapes]]\nmodels = 'b*'\ndims = {{ N = 1, M = 2 }}")).exits(0);
    assert_eq!(scratch.columns("out/providers.csv", "verdict"), ["YES", "YES", "NO"]);

    run("[[shapes]]\nmodels = 'a*'\ndims = { M = 2 }")
        .exits(2)
        .complains("[[shapes]] for a*: no model has a size named \"M\"");
    run("[[shapes]]\nmodels = 'z*'\ndims = { N = 2 }").exits(2).complains("no model matches the [[shapes]] for z*");
    run("[[shapes]]\nmodels = 'a*'").exits(2).complains("p.toml:6: [[shapes]] needs");
    run("[groups.app]\nconvert = true").exits(2).complains("p.toml:6: `convert` needs `runtime`");
    run("[groups.'..']").exits(2).complains("a group's name goes into a file name");
}
