//! Configs for Arm, whose float16 kernels give some models another graph than x86-64 does.

use crate::harness::Scratch;

const FLOAT16_GELU: &str = r#"opset 20; input x: float16[B,T,8]; const w: float16[8,8]; const b: float16[8]
    m = MatMul(x, w); a = Add(m, b); e = Gelu<approximate="tanh">(a); y = MatMul(e, w); output y"#;
const PLATFORMS: [&str; 3] = ["--target-platform arm", "", "--target-platform amd64"];

/// Whether the model's config lists the operator: for Arm, for no platform and for x86-64.
fn listed(model: &str, flags: &str, operator: &str) -> [bool; 3] {
    let scratch = Scratch::new();
    scratch.model("m.onnx", model);
    PLATFORMS.map(|platform| {
        scratch.run(&format!("config create m.onnx c {platform} {flags}")).exits(0);
        scratch.config_lines("c").iter().any(|line| line.split([';', ',']).any(|name| name == operator))
    })
}

#[test]
fn a_float16_gelu_is_fused_on_arm() {
    assert_eq!(listed(FLOAT16_GELU, "", "FastGelu"), [true, true, false]);
}

#[test]
fn an_arm_processor_without_float16_arithmetic_needs_the_body() {
    assert_eq!(listed(FLOAT16_GELU, "", "Tanh"), [true; 3]);
}

#[test]
fn a_release_whose_arm_build_has_no_such_kernel_does_not_fuse() {
    assert_eq!(listed(FLOAT16_GELU, "--ort-version 1.18", "FastGelu"), [false; 3]);
}

#[test]
fn a_node_in_a_function_keeps_its_kernel_on_arm() {
    let model = "opset 20; opset zoo 1; input x: float[4]; h = Cast<to=10>(x); y = zoo.Own(h); output y
        function zoo.Own(p) -> (q) { q = Gelu(p) }";
    assert_eq!(listed(model, "--level none", "Gelu"), [true, true, false]);
}

#[test]
fn a_scan_writes_the_config_for_both_platforms() {
    let scratch = Scratch::new();
    scratch.model("zoo/m.onnx", FLOAT16_GELU).run("scan zoo --out report").exits(0);
    assert!(scratch.read("report/required_operators.config").contains("FastGelu"));
}

#[test]
fn a_config_for_x86_fails_the_check_for_arm() {
    let scratch = Scratch::new();
    scratch.model("m.onnx", FLOAT16_GELU).run("config create m.onnx c --target-platform amd64").exits(0);
    scratch.run("config check c m.onnx --target-platform amd64").exits(0);
    for platform in &PLATFORMS[..2] {
        scratch.run(&format!("config check c m.onnx {platform}")).exits(1).prints("com.microsoft:FastGelu");
    }
}

#[test]
fn a_float16_kernel_needs_its_type_on_arm_alone() {
    let scratch = Scratch::new();
    scratch.model("m.onnx", "input x: float16[2,2]; y = MatMul(x, x); output y");
    scratch.write("c", r#"ai.onnx;17;Cast,MatMul{"inputs": {"0": ["float"]}}"#);
    scratch.run("config check c m.onnx --target-platform amd64").exits(0);
    scratch.run("config check c m.onnx --target-platform arm").exits(1).prints("MLFloat16 for input 0 of MatMul");
}

#[test]
fn a_kernel_of_the_other_platform_is_named() {
    let scratch = Scratch::new();
    scratch.model(
        "m.onnx",
        "opset com.microsoft 1; input x: float[1,4,4,8]; y = com.microsoft.NhwcFusedConv(x, x); output y",
    );
    let warns = PLATFORMS.map(|platform| {
        scratch.run(&format!("config create m.onnx c {platform}")).exits(0).stderr.contains("1.32 for x86-64")
    });
    assert_eq!(warns, [false, true, true]);
}
