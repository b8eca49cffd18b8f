//! Reading profiles and tables, and what releases change.

use super::*;
use crate::catalog::Release;

#[test]
fn tables_have_as_many_operators_as_the_wheels_list() {
    let sizes = |id, minors: &[u8]| -> Vec<_> {
        minors.iter().map(|&minor| Profile::find(id).unwrap().table(Release(minor)).unwrap().count()).collect()
    };
    assert_eq!(sizes("nnapi", &[15, 16, 17, 32]), [50, 51, 53, 53]);
    assert_eq!(sizes("coreml-neuralnetwork", &[15, 16, 17, 32]), [30, 36, 38, 38]);
    assert_eq!(sizes("coreml-mlprogram", &[18, 19, 20, 21, 24, 26, 27, 32]), [0, 26, 28, 45, 48, 50, 57, 59]);
}

#[test]
fn a_release_without_facts_is_unknown() {
    let set = ProviderSet::new(&ProviderChoice { releases: parse_releases("1.32, 1.18").unwrap(), ..<_>::default() })
        .unwrap();
    let found = set.assess(&one_node("Softmax-17 float[1,4]"), IfFixed::Optimised(None), crate::catalog::Releases::ALL);
    let verdicts = |release| -> Vec<_> {
        found.iter().filter(|row| row.ort_version == release).map(|row| row.verdict(View::IfFixed).name()).collect()
    };
    assert_eq!(verdicts(Release(18)), ["YES", "YES", "UNKNOWN", "YES", "UNKNOWN", "YES"]);
    assert_eq!(verdicts(Release(32)), ["YES"; 6]);
}

#[test]
fn the_fingerprint_follows_profiles_releases_and_rules() {
    let listing = |op| custom_set(&format!("[[rule]]\noperators = ['{op}']"));
    let sets = [
        provider_set("nnapi", Rules::Provider),
        provider_set("nnapi", Rules::Checker),
        provider_set("nnapi@1.20", Rules::Provider),
        listing("Add"),
        listing("Mul"),
    ];
    let distinct: std::collections::BTreeSet<_> = sets.iter().map(ProviderSet::fingerprint).collect();
    assert_eq!(distinct.len(), sets.len());
    assert_eq!(sets[0].fingerprint(), provider_set("NNAPI", Rules::Provider).fingerprint());
}

#[test]
fn the_first_format_of_profiles_is_still_read() {
    let set = custom_set(include_str!("../../../tests/providers/profile_v1.toml"));
    assert_eq!((&*set.targets()[0].provider, set.targets()[0].name.as_str()), ("edge-npu", "Edge NPU"));
    let reason = |probe| fallback(&set, &one_node(probe));
    assert_eq!(reason("acme:Decode-1 float[4]"), None);
    assert_eq!(reason("Relu-17 double[4]").unwrap(), "input 0 is double; only float or float16 is supported");
    let dilated = reason("Conv-17 group=2 dilations=[2,2] float[1,2,4,4] float[2,1,1,1]=1").unwrap();
    assert_eq!(dilated, "Conv: dilations is 2; only 1 is supported when group is at least 2");
}

#[test]
fn a_profile_can_tighten_a_built_in_one() {
    let set = custom_set("include = 'nnapi'\n[[rule]]\noperators = ['Elu']\nrequire = ['@alpha in 0.2']");
    let taken = |probe| fallback(&set, &one_node(probe)).is_none();
    let probes = ["Elu-17 alpha=0.2 float[4]", "Elu-17 alpha=0.3 float[4]", "Relu-17 float[4]", "Relu-17 double[4]"];
    assert_eq!(probes.map(taken), [true, false, true, false]);
}

#[test]
fn a_table_is_read_with_its_slips_and_its_notes_go_unchecked() {
    let table = "<!-- c -->\r\n| Operator | Note |\r\n|:---|---|\r\n|ai.onnx:Argmax||\r\n|ai.onnx.Relu|One.<br/>Two.|\r\n\
                 |ai:onnx:Tanh||\r\n| `Neg` |";
    let text = "input x: float[4]; a = Relu(x); b = Tanh(a); c = Neg(b); y = ArgMax(c); output y";
    let found = placement(&custom_set(table), text);
    assert_eq!(found.partition_sizes(), [4]);
    assert_eq!(unchecked(&found), [("Relu/note/1", "Relu: One.", 1), ("Relu/note/2", "Relu: Two.", 1)]);
}

