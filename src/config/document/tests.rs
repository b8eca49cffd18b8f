use proptest::collection::{btree_map, btree_set};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::needs::types::GLOBAL_TYPE_NAMES;

/// Few names, so that random configs overlap. The first six take per-index type lists.
const OPERATORS: &[(&str, &str)] = &[
    ("ai.onnx", "Cast"),
    ("ai.onnx", "Transpose"),
    ("ai.onnx", "Softmax"),
    ("ai.onnx", "LogSoftmax"),
    ("ai.onnx", "Gather"),
    ("com.microsoft", "QLinearAdd"),
    ("ai.onnx", "OneHot"),
    ("ai.onnx", "Einsum"),
    ("com.example", "Mine"),
];
const INDEXED: usize = 6;

fn type_name() -> impl Strategy<Value = String> {
    select(GLOBAL_TYPE_NAMES).prop_map(str::to_owned)
}

fn filter() -> impl Strategy<Value = TypeFilter> {
    let by_index = || btree_map(0..2u32, btree_set(type_name(), 1..3), 0..3);
    let triples = btree_set([type_name(), type_name(), type_name()], 0..3);
    (by_index(), by_index(), triples).prop_map(|(inputs, outputs, custom)| TypeFilter { inputs, outputs, custom })
}

fn config() -> impl Strategy<Value = Config> {
    let listings = btree_map(0..OPERATORS.len(), (btree_set(1..20u32, 1..4), filter()), 0..5);
    let global_types = proptest::option::weighted(0.3, btree_set(type_name(), 1..4));
    (listings, global_types, any::<bool>()).prop_map(|(listings, global_types, all)| {
        let mut config = Config { all_operators: all && listings.is_empty(), global_types, ..Config::default() };
        for (index, (opsets, any)) in listings {
            let (domain, operator) = OPERATORS[index];
            let types = match operator {
                _ if config.global_types.is_some() => TypeFilter::default(),
                "OneHot" => TypeFilter { custom: any.custom, ..TypeFilter::default() },
                _ if index < INDEXED => TypeFilter { custom: BTreeSet::new(), ..any },
                _ => TypeFilter::default(),
            };
            config.operators.insert((domain.into(), operator.into()), Listing { opsets, types });
        }
        config
    })
}

fn merged(first: &Config, second: &Config) -> Config {
    let mut merged = first.clone();
    merged.merge(second);
    merged
}

fn merged_text(first: &str, second: &str) -> String {
    merged(&Config::parse(first).unwrap().0, &Config::parse(second).unwrap().0).to_string()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn write_then_read_is_the_identity(a in config(), b in config(), header in ".*\\n?.*") {
        for config in [merged(&a, &b), a] {
            let (read, warnings) = Config::parse(&config.render(std::slice::from_ref(&header))).unwrap();
            prop_assert_eq!(warnings.len(), usize::from(config.is_empty()), "{:?}", warnings);
            prop_assert_eq!(read, config);
        }
    }

    #[test]
    fn merging_is_commutative_and_idempotent(a in config(), b in config()) {
        prop_assert_eq!(merged(&a, &b), merged(&b, &a));
        prop_assert_eq!(merged(&a, &a), a);
    }

    #[test]
    fn merging_is_associative(a in config(), b in config(), c in config()) {
        prop_assert_eq!(merged(&merged(&a, &b), &c), merged(&a, &merged(&b, &c)));
    }

    #[test]
    fn the_reader_survives_any_line(text in "(ai\\.onnx;1;|!globally_allowed_types;)?[ -~\\u{a0}é]{0,40}") {
        if let Ok((config, _)) = Config::parse(&text) {
            prop_assert_eq!(Config::parse(&config.to_string()).unwrap().0, config);
        }
    }
}

#[test]
fn merging_unites_type_lists_across_opsets() {
    let both = r#"Abs{"inputs": {"0": ["float", "int8_t"]}}"#;
    assert_eq!(
        merged_text(r#"ai.onnx;6;Abs{"inputs": {"0": ["int8_t"]}}"#, r#"ai.onnx;13;Abs{"inputs": {"0": ["float"]}}"#),
        format!("ai.onnx;6;{both}\nai.onnx;13;{both}\n")
    );
}

#[test]
fn merging_keeps_only_restrictions_that_both_sides_have() {
    let typed = r#"ai.onnx;13;Gather{"inputs": {"0": ["float"], "1": ["int32_t"]}}"#;
    let global = "!globally_allowed_types;bool\nai.onnx;13;Gather\n";
    assert_eq!(merged_text(typed, "ai.onnx;13;Gather"), "ai.onnx;13;Gather\n");
    assert_eq!(merged_text(typed, global), "ai.onnx;13;Gather\n");
    assert_eq!(merged_text(global, ""), global);
    assert_eq!(merged_text(typed, ALL_OPERATORS_DIRECTIVE), format!("{ALL_OPERATORS_DIRECTIVE}\n"));
    assert_eq!(
        merged_text(typed, r#"ai.onnx;13;Gather{"inputs": {"0": ["bool"]}}"#),
        "ai.onnx;13;Gather{\"inputs\": {\"0\": [\"bool\", \"float\"]}}\n"
    );
}

#[test]
fn a_header_line_stays_one_ascii_comment() {
    let text = Config::default().render(&["- caf\u{e9}\nai.onnx;1;Abs".into()]);
    assert_eq!(text, "# - caf\\u{e9}\\nai.onnx;1;Abs\n");
}
