//! Weights, inside the model and in side files.

use super::*;

const WEIGHTS: &[u8] = b"uuuuuuuuuuuuuuuuwwwwwwwwwwwwwwwwvvvvvvvvvvvvvvvv";

fn external(location: &str) -> String {
    between(&format!("const w: float[4] = external \"{location}\"; b = Add(a, w)"))
}

fn place(tensor: &mut TensorProto, location: &str, offset: &str) {
    tensor.raw_data = None;
    tensor.data_location = Some(1);
    tensor.external_data = vec![pair("location", location), pair("offset", offset), pair("length", "16")];
}

/// Has `u`, `w` and `v` in `w.bin`: an initializer outside the cut, one inside it, and a constant in a branch.
fn spread_out(location: &str, offsets: [&str; 2]) -> ModelProto {
    let mut model = parse(&between(
        "const u: float[4]; const w: float[4]; const flag: bool[] = {1}; idle = Add(x, u)
         b = If<then_branch={ v = Constant<value=float[4]>(); t = Add(a, v); output t },
                else_branch={ e = Add(a, w); output e }>(flag)",
    ));
    let graph = model.graph.as_mut().unwrap();
    place(&mut graph.initializer[0], location, "0");
    place(&mut graph.initializer[1], location, offsets[0]);
    let constant = &mut graph.node[2].attribute[0].g.as_mut().unwrap().node[0];
    place(constant.attribute[0].t.as_mut().unwrap(), location, offsets[1]);
    model
}

#[test]
fn external_weights_move_to_a_side_file_with_only_the_ranges_in_use() {
    let scratch = Scratch::new();
    scratch.write("m.onnx", spread_out("sub/w.bin", ["16", "32"]).encode_to_vec()).write("sub/w.bin", WEIGHTS);
    let (graph, expected) =
        (part(&scratch, A_TO_B).graph.unwrap(), spread_out("p.onnx.data", ["16", "0"]).graph.unwrap());
    assert_eq!((&graph.node[..], &graph.initializer[..]), (&expected.node[2..3], &expected.initializer[1..]));
    assert_eq!(scratch.read("p.onnx.data"), "v".repeat(16) + &"w".repeat(16));
}

#[test]
fn a_shared_range_is_copied_once() {
    let scratch = Scratch::new();
    scratch.write("m.onnx", spread_out("w.bin", ["16", "16"]).encode_to_vec()).write("w.bin", WEIGHTS);
    part(&scratch, A_TO_B);
    assert_eq!(scratch.read("p.onnx.data"), "w".repeat(16));
}

#[test]
fn without_a_length_the_shape_gives_it() {
    let scratch = with_model(&external("w.bin"));
    part(scratch.write("w.bin", WEIGHTS), A_TO_B);
    assert_eq!(scratch.read("p.onnx.data"), "u".repeat(16));
}

#[test]
fn absent_weights_matter_only_inside_the_cut() {
    let scratch = with_model(&external("w.bin"));
    assert_refused(&scratch, A_TO_B, "cannot copy the weights in w.bin");
    scratch.run("extract m.onnx p.onnx --input b --output y").exits(0).complains("\"w.bin\" is absent");
    assert!(!scratch.path("p.onnx.data").exists());
    assert_refused(scratch.write("w.bin", "short"), A_TO_B, "it has 5 bytes, too few for \"w\"");
}

#[test]
fn a_location_outside_the_model_s_folder_is_refused() {
    let scratch = Scratch::new();
    scratch.write("w.bin", WEIGHTS);
    let absolute = scratch.path("w.bin");
    for location in ["../w.bin", "sub/../../w.bin", "..\\w.bin", "C:\\w.bin", absolute.to_str().unwrap()] {
        let outcome = scratch.model("in/m.onnx", &external(location)).run("extract in/m.onnx p.onnx");
        outcome.exits(2).complains("absolute or outside the model's folder");
    }
    assert!(!scratch.path("p.onnx").exists());
}

#[test]
fn the_source_s_side_files_are_never_written_over() {
    let scratch = with_model(&external("p.onnx.data"));
    assert_refused(scratch.write("p.onnx.data", WEIGHTS), A_TO_B, "it is an input");
    scratch.run("extract m.onnx p.onnx.data --input b").exits(2).complains("it is an input");
    assert_eq!(bytes(&scratch, "p.onnx.data"), WEIGHTS);
}

#[cfg(unix)]
#[test]
fn weights_are_found_beside_a_linked_model() {
    let scratch = Scratch::new();
    scratch.model("blobs/aa", &external("w.bin")).write("blobs/bb", WEIGHTS);
    for (link, target) in [("m.onnx", "blobs/aa"), ("w.bin", "blobs/bb")] {
        std::os::unix::fs::symlink(target, scratch.path(link)).unwrap();
    }
    part(&scratch, A_TO_B);
    assert_eq!(scratch.read("p.onnx.data"), "u".repeat(16));
    scratch.run("extract m.onnx blobs/aa").exits(2).complains("it is an input");
}

#[cfg(unix)]
#[test]
fn links_may_not_take_a_side_file_out_of_the_model_s_folder() {
    let scratch = Scratch::new();
    scratch.write("other/deep/w.bin", WEIGHTS).write("other/w.bin", WEIGHTS).write("in/kept/w.bin", WEIGHTS);
    for (link, target) in
        [("in/away", "../other/deep"), ("in/w.bin", "../other/w.bin"), ("in/near", "kept"), ("alias", "in")]
    {
        std::os::unix::fs::symlink(target, scratch.path(link)).unwrap();
    }
    for location in ["away/w.bin", "w.bin", "away/../w.bin"] {
        let outcome = scratch.model("in/m.onnx", &external(location)).run("extract in/m.onnx p.onnx");
        outcome.exits(2).complains(location).complains("outside the model's folder");
    }
    assert!(!scratch.path("p.onnx").exists() && !scratch.path("p.onnx.data").exists());
    scratch.model("in/m.onnx", &external("near/w.bin")).run("extract alias/m.onnx p.onnx").exits(0);
    assert_eq!(scratch.read("p.onnx.data"), "u".repeat(16));
}

#[cfg(unix)]
#[test]
fn a_hub_cache_keeps_the_weights_beside_the_model_s_target() {
    let scratch = Scratch::new();
    scratch.model("blobs/aa", &external("w.bin")).write("blobs/bb", WEIGHTS).write("snapshots/rev/README.md", "");
    for (link, target) in [("snapshots/rev/m.onnx", "../../blobs/aa"), ("snapshots/rev/w.bin", "../../blobs/bb")] {
        std::os::unix::fs::symlink(target, scratch.path(link)).unwrap();
    }
    scratch.run("extract snapshots/rev/m.onnx p.onnx").exits(0);
    assert_eq!(scratch.read("p.onnx.data"), "u".repeat(16));
}

#[test]
fn streamed_weights_arrive_whole() {
    let mut model = parse(
        "input x: float[50000]; const v: float[50000]; const w: float[50000]
        a = Add(x, v); y = Add(a, w); output y: float[50000]",
    );
    let tensors = &mut model.graph.as_mut().unwrap().initializer;
    tensors[1].raw_data = Some((0..50000).flat_map(u32::to_le_bytes).collect());
    let expected = tensors[1].clone();
    let graph = part(Scratch::new().write("m.onnx", model.encode_to_vec()), "--input a").graph.unwrap();
    assert!(graph.initializer == [expected] && graph.output.len() == 1);
}
