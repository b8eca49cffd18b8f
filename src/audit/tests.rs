use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// The report on one source file and its header, with `IS` for the long name of the call. ONNX is 1.16, in which Relu
/// has the versions 1, 6, 13 and 14.
fn report_with(header: &str, source: &str) -> String {
    let root = tempfile::tempdir().unwrap();
    let kernels = "#define MS(v, n) ONNX_OPERATOR_TYPED_KERNEL_CLASS_NAME(kCpu, kMSDomain, v, float, n)
        #define IDLE(v, n) ONNX_OPERATOR_KERNEL_CLASS_NAME(kCpu, kMSDomain, v, n)
        class MS(1, Swirl); class MS(2, Swirl);
        class ONNX_OPERATOR_VERSIONED_KERNEL_CLASS_NAME(kCpu, kOnnxDomain, 1, 16, LayerNormalization);";
    for (file, text) in [
        ("cmake/deps.txt", "onnx;https://example.org/tags/v1.16.1.zip;0"),
        ("onnxruntime/contrib_ops/cpu/cpu_contrib_kernels.cc", kernels),
        ("onnxruntime/core/optimizer/a.h", header),
        ("onnxruntime/core/optimizer/a.cc", source),
    ] {
        let path = root.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text.replace("IS(", "IsSupportedOptypeVersionAndDomain(")).unwrap();
    }
    let report = Audit::of_checkout(root.path(), None).unwrap().to_text();
    report.replace("onnxruntime/core/optimizer/", "").replace("a.cc:", "").trim_end().to_owned()
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        assert_eq!(report_with("", source), *expected, "in {source}");
    }
}

const RELU: &str = "1 Relu stale-call: lists [6, 13], misses [14]";

