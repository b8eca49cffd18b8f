//! `index.html` as a file, the terminal's warnings, and `zooscan trend`.
//!
//! `tests/external/report_browser.py` tries the pages in a browser.

use base64::Engine;
use sha2::{Digest, Sha256};

use crate::harness::Scratch;
use crate::onnx_text::encode;
use crate::scan::outputs::{between, dynamic, plain};

const HOSTILE: &str = "</script><!--<img src=x>";

fn scan_as(scratch: &Scratch, label: &str, options: &str) {
    let line =
        format!("scan zoo --out {label} --history zoo.db --label {label} --level none --allow-failures {options}");
    scratch.run(&line).exits(0);
}

/// Four runs on NNAPI, in which every kind of event but `rejudged` happens.
fn story() -> Scratch {
    let scratch = Scratch::new();
    let scan = |label| scan_as(&scratch, label, "--provider nnapi");
    scratch.write("zoo/camera.onnx", plain()).write("zoo/old.onnx", plain()).write("zoo/steady.onnx", dynamic("N,4"));
    scan("v1");
    scratch.write("zoo/text.onnx", plain()).write("zoo/old.onnx", "not a model");
    scan("v2");
    scratch.write("zoo/camera.onnx", between("b = Erf(a)")).write("zoo/old.onnx", plain());
    scan("v3");
    std::fs::remove_file(scratch.path("zoo/old.onnx")).unwrap();
    scan("v4");
    scratch
}

fn inside<'p>(page: &'p str, start: &str, end: &str) -> &'p str {
    page.split_once(start).unwrap().1.split_once(end).unwrap().0
}

#[test]
fn the_page_opens_with_the_answer_in_markup() {
    let page = story().read("v2/index.html");
    let answer = inside(&page, "<main>", "<script");
    let parts =
        ["1 of 4 models cannot be read", "old.onnx", "What changed since v1", "1 model added", "Verdicts per provider"];
    assert!(parts.map(|part| answer.find(part).expect(part)).is_sorted());
    for part in ["2 YES on NNAPI", "1 NO on NNAPI", "3 YES on NNAPI", "Load on 1.32", "ai.onnx;17;Relu,Sigmoid,Tanh"] {
        assert!(answer.contains(part), "no {part:?} in {answer}");
    }
}

