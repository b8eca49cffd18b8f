//! Whether a release loads a model. `tests/external/loading.py` holds the same rules against the real wheels.

use crate::harness::Scratch;

const ALL: &str = "1.17-1.32";

/// The answers other than `yes` for the folder's one model, each as `LOADS ID FIRST-LAST`.
fn obstacles_in(scratch: &Scratch, flags: &str) -> Vec<String> {
    scratch.run(&format!("scan zoo --out out --provider nnapi --ort-version all {flags}")).exits(0);
    let table = scratch.read("out/releases.csv");
    let rows = Vec::from_iter(table.lines().skip(1).map(|line| Vec::from_iter(line.split(','))));
    let known = Vec::from_iter(rows.iter().filter(|row| row[1] >= "1.17" && row[2] != "yes"));
    let in_words = |span: &[&Vec<&str>]| {
        let (first, last) = (span[0], span[span.len() - 1]);
        format!("{} {} {}-{}", first[2], first[first.len() - 1], first[1], last[1])
    };
    known.chunk_by(|one, other| one.last() == other.last()).map(in_words).collect()
}

pub fn obstacles(model: &str, flags: &str) -> Vec<String> {
    obstacles_in(Scratch::new().model("zoo/m.onnx", &format!("ir 8; {model}")), flags)
}

fn branching(then: &str) -> String {
    format!("input c: bool[]; a = Relu(x); y = If<then_branch={{ {then} }}, else_branch={{ e = Abs(a); output e }}>(c)")
}

#[test]
fn a_cause_names_the_limit_and_the_releases_that_would_do() {
    let scratch = Scratch::new();
    scratch.model("zoo/net.onnx", "ir 10; input x: float[4]; y = Relu(x); output y");
    scratch.run("scan zoo --out out --ort-version 1.17,1.32").exits(0);
    let rows = scratch.read("out/releases.csv");
    let refused = r#"net.onnx,1.17,no,"it has IR version 10, and this release takes at most 9; it loads on 1.18-1.32",ir_version"#;
    assert_eq!(Vec::from_iter(rows.lines().skip(1)), [refused, "net.onnx,1.32,yes,,"]);
}

