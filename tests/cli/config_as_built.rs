//! `config check` and the `covered` gate judge the build that the runtime makes of a config, not the one that is meant.

use crate::harness::Scratch;

const PIPELINE: &str = "sources = 'zoo'\n[outputs]\nfolder = 'out'\n[[gates.covered]]\nconfig = 'c.config'";
const FLOAT: &str = r#"{"inputs": {"0": ["float"]}}"#;
const DOUBLE: &str = r#"{"inputs": {"0": ["double"]}}"#;

fn zoo() -> Scratch {
    let scratch = Scratch::new();
    scratch.model("zoo/m.onnx", "input x: float[4]; a = Sin(x); y = Relu(a); output y").write("p.toml", PIPELINE);
    scratch
}

#[test]
fn a_config_that_the_runtime_misreads_fails_until_it_is_mended() {
    let scratch = zoo();
    let joined = format!("ai.onnx;17;Sin,Relu{FLOAT}\nai.onnx;17;Relu{DOUBLE}\n");
    for (config, cause) in [
        (&b"ai.onnx;17;Sin,Relu # vision"[..], "Relu 14+"),
        (b"\xef\xbb\xbfai.onnx;17;Sin,Relu", "Sin 7-21"),
        (b"ai.onnx;17;Sin,relu", "Relu 14+"),
        (b";17;Sin,Relu", "Relu 14+"),
        (joined.as_bytes(), "float for input 0 of Relu"),
        (b"\xef\xbb\xbf# Vision\nai.onnx;17;Sin,Relu", "cannot use line 1 of c.config"),
        (b"ai.onnx;17;Sin,Relu\nai.onnx;17;Abs;", "cannot use line 2 of c.config"),
        (b"ai.onnx;17;Sin,Relu\n# caf\xe9", "cannot use line 2 of c.config"),
    ] {
        let cure = "config show c.config -o c.mended.config";
        let check = scratch.write("c.config", config).run("config check c.config zoo").exits(1);
        let check = check.prints("serves 0 of 1").complains(cure);
        assert!(check.stdout.contains(cause) || check.stderr.contains(cause), "{check:?}");
        scratch.run("run p.toml").exits(1).prints(cause).prints(cure);
        scratch.run(cure).exits(0);
        scratch.run("config check c.mended.config zoo").exits(0);
    }
}

#[test]
fn a_misread_line_that_costs_no_model_anything_only_warns() {
    let scratch = zoo();
    for config in ["ai.onnx;17;Sin,Relu,Abs # vision", "ai.onnx;6,17;Sin\nai.onnx;6;Relu"] {
        scratch.write("c.config", config).run("config check c.config zoo").exits(0).complains("warning: c.config:");
        scratch.run("run p.toml").exits(0);
    }
}

#[test]
fn no_cure_is_offered_where_it_would_give_the_same_build() {
    let scratch = zoo();
    for config in ["", "ai.onnx;17;Sin,Reloo"] {
        let check = scratch.write("c.config", config).run("config check c.config zoo").exits(1);
        assert!(!check.stderr.contains("config show"), "{check:?}");
    }
}

#[test]
fn diff_compares_what_is_built() {
    let scratch = zoo();
    scratch.write("old", "ai.onnx;17;Sin,Relu").write("new", "ai.onnx;17;Sin,Relu # vision");
    scratch.run("config diff old new").exits(0).prints("- Relu 14+");
    scratch.write("new", "ai.onnx;17;Sin,Relu;").run("config diff old new").exits(2).complains("cannot use line 1");
}

#[test]
fn a_check_of_no_readable_model_does_not_pass() {
    let scratch = zoo();
    scratch.write("c.config", "ai.onnx;17;Sin,Relu").write("zoo/empty.onnx", "");
    scratch.run("config check c.config zoo --allow-failures").exits(0);
    scratch.run("config check c.config zoo/empty.onnx --allow-failures").exits(1);
}

#[test]
fn a_covered_gate_checks_types_whenever_the_config_restricts_them() {
    let scratch = zoo();
    scratch.write("c.config", format!("ai.onnx;17;Sin,Relu,Sigmoid{FLOAT}")).run("run p.toml").exits(0);
    scratch.model("zoo/d.onnx", "input x: double[4]; y = Sigmoid(x); output y");
    scratch.run("run p.toml").exits(1).prints("d.onnx needs double for input 0 of Sigmoid");
    // The types are for the gate alone: the run's own config lists none.
    assert_eq!(scratch.config_lines("out/required_operators.config"), ["ai.onnx;17;Relu,Sigmoid,Sin"]);
}

#[test]
fn a_config_for_only_some_models_stays_marked() {
    let scratch = zoo();
    scratch.write("zoo/empty.onnx", "").run("config create zoo part.config --allow-failures").exits(0);
    scratch.write("other.config", "ai.onnx;17;Abs");
    let mark = "# INCOMPLETE: 1 model could not be read:\n# - empty.onnx: ";
    assert!(scratch.run("config show part.config").exits(0).stdout.starts_with(mark));
    assert_eq!(scratch.run("config show part.config --json").json()["incomplete"].as_array().unwrap().len(), 2);

    scratch.run("config merge other.config part.config -o all.config").exits(1).complains("--allow-failures");
    assert!(!scratch.path("all.config").exists());
    scratch.run("config merge other.config part.config -o all.config --allow-failures").exits(0);
    assert!(scratch.read("all.config").starts_with(mark));
}

#[test]
fn a_file_past_a_limit_is_refused_with_that_limit() {
    let scratch = zoo();
    let list = |prefix: &str| (1..=5000).map(|n| format!("{prefix}{n}")).collect::<Vec<_>>().join(",");
    let (opsets, operators) = (list(""), list("Op"));
    for config in [format!("com.example;{opsets};{operators}"), format!("x;{opsets};A\nx;1;{operators}")] {
        scratch
            .write("c.config", config)
            .run("config check c.config zoo")
            .exits(2)
            .complains("more than 1000000 pairs");
    }
    std::fs::File::create(scratch.path("big.onnx")).unwrap().set_len(300 << 20).unwrap();
    for (command, limit) in [("run", 1), ("usability zoo/m.onnx --provider", 1), ("config show", 64)] {
        scratch
            .run(&format!("{command} big.onnx"))
            .exits(2)
            .complains(&format!("big.onnx: it has more than {limit} MB"));
    }
    scratch.run("diff big.onnx big.onnx").exits(2).complains("big.onnx").complains("give a scan.json");
}