#[test]
fn faults_in_a_profile_are_named() {
    let rule = |condition: &str| format!("[[rule]]\noperators = ['Conv']\nrequire = ['{condition}']");
    let cases = [
        (String::new(), "it lists no operator"),
        ("[[rule]]\noperators = ['Convv']".to_owned(), "there is no operator `Convv`; did you mean `Conv`?"),
        ("[[rule]]\noperator = ['Conv']".to_owned(), "unknown field `operator`"),
        ("format_version = 2".to_owned(), "this zooscan reads 1"),
        ("include = 'npu'".to_owned(), "`npu`, which is not built in"),
        ("operator_table = 'qnn'".to_owned(), "there is no operator_table `qnn`"),
        ("include = 'qnn'\nsince = '1.30'\nuntil = '1.20'".to_owned(), "which is after `until`"),
        ("|ai.onnx:Conv||\n|ai.onnx:Cnov||".to_owned(), "line 2: there is no operator"),
        ("|Operator|Note|\n|---|---|".to_owned(), "its table lists no operator"),
        (rule("input0.rnak <= 4"), "did you mean `rank`?"),
        (rule("input0.rnak <= 4"), "line 3"),
        (rule("input0.rank < 4"), "`< 4` is no comparison"),
        (rule("input0.rank in four"), "`four` is not a number"),
        (rule("input0.rank in 3 or 4"), "`or` cannot be part of a list"),
        (rule("input0.type in float32"), "`float32` is no type"),
        (rule("weights are constant"), "`weights` names no tensor"),
        (rule("mode in constant"), "an attribute is `@name`"),
        (rule("input1 is taken"), "only be used as `input0 is taken`"),
        (rule("opset >= 11 if"), "expected a condition"),
        (rule("passes magic"), "`magic` is no predicate"),
    ];
    for (source, expected) in cases {
        let error = Profile::from_text(&source, "custom").unwrap_err();
        assert!(error.contains(expected), "{source}: {error}");
    }
}

#[test]
fn the_manual_names_every_predicate() {
    let manual = include_str!("../../../docs/profiles.md");
    let missing =
        predicates::PREDICATES.iter().map(|row| row.name).filter(|name| !manual.contains(&format!("`{name}`")));
    assert_eq!(missing.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn what_a_profile_says_twice_counts_once() {
    let rule = "[[rule]]\noperators = ['Elu', 'Elu']\nrequire = ['@alpha in 1']\nunchecked = ['slow']\n";
    let text = "input x: float[4]; a = Elu<alpha=0.5>(x); y = Elu(a); output y";
    let found = placement(&custom_set(&rule.repeat(2)), text);
    let effect = |blocker: &Blocker| (blocker.nodes, blocker.without.unwrap().supported_nodes);
    assert_eq!(found.blockers.iter().map(effect).collect::<Vec<_>>(), [(1, 2)]);
    assert_eq!(unchecked(&found), [("Elu/note/1", "Elu: slow", 1)]);
}

/// Whether a profile of one condition takes each of these nodes.
fn meets<const N: usize>(condition: &str, probes: [&str; N]) -> [bool; N] {
    let set = custom_set(&format!("[[rule]]\noperators = ['Relu', 'Split', 'Add']\nrequire = ['{condition}']"));
    probes.map(|probe| fallback(&set, &one_node(probe)).is_none())
}

#[test]
fn only_floats_are_compared_as_rounded() {
    let sized = ["Relu-17 float[2147483647]", "Relu-17 float[2,1073741824]"];
    assert_eq!(meets("input0.elements <= 2147483647", sized), [true, false]);
    let added = ["Add-17 int64[1] int64[1]=2147483647", "Add-17 int64[1] int64[1]=2147483648"];
    assert_eq!(meets("input1.values <= 2147483647", added), [true, false]);
    assert_eq!(meets("input1.values <= 0.2", ["Add-17 float[1] float[1]=0.2"]), [true]);
}

#[test]
fn an_old_split_gives_its_parts_as_an_attribute() {
    let probes = ["Split-11 split=[2,2] float[4] ->2", "Split-11 split=[1,3] float[4] ->2"];
    assert_eq!(meets("passes splits-evenly", probes), [true, false]);
}