#[test]
fn every_release_refuses_a_broken_graph() {
    let cases = [
        ("unknown_operator", "y = Erfc(x)"),
        ("deprecated", "y = Upsample(x, x)"),
        ("inputs", "y = Relu(x, x)"),
        ("inputs", "y = Add(x, _)"),
        ("outputs", "y, z = Relu(x)"),
        ("attribute", "y = Relu<alpha=0.5>(x)"),
        ("attribute", "y = Elu<alpha=1>(x)"),
        ("attribute", "y = Concat(x, x)"),
        ("attribute_value", "y = Softmax<axis=2>(x)"),
        ("attribute_value", "y = LpNormalization<p=3>(x)"),
        ("attribute_value", "y = LRN<size=3, alpha=0.0>(x)"),
        ("attribute_value", "y = LRN<size=2>(x)"),
        ("attribute_value", r#"const pads: int64[4]; y = Pad<mode="mirror">(x, pads)"#),
        ("attribute_value", "input s: float; y = GRU(s, s, s)"),
        ("attribute_value", r#"input s: float; y = Conv<auto_pad="VALID", pads=[0,0]>(s, s)"#),
        ("attribute_value", "input s: float[1,1,4,4]; y = ConvTranspose<pads=[0,0]>(s, s)"),
        ("inference", "const k: float[3]; y = BatchNormalization(x, k, k, k, k)"),
        ("outputs", "const k: float[4]; y = BatchNormalization<training_mode=1>(x, k, k, k, k)"),
        ("outputs", "opset 17; opset zoo 1; y, z = zoo.Own(x); function zoo.Own(p) -> (q) { q = Neg(p) }"),
        ("input_rank", "input at: int64[2]; y = RoiAlign(x, x, at)"),
        ("input_rank", "const k: float[1] = {1}; y = Range(k, k, k)"),
        ("input_type", "y = Not(x)"),
        ("input_rank", "const w: float[1,4,4]; y = RNN<hidden_size=4>(x, w, w)"),
        ("mixed_types", "const k: float16[4]; y = Add(x, k)"),
        ("declared_type", "y = Relu(x); value y: int64[2,4]"),
        ("inference", "const k: float[3]; y = Add(x, k)"),
        ("repeated_name", "a = Relu(x) as act; y = Relu(a) as act"),
        ("repeated_name", &branching("x = Neg(a); output x")),
        ("outer_output", &branching("output a")),
        ("subgraph_ports", &branching("t = Neg(a); output t; output t")),
        ("unsorted_subgraph", &branching("t = Neg(s); s = Neg(a); output t")),
        ("mixed_types", &branching("t = Cast<to=7>(a); output t")),
        ("weight_size", "const k: float[4] = listed {1,2}; y = Add(x, k)"),
    ];
    for (id, nodes) in cases {
        assert_eq!(
            obstacles(&format!("input x: float[2,4]; {nodes}; output y"), ""),
            [format!("no {id} {ALL}")],
            "{nodes}"
        );
    }
}

#[test]
fn what_the_runtime_forgives_is_no_obstacle() {
    let cases = [
        "y = Relu(x); value y: float[3,3,3]",
        "y = Relu(a); a = Neg(x)",
        "y = Relu<__own=1>(x)",
        "const to: int64[1] = {7}; y = Reshape(x, to)",
        "k = Constant<value_float=1.0>(); k = Constant<value_float=2.0>(); y = Mul(x, k)",
        "const unused: float[4] = listed {1}; y = Relu(x)",
        "const short: float[4] = listed {1}; y = Shape(short)",
        "h = Cast<to=10>(x); y = Sin(h)",
        "y = HardSwish(x)",
        "opset 17; opset zoo 1; y = zoo.Own(x); function zoo.Own(p) -> (q) { q = Elu<alpha=1.0, alpha=2.0>(p) }",
        "input scalar: float[]; y = ArgMin(scalar)",
        "const like: int64[4] = listed {1}; y = CastLike(x, like)",
        "input other: float; y = Concat<axis=5>(x, other)",
        // The node goes with the Shape that is folded, so its kernel is never made.
        "a = LpNormalization<p=3>(x); y = Shape(a)",
        // The runtime forgets the size that the declaration contradicts, and so does not see the misfit.
        "a = Relu(x); value a: float[2,3]; const k: float[3]; y = Add(a, k)",
    ];
    for nodes in cases {
        assert_eq!(obstacles(&format!("input x: float[2,4]; {nodes}; output y"), ""), [""; 0], "{nodes}");
    }
}

#[test]
fn the_answer_is_the_same_whichever_release_is_scanned() {
    let model = "input x: uint8[1,1,4,4]; const w: int8[1,1,1,1]; y = ConvInteger(x, w); output y";
    let scratch = Scratch::new();
    scratch.model("zoo/m.onnx", &format!("ir 8; {model}"));
    for release in ["1.17", "1.24", "1.32"] {
        scratch.run(&format!("scan zoo --out out --provider nnapi --ort-version {release}")).exits(0);
        assert!(scratch.read("out/models.csv").contains(",1.24-1.32"), "{release}");
    }
}

#[test]
fn a_node_without_a_kernel_is_no_obstacle_once_it_is_optimised_away() {
    let model = "input x: bfloat16[4]; s = Shape(x); a = Dropout(x); y = Reshape(a, s); output y";
    assert_eq!(obstacles(model, "--level basic"), [""; 0]);
    assert!(obstacles(model, "--level none").iter().all(|obstacle| obstacle.starts_with("no no_kernel")));
    assert_ne!(obstacles(model, "--level none"), [""; 0]);
}

#[test]
fn the_blocked_layout_loads_only_on_x86() {
    let model =
        "opset com.microsoft.nchwc 1; input x: float[1,16,4,4]; y = com.microsoft.nchwc.ReorderInput(x); output y";
    assert_eq!(obstacles(model, "--target-platform amd64"), [""; 0]);
    for flags in ["--target-platform arm", ""] {
        assert_eq!(obstacles(model, flags), [format!("no platform_layout {ALL}")]);
    }
}

#[test]
fn a_library_or_a_provider_may_be_needed() {
    let needing =
        |node: &str| obstacles(&format!("opset com.microsoft 1; input x: float[4]; y = {node}(x); output y"), "");
    assert_eq!(needing("zoo.Own"), [format!("needs_library custom_operator {ALL}")]);
    assert_eq!(needing("com.microsoft.EPContext"), [format!("needs_provider provider_only {ALL}")]);
}

#[test]
fn a_side_file_is_judged_by_its_size() {
    let scratch = Scratch::new();
    scratch.model(
        "zoo/m.onnx",
        r#"ir 8; input x: float[64]; const w: float[64] = external "w.bin"; y = Add(x, w); output y"#,
    );
    assert_eq!(obstacles_in(&scratch, ""), [format!("needs_weights side_file_absent {ALL}")]);
    scratch.write("zoo/w.bin", format!("version https://git-lfs.github.com/spec/v1\noid sha256:{:064}\nsize 256\n", 0));
    assert_eq!(obstacles_in(&scratch, ""), [format!("needs_weights side_file_short {ALL}")]);
    assert!(scratch.read("out/releases.csv").contains("Git LFS pointer"));
    scratch.write("zoo/w.bin", [0; 256]);
    assert_eq!(obstacles_in(&scratch, ""), [""; 0]);
}

#[test]
fn a_fault_of_an_optimizer_holds_from_its_level_on() {
    let model = "input x: float[2,4,4]; const w: float[4,4]; const s: float[4]
        a = MatMul(x, w); y = BatchNormalization(a, s, s, s, s); output y";
    assert_eq!(obstacles(model, "--level basic"), ["no fusion_matmul_batch_norm 1.17-1.20"]);
    assert_eq!(obstacles(model, "--level none"), [""; 0]);
}

#[test]
fn a_limit_holds_from_the_release_that_brought_it() {
    let cases = [
        ("attribute 1.18", "input x: float; y = Elu<alpha=1.0, alpha=2.0>(x)"),
        ("outputs 1.19", "y, z = Constant<value_float=1.0>()"),
        ("attribute_value 1.26", "input x: float; y = Conv<dilations=[0]>(x, x)"),
        ("attribute_value 1.28", "input x: float[1,1,4]; y = Conv<pads=[-1,0]>(x, x)"),
        ("inference 1.24", "input x: float[2]; input w: float[3]; y = LessOrEqual(x, w)"),
    ];
    for (since, model) in cases {
        assert_eq!(obstacles(&format!("{model}; output y"), ""), [format!("no {since}-1.32")], "{model}");
    }
}

#[test]
fn the_contrib_operators_have_limits_too() {
    let cases = [
        ("input_rank", "input s: float[2]; y = com.microsoft.QLinearAdd(x, s, x, x, s, x, s, x)"),
        ("inputs", "input s: float; y = com.microsoft.QLinearSigmoid(x, s, x, s)"),
        ("declared_type", "input k: int32; y = com.microsoft.MurmurHash3(k); value y: int32"),
    ];
    for (id, nodes) in cases {
        let model = format!("opset 17; opset com.microsoft 1; input x: uint8; {nodes}; output y");
        assert_eq!(obstacles(&model, ""), [format!("no {id} {ALL}")], "{nodes}");
    }
}

#[test]
fn which_copy_of_a_repeated_weight_counts_depends_on_its_size() {
    let with_copies = |count: usize, [first, last]: [&str; 2]| {
        let weights = format!("const w: float[{count}]{first}; const w: float[{count}]{last}");
        obstacles(&format!("input x: float[{count}]; {weights}; y = Add(x, w); output y"), "")
    };
    let (short_first, short_last) = ([" = {1}", ""], ["", " = {1}"]);
    assert_eq!(with_copies(4, short_first), [""; 0]);
    assert_eq!(with_copies(4, short_last), [format!("no weight_size {ALL}")]);
    assert_eq!(with_copies(64, short_first), ["no weight_size 1.23-1.32"]);
    assert_eq!(with_copies(64, short_last), ["no weight_size 1.17-1.22"]);
}

#[test]
fn a_side_files_path_may_leave_the_folder_if_it_comes_back() {
    let scratch = Scratch::new();
    scratch.write("zoo/w.bin", [0; 16]).write("other/w.bin", [0; 16]);
    for (folder, expected) in [("zoo", &[][..]), ("other", &["no side_file_path 1.24-1.32"])] {
        let weight = format!(r#"const w: float[4] = external "../{folder}/w.bin""#);
        scratch.model("zoo/m.onnx", &format!("ir 8; input x: float[4]; {weight}; y = Add(x, w); output y"));
        assert_eq!(obstacles_in(&scratch, ""), expected);
        scratch.run("config create zoo c").exits(0);
        assert_eq!(scratch.read("c").contains("No build of"), !expected.is_empty());
    }
}

#[test]
fn an_ort_file_of_a_later_format_is_refused() {
    let fixtures = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/ort");
    let paths = std::fs::read_dir(fixtures).unwrap().map(|entry| entry.unwrap().path());
    let mut bytes =
        std::fs::read(paths.filter(|path| path.extension().is_some_and(|it| it == "ort")).min().unwrap()).unwrap();
    let version = bytes.len() - 4;
    assert_eq!(std::mem::replace(&mut bytes[version], b'9'), b'6');
    assert_eq!(obstacles_in(Scratch::new().write("zoo/m.ort", bytes), ""), [format!("no ort_format {ALL}")]);
}