#[test]
fn lists_are_judged_against_the_versions_that_exist() {
    check(&[
        (r#"IS(n, "Relu", {6, 13, 14});"#, ""),
        (r#"IS(n, "Relu", {14, 13});"#, ""),
        (r#"IS(n, "Relu", {6, 13});"#, RELU),
        (r#"IS(n, "Relu", {6, 14});"#, "1 Relu gap: lists [6, 14], misses [13]"),
        (r#"IS(n, "Relu", {13, 15});"#, "1 Relu stale-call: lists [13, 15], misses [14]"),
        (r#"IS(n, "Upsample", {7, 9});"#, ""),
        (
            r#"IS(n, "Relu", {1, 13});"#,
            "1 Relu stale-call: lists [1, 13], misses [14]\n1 Relu gap: lists [1, 13], misses [6]",
        ),
        (r#"IS(n, "LayerNormalization", {1});"#, "1 LayerNormalization stale-call: lists [1], misses [17]"),
        (r#"IS(n, "Swirl", {1}, kMSDomain);"#, "1 com.microsoft:Swirl stale-call: lists [1], misses [2]"),
        (r#"IS(n, "LabelEncoder", {2}, "ai.onnx.ml");"#, "1 ai.onnx.ml:LabelEncoder stale-call: lists [2], misses [4]"),
    ]);
}

#[test]
fn layout_comments_and_strings_do_not_mislead() {
    check(&[
        ("graph_utils::IS(\r\n*g.Get(a, b), // first\r\n \"Relu\", {6, /* 14, */\r\n13u,}, kOnnxDomain);", RELU),
        ("// IS(n, \"Relu\", {6}); \\\n IS(n, \"Relu\", {6});\n/* IS(n, \"Relu\", {6}); */", ""),
        (r#"Log("\" IS(n, op, v)", '"', 1'000, R"x(" IS(n, op, v) )" )x"); IS(n, "Relu", {6, 13});"#, RELU),
        ("#if 0\n#ifdef A\n#endif\nIS(n, \"Relu\", {1});\n#else\nIS(n, \"Relu\", {13});\n#endif", {
            "6 Relu stale-call: lists [13], misses [14]"
        }),
        ("bool IS(const Node& node, std::string_view op, Versions versions);", ""),
        ("bool IS(Node* node, Name op, Versions versions) {}", ""),
    ]);
}

#[test]
fn constants_are_looked_through() {
    check(&[
        (r#"namespace { constexpr char kOp[] = "Relu"; const V<int> kAll{6, 13}; } f(IS(n, kOp, kAll));"#, RELU),
        (r#"const int kLast = 13; const std::string op("Relu"); IS(n, ns::op, V<int>{6, kLast});"#, RELU),
        (r#"void f() { auto v = {6, 13}; IS(n, "Relu", v); } void g() { auto v = {14}; IS(n, "Relu", v); }"#, RELU),
        (r#"const Pair p = {"Relu", {6, 13}}; IS(n, p.first, p.second);"#, RELU),
        (r#"const Pairs t{{"Tanh", {13}}, {"Relu", {6, 13}}}; IS(n, t[i].first, t[i].second);"#, RELU),
    ]);
}

#[test]
fn headers_lend_their_constants_and_macros() {
    let header = "namespace q { constexpr const char* kOp = \"Relu\"; }\n#define OLD {6, 13}";
    assert_eq!(report_with(header, "IS(n, q::kOp, OLD);\n#include \"core/optimizer/a.h\""), RELU);
    assert!(report_with(header, "IS(n, q::kOp, OLD);").starts_with("1 unresolved"));
}

#[test]
fn macros_are_expanded_where_they_are_used() {
    let on_line = |line: &str| RELU.replacen('1', line, 1);
    check(&[
        ("#define OLD(op, ...) \\\n IS(n, #op, {__VA_ARGS__})\nOLD(Relu, 6, 13);", &on_line("3")),
        ("#define OF(x) IS(n, \"Relu\", k##x)\nconst V kOld{6, 13};\nOF(Old);", &on_line("3")),
        ("#define UNUSED(n) IS(n, \"Relu\", {6, 13})", RELU),
        ("#define V {6, 13}\n#undef V\n#define V {14}\nIS(n, \"Relu\", V);", ""),
        ("#define A B\n#define B A\nA; IS(n, \"Relu\", {6, 13});", &on_line("3")),
    ]);
}

#[test]
fn edges_are_read_with_or_without_their_type() {
    let stale = RELU.replace("call", "edge");
    let current = r#"{0, 0, "Slice", {1, 10, 11, 13}, kOnnxDomain},"#.repeat(4);
    check(&[
        (&format!(r#"V<EdgeEndToMatch> path{{{current} {{0, i, "Relu", {{6, 13}}, kOnnxDomain}}}};"#), &stale),
        (r#"FindPath(n, true, {EdgeEndToMatch{0, 0, "Relu", {6, 13}, kOnnxDomain}}, edges);"#, &stale),
        (r#"path.push_back({0, 0, "Relu", {6, 13}, kOnnxDomain});"#, &stale),
        ("if (FindPath(n, true, path, edges, log)) { f({a, b}); } Five five{a, b, c, d, e};", ""),
    ]);
}

#[test]
fn maps_are_read_wherever_they_are_written() {
    let stale = RELU.replace("call", "map");
    let swirl = "1 com.microsoft:Swirl stale-map: lists [1], misses [2]";
    check(&[
        (r#"OpVersionsMap Get() { return {{"Add", {}}, {"Relu", {6, 13}}}; } s.RegisterSelector(Get(), x);"#, &stale),
        (r#"const OpVersionsMap m = {{"Relu", {6, 13}}}; r.RegisterSelectorAndAction("r", m, s, a);"#, &stale),
        (r#"r.RegisterSelectorAndAction(name, {{"com.microsoft:Swirl", {1}}}, s, a);"#, swirl),
        (r#"auto k = R::OpVersionsMapKey("Swirl", kMSDomain); r.RegisterSelectorAndAction(n, {{k, {1}}});"#, swirl),
        ("void RegisterSelectorAndAction(const std::string& name, const OpVersionsMap& map) {}", ""),
    ]);
}

#[test]
fn what_cannot_be_resolved_is_listed() {
    for (source, reason) in [
        (r#"IS(n, n.OpType(), {6});"#, "the operator `n.OpType()`"),
        (r#"const V v{14}; bool f(const V& v = {14}) { return IS(n, "Relu", v); }"#, "the Relu version list `v`"),
        (r#"V v{13}; v.push_back(14); IS(n, "Relu", v);"#, "the Relu version list `v`"),
        (r#"void f() { V v{14}; } IS(n, "Relu", v);"#, "the Relu version list `v`"),
        (r#"IS(n, "Relu", {14}, domain);"#, "the domain `domain`"),
        (r#"IS(n, "Rellu", {14});"#, "no header or contrib kernel gives the versions of Rellu"),
        (r#"IS(n, "Relu", {14}"#, "cannot tell the arguments"),
        (r#"V<EdgeEndToMatch> p{{0, 0, op, {14}, kOnnxDomain}};"#, "the operator `op`"),
        ("r.RegisterSelectorAndAction(name, Made(), s, a);", "the map `Made()`"),
    ] {
        let report = report_with("", source);
        assert!(report.starts_with(&format!("1 unresolved: {reason}")) && !report.contains('\n'), "{source}: {report}");
    }
}

#[test]
fn an_exponential_macro_is_given_up_on() {
    let doubling: String = (1..30).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1)).collect();
    let report = report_with("", &format!("#define M0 {}\n{doubling}M29", "x".repeat(1000)));
    assert!(report.starts_with("31 unresolved: a macro is too large"), "{report}");
}

#[test]
fn tokens_that_expand_to_nothing_count_against_the_budget() {
    let doubling: String = (1..12).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1)).collect();
    let report = report_with("", &format!("#define M0 {}\n{doubling}M11", "## ".repeat(5000)));
    assert!(report.starts_with("13 unresolved: a macro is too large"), "{report}");
}

#[test]
fn a_short_file_may_use_a_long_macro_of_its_header() {
    let header = format!("#define LONG(op) {} op", "filler; ".repeat(5000));
    assert_eq!(report_with(&header, "LONG(IS(n, \"Relu\", {6, 13}));\n#include \"a.h\""), RELU);
}

const PIECES: &str = "IsSupportedOptypeVersionAndDomain( EdgeEndToMatch OpVersionsMap RegisterSelector( \n#define \
    \n#if \n#endif 0 A A( B ## # ( ) { } [ ] , , ; = . first second return \" \"Relu\" 13 /* // R\"( \\\n é ... const";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_read_and_findings_stay_within_it(
        pieces in prop::collection::vec(prop::sample::select(PIECES.split(' ').collect::<Vec<_>>()), 0..80)
    ) {
        let source = pieces.join(" ");
        let lines = 1..=source.split('\n').count();
        let audit = Audit::of_files(&[("a.cc".to_owned(), source)].into(), Versions::default());
        prop_assert!(audit.unresolved.iter().all(|unresolved| lines.contains(&(unresolved.line as usize))));
    }
}
