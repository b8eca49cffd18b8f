//! The bytes of a build: `config size`, `config plan`, `own_bytes` and the `size` gate.

use serde_json::Value;

use crate::harness::{Scratch, sample_zoo};
use crate::scan::outputs::{between, plain};

fn bytes(scratch: &Scratch, config: &str) -> u64 {
    scratch.run(&format!("config size {config} --json")).exits(0).json()["bytes"].as_u64().unwrap()
}

#[test]
fn the_size_is_that_of_what_the_runtime_would_build() {
    let scratch = Scratch::new();
    scratch.write("c", "ai.onnx;17;Relu,Resize\n").write("misread", "ai.onnx;17;Relu,Resize # vision\n");
    scratch.write("relu", "ai.onnx;17;Relu\n").write("later", "ai.onnx;26;BitCast");
    assert!(bytes(&scratch, "c") > bytes(&scratch, "relu") + 100_000);
    assert_eq!(bytes(&scratch, "misread"), bytes(&scratch, "relu"));
    scratch
        .run("config size relu")
        .exits(0)
        .prints("bytes for the reference build, on x86-64: 4,471,433 without any kernel");
    scratch.run("config size later").exits(0).prints("That build lacks 1 of them");
    scratch.run("config size absent").exits(2).complains("absent");
}

#[test]
fn a_models_own_bytes_are_what_the_build_sheds_without_it_and_the_gate_names_it() {
    let scratch = Scratch::new();
    scratch
        .write("zoo/plain.onnx", plain())
        .write("zoo/twin.onnx", plain())
        .write("zoo/erf.onnx", between("b = Erf(a)"));
    scratch.run("scan zoo --out out").exits(0).prints("dropping erf.onnx would save");
    scratch.run("config create zoo without --exclude erf.onnx").exits(0);
    let all = bytes(&scratch, "out/required_operators.config");
    let own = all - bytes(&scratch, "without");
    assert_eq!(scratch.columns("out/models.csv", "own_bytes"), [own.to_string(), "0".into(), "0".into()]);

    let gate = |most: u64| {
        let pipeline = format!("sources = 'zoo'\n[outputs]\nfolder = 'out'\n[[gates.size]]\nmost_bytes = {most}");
        scratch.write("p.toml", pipeline).run("run p.toml")
    };
    gate(all).exits(0);
    gate(all - 1).exits(1).prints("which is 1 too many").prints("are for erf.onnx alone");
    scratch.write("zoo/empty.onnx", "");
    gate(all).exits(1).prints("empty.onnx cannot be checked");
}

#[test]
fn each_exact_step_of_a_plan_saves_the_stated_bytes() {
    let (scratch, zoo) = (Scratch::new(), sample_zoo());
    let zoo = zoo.to_str().unwrap();
    let plan = scratch.run_args(&["config", "plan", zoo, "--json", "--steps", "12"]).exits(0).json();
    let saved_by = |steps: &[&Value]| {
        let flags = steps.iter().flat_map(|step| step["flags"].as_array().unwrap()).map(|flag| flag.as_str().unwrap());
        scratch.run_args(&Vec::from_iter(["config", "create", zoo, "c"].into_iter().chain(flags))).exits(0);
        plan["bytes"].as_u64().unwrap() - bytes(&scratch, "c")
    };
    let steps = plan["steps"].as_array().unwrap();
    for kind in ["types", "drop", "level", "reexport"] {
        let step = steps.iter().find(|step| step["change"] == kind).unwrap_or_else(|| panic!("no {kind} in {plan}"));
        let accuracy = [("types", "at_least"), ("reexport", "about")].into_iter().find(|&(inexact, _)| inexact == kind);
        assert_eq!(step["accuracy"], accuracy.map_or("exact", |(_, accuracy)| accuracy));
        assert_eq!(step["exact"], accuracy.is_none());
        if step["exact"] == true {
            assert_eq!(step["bytes"], saved_by(&[step]), "{step}");
        }
    }
    let total = |step: &Value| step["total_bytes"].as_u64().unwrap();
    assert!(steps.is_sorted_by_key(total));
    // A total is no surer than the least sure of its steps.
    let rank = |accuracy: &Value| ["exact", "at_least", "about"].iter().position(|known| accuracy == known).unwrap();
    for (index, step) in steps.iter().enumerate() {
        let least_sure = steps[..=index].iter().map(|step| rank(&step["accuracy"])).max();
        assert_eq!(Some(rank(&step["total_accuracy"])), least_sure, "{step}");
    }
    scratch.run_args(&["config", "plan", zoo]).exits(0).prints("keep only the types in use: saves at least ");
}

#[test]
fn the_flag_that_drops_a_model_takes_its_name_literally() {
    let scratch = Scratch::new();
    let resize = "input x: float[1,1,2,2]; input s: float[4]; y = Resize(x, _, s); output y";
    scratch.model("zoo/a[1].onnx", resize).write("zoo/a1.onnx", plain());
    let build = "--level basic --target-platform arm";
    let plan = scratch.run(&format!("config plan zoo {build} --json")).exits(0).json();
    let mut excluded = String::new();
    for step in plan["steps"].as_array().unwrap().iter().filter(|step| step["change"] == "drop") {
        excluded += &format!(" --exclude {}", step["flags"][1].as_str().unwrap());
    }
    assert!(excluded.contains("/a[[]1].onnx"), "{plan}");
    scratch.run(&format!("config create zoo c {build}{excluded}")).exits(0);
    assert!(!scratch.read("c").contains("a[1]") && scratch.read("c").contains("a1.onnx"));
}