#[test]
fn a_pipelines_page_has_its_gates_and_leads_to_each_groups_and_back() {
    let scratch = Scratch::new();
    scratch.write("zoo/m.onnx", plain()).write("zoo/bad.onnx", "not a model");
    let groups = "groups.'my app' = { include = ['m.onnx'] }\ngates.size = [{ group = 'my app', most_bytes = 1 }]";
    scratch.write("night.toml", format!("sources = ['zoo']\noutputs.folder = 'out'\n{groups}"));
    scratch.run("run night.toml").exits(1);
    let [whole, group] = ["out/index.html", "out/my app/index.html"].map(|file| scratch.read(file));
    assert!(inside(&whole, "<h1", "</h1>").ends_with(">2 of 2 gates failed"));
    assert!(inside(&group, "<h1", "</h1>").ends_with(">1 of 1 gate failed"));
    assert!(whole.contains(r#"href="./my%20app/index.html""#) && group.contains(r#"href="../index.html""#));
}

#[test]
fn names_cannot_end_an_element_and_only_the_pages_own_script_may_run() {
    let scratch = Scratch::new();
    let mut model = encode("input the_name_of_an_input_abc: float[1]; y = Relu(the_name_of_an_input_abc); output y");
    while let Some(at) = model.windows(HOSTILE.len()).position(|bytes| bytes.starts_with(b"the_name")) {
        model[at..at + HOSTILE.len()].copy_from_slice(HOSTILE.as_bytes());
    }
    scratch.write("zoo/m.onnx", model);
    scratch.run_args(&["scan", "zoo", "--out", "out", "--history", "zoo.db", "--label", HOSTILE]).exits(0);
    scratch.run("scan zoo --out out --history zoo.db --label next").exits(0);
    scratch.run("trend --history zoo.db --out out").exits(0);
    for page in [scratch.read("out/index.html"), scratch.read("out/trend.html")] {
        assert_eq!(["</script>", "<!--", "<img"].map(|markup| page.matches(markup).count()), [2, 0, 0]);
        let data: serde_json::Value = serde_json::from_str(inside(&page, "id=\"data\">", "</script>")).unwrap();
        assert!(data["texts"].as_array().unwrap().contains(&HOSTILE.into()));
        let hash = Sha256::digest(inside(&page, "<script type=\"module\">", "</script>"));
        let hash = base64::engine::general_purpose::STANDARD.encode(hash);
        assert!(page.contains(&format!("default-src 'none'; script-src 'sha256-{hash}';")));
    }
}

#[test]
fn the_terminal_folds_absent_weights_into_one_warning_and_hides_no_other() {
    let scratch = Scratch::new();
    // With a side file for each tensor, a node can have the name of a file.
    scratch.write("zoo/a.onnx", between("const v: float[4] = external v; b = Add(a, v)"));
    scratch.write("zoo/b.onnx", between("const w: float[3] = external w; b = Add(a, w) as w"));
    let warnings = scratch.run("scan zoo --out out").exits(0).stderr;
    let [misfit, absent] = warnings.lines().collect::<Vec<_>>()[..] else { panic!("{warnings}") };
    assert!(misfit.starts_with("warning: b.onnx: Add node \"w\": "), "{misfit}");
    assert!(absent.starts_with("warning: a.onnx (and 1 other model): the external weights file \"v\""), "{absent}");
}

#[test]
fn trend_has_a_row_for_each_run_and_a_step_for_each_change() {
    let scratch = story();
    let printed = scratch.run("trend --history zoo.db").exits(0).stdout;
    scratch.run("trend --history zoo.db --out trend").exits(0).prints("Trend of 4 runs, v1 to v4: trend");
    assert_eq!(printed, scratch.read("trend/trend.csv"));
    assert_eq!(
        scratch.columns("trend/trend.csv", "run models failures kernels yes no coverage fixed_yes fixed_coverage"),
        [
            "v1|3|0|3|2|1|66.67|3|100.00",
            "v2|4|1|3|2|1|66.67|3|100.00",
            "v3|4|0|4|2|2|66.67|3|91.67",
            "v4|3|0|4|1|2|55.56|2|88.89"
        ]
    );
    assert_eq!(
        scratch.columns("trend/model_trend.csv", "path run event verdict partitions fixed_verdict"),
        [
            "camera.onnx|v1|present|YES|1|YES",
            "camera.onnx|v3|changed|NO|2|NO",
            "old.onnx|v1|present|YES|1|YES",
            "old.onnx|v2|unreadable|||",
            "old.onnx|v3|repaired|YES|1|YES",
            "old.onnx|v4|removed|||",
            "steady.onnx|v1|present|NO|0|YES",
            "text.onnx|v2|added|YES|1|YES",
        ]
    );
}

#[test]
fn files_and_labels_give_the_trend_of_the_history() {
    let scratch = story();
    scratch.run("trend --history zoo.db --last 2 --out stored").exits(0).prints("2 runs, v3 to v4");
    scratch.run("trend v3/scan.json v4 --out files").exits(0);
    scratch.run("trend v1 v3 v4 --last 2 --history zoo.db --out labels").exits(0);
    for name in ["trend.csv", "model_trend.csv", "trend.html"] {
        let [stored, files, labels] =
            ["stored", "files", "labels"].map(|folder| scratch.read(&format!("{folder}/{name}")));
        assert!(stored == files && stored == labels, "{name} differs");
    }
}

#[test]
fn a_models_history_can_be_looked_up() {
    let scratch = story();
    let expected = "camera.onnx in 4 runs, v1 to v4
  v1: present, 3 nodes
    nnapi 1.32: YES, 3 of 3 nodes in 1 partition, 100.0% of the work, estimated gain 3.00
  v3: changed, 3 nodes
    nnapi 1.32: NO, 2 of 3 nodes in 2 partitions, 66.7% of the work, estimated gain 0.03
";
    for runs in ["--history zoo.db", "v1 v2 v3 v4"] {
        assert_eq!(scratch.run(&format!("trend {runs} --model camera.onnx")).exits(0).stdout, expected);
        scratch.run(&format!("trend {runs} --model old.onnx")).prints("v2: unreadable (").prints("v4: removed\n");
        scratch.run(&format!("trend {runs} --model zoo/text.onnx")).exits(2).complains("did you mean text.onnx?");
    }
    scratch.run("trend --history zoo.db --model steady.onnx --out one").exits(0).prints("; if fixed YES, 3 of 3 nodes");
    assert_eq!(scratch.columns("one/trend.csv", "models no"), ["1|1"; 4]);
}

#[test]
fn trend_follows_runtime_releases_too() {
    let scratch = Scratch::new();
    scratch.write("zoo/m.onnx", plain());
    scan_as(&scratch, "v1", "--provider webgpu");
    scan_as(&scratch, "v2", "--provider webgpu --ort-version 1.18,1.32");
    scratch.run("trend --history zoo.db --out all").exits(0);
    assert_eq!(
        scratch.columns("all/trend.csv", "run ort_version yes unknown"),
        ["v1|1.32|1|0", "v2|1.18|0|1", "v2|1.32|1|0"]
    );
    assert_eq!(
        scratch.columns("all/model_trend.csv", "run event ort_version verdict"),
        ["v1|present|1.32|YES", "v2||1.18|UNKNOWN", "v2||1.32|YES"]
    );

    let narrowed = scratch.run("trend --history zoo.db --ort-version 1.20,1.32 --out one");
    narrowed.exits(0).complains("warning: no run was scanned under 1.20");
    assert_eq!(scratch.columns("one/trend.csv", "run ort_version"), ["v1|1.32", "v2|1.32"]);
    assert_eq!(scratch.columns("one/model_trend.csv", "run event"), ["v1|present"]);
    scratch.run("trend --history zoo.db --ort-version 1.20").exits(2).complains("--ort-version 1.20");
}

#[test]
fn a_model_is_rejudged_only_if_its_figures_move() {
    let scratch = Scratch::new();
    scratch.write("zoo/m.onnx", dynamic("N,4"));
    scan_as(&scratch, "first", "--provider nnapi --ort-version 1.24");
    scan_as(&scratch, "upgraded", "--provider nnapi");
    scan_as(&scratch, "sized", "--provider nnapi --dim N=1");
    scratch.run("trend --history zoo.db --out trend").exits(0);
    let steps = ["first|present|NO", "upgraded||NO", "sized|rejudged|YES"];
    assert_eq!(scratch.columns("trend/model_trend.csv", "run event verdict"), steps);
}

#[test]
fn no_label_or_path_starts_a_formula() {
    let scratch = Scratch::new();
    scratch.write("zoo/=1+1.onnx", plain());
    scan_as(&scratch, "@night", "--provider nnapi");
    scratch.run("trend --history zoo.db --out trend").exits(0);
    assert_eq!(scratch.columns("trend/trend.csv", "run"), ["'@night"]);
    assert_eq!(scratch.columns("trend/model_trend.csv", "path run"), ["'=1+1.onnx|'@night"]);
}

#[test]
fn trend_says_what_it_lacks() {
    let scratch = Scratch::new();
    scratch.run("trend").exits(2).complains("RUN");
    scratch.run("trend --history zoo.db").exits(2).complains("zoo.db: there is no such file");
    scratch.run("trend v1").exits(2).complains("there is no file v1");
    scratch.write("zoo/m.onnx", plain());
    scan_as(&scratch, "v1", "--provider nnapi");
    scratch.run("history prune --history zoo.db --label v1").exits(0);
    scratch.run("trend --history zoo.db").exits(2).complains("holds no run");
}
