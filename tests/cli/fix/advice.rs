//! Where other commands point to `fix`.

use super::{FLATTEN, GATED, with_model};

#[test]
fn usability_gives_a_command_that_does_what_it_says() {
    let scratch = with_model(FLATTEN);
    let command = "fix m.onnx m.fixed.onnx --provider coreml-mlprogram --dim N=2";
    let advice = scratch.run("usability m.onnx --provider coreml-mlprogram --dim N=2").exits(0);
    advice.prints(&format!("Next step: Run `zooscan {command}`. That gives YES."));
    scratch.run(command).exits(0).prints("after   YES");
    let advice = scratch.run("usability m.onnx --provider nnapi").exits(0);
    advice.prints("Try `zooscan fix m.onnx m.fixed.onnx --provider nnapi --input-shape x=N,2,3`");
    assert!(!scratch.run("usability m.fixed.onnx --provider nnapi").exits(0).stdout.contains("zooscan fix"));
}

#[test]
fn a_size_that_is_named_by_a_formula_gets_one_place_in_the_command() {
    let scratch = with_model(&FLATTEN.replace("[N,", "[\"Max(1, n)\","));
    scratch.run("usability m.onnx --provider nnapi").exits(0).prints("--input-shape x=N,2,3`");
}

#[test]
fn the_table_of_blockers_names_the_rewrite_for_a_cause() {
    let scratch = with_model(GATED);
    scratch.run("scan m.onnx --provider nnapi --out report").exits(0);
    let mut table = csv::Reader::from_path(scratch.path("report/blockers.csv")).unwrap();
    let rows: Vec<std::collections::BTreeMap<String, String>> = table.deserialize().map(Result::unwrap).collect();
    let rewrite = |id: &str| rows.iter().find(|row| row["id"] == id).map(|row| &*row["fix"]);
    assert_eq!([rewrite("HardSigmoid/unsupported"), rewrite("Erf/unsupported")], [Some("hard-sigmoid"), Some("")]);
}
