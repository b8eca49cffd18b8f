use super::*;
use crate::config::document::ALL_OPERATORS_DIRECTIVE;

const FLOAT: &str = r#"{"inputs": {"0": ["float"]}}"#;
const INT64: &str = r#"{"inputs": {"0": ["int64_t"]}}"#;
const BOTH: &str = r#"{"inputs": {"0": ["float", "int64_t"]}}"#;

/// Asserts the normal form of `bytes` and its single warning's line and wording.
#[track_caller]
fn assert_warns(bytes: &[u8], normal_form: &str, line: usize, wording: &str) {
    let (config, warnings) = Config::decode(bytes).unwrap();
    assert_eq!(config.to_string(), normal_form);
    assert_eq!(warnings.len(), 1, "{warnings:?}");
    assert_eq!(warnings[0].line, line, "{warnings:?}");
    assert!(warnings[0].message.contains(wording), "{warnings:?}");
}

#[test]
fn forms_that_the_runtime_reads_alike_get_no_warning() {
    let spaced = format!("ai.onnx;14;Add ,Abs {FLOAT} , Mul,\n");
    let cases = [
        ("ai.onnx;14;Add\r\nai.onnx;14;Mul\r\n", "ai.onnx;14;Add,Mul\n".into()),
        ("ai.onnx;14;Add\rai.onnx;14;Mul", "ai.onnx;14;Add,Mul\n".into()),
        ("\n  # note\n\t ai.onnx ; 14 , 13 ; Mul ,\u{a0}Add \n\n", "ai.onnx;13;Add,Mul\nai.onnx;14;Add,Mul\n".into()),
        ("ai.onnx;13,14;Add\nai.onnx;14,13;Mul\n", "ai.onnx;13;Add,Mul\nai.onnx;14;Add,Mul\n".into()),
        ("ai.onnx;13;Add\nai.onnx;9;Add\n", "ai.onnx;9;Add\nai.onnx;13;Add\n".into()),
        ("com.example;1;Anything\n", "com.example;1;Anything\n".into()),
        (&spaced, format!("ai.onnx;14;Abs{FLOAT},Add,Mul\n")),
        (
            "ai.onnx;14;Add\n!globally_allowed_types; int8_t, float\n",
            "!globally_allowed_types;float,int8_t\nai.onnx;14;Add\n".into(),
        ),
        (ALL_OPERATORS_DIRECTIVE, format!("{ALL_OPERATORS_DIRECTIVE}\n")),
    ];
    for (text, normal_form) in cases {
        let (config, warnings) = Config::parse(text).unwrap();
        assert_eq!((config.to_string(), warnings), (normal_form, vec![]), "{text:?}");
    }
}

#[test]
fn type_lists_of_one_operator_are_united() {
    let text = format!("ai.onnx;13;ReduceProd{INT64}\nai.onnx;13;ReduceProd{FLOAT}\n");
    assert_warns(text.as_bytes(), &format!("ai.onnx;13;ReduceProd{BOTH}\n"), 2, "only this line's types");
}

#[test]
fn an_untyped_mention_lifts_the_restriction() {
    let text = format!("ai.onnx;13;Abs{FLOAT}\nai.onnx;6;Abs\n");
    assert_warns(text.as_bytes(), "ai.onnx;6;Abs\nai.onnx;13;Abs\n", 1, "only this line's types");
}

#[test]
fn byte_order_marks_and_utf16_are_read() {
    let text = "\u{feff}ai.onnx;14;Add\r\n";
    assert_warns(text.as_bytes(), "ai.onnx;14;Add\n", 1, "byte order mark");
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> = text.encode_utf16().flat_map(to_bytes).collect();
        assert_warns(&bytes, "ai.onnx;14;Add\n", 1, "UTF-16");
    }
    let concatenated = format!("ai.onnx;14;Mul\n{text}");
    assert_warns(concatenated.as_bytes(), "ai.onnx;14;Add,Mul\n", 2, "byte order mark");
}

#[test]
fn opsets_of_one_line_keep_their_own_operators() {
    let text = b"ai.onnx;13,14;Add\nai.onnx;13;Mul\n";
    assert_warns(text, "ai.onnx;13;Add,Mul\nai.onnx;14;Add\n", 2, "Mul under every opset of line 1");
}

#[test]
fn single_line_traps_are_read_as_meant_and_reported() {
    let cases = [
        ("ai.onnx;14;Add # for the head", "trailing comment"),
        (";14;Add", "empty domain"),
        ("AI.ONNX;14;Add", "spelled `ai.onnx`"),
        ("ai.onnx;14;add", "spelled `Add`"),
        ("ai.onnx;14;Add;", "`;` at the end"),
        ("ai.onnx;14,;Add", "spare comma"),
        ("ai.onnx;14;Add{}", "empty types"),
        ("!no_ops_specified_means_all_ops_are_required\nai.onnx;14;Add", "no effect"),
        ("ai.onnx;13;\nai.onnx;14;Add", "names no operator"),
    ];
    for (text, wording) in cases {
        assert_warns(text.as_bytes(), "ai.onnx;14;Add\n", 1, wording);
    }
    assert_warns(b"ai.onnx;14;Addd", "ai.onnx;14;Addd\n", 1, "no operator `Addd`");
    assert_warns(b"# nothing\n", "", 1, "no kernel at all");
    assert_warns(format!("ai.onnx;14;Reshape{FLOAT}").as_bytes(), "ai.onnx;14;Reshape\n", 1, "keeps them all");
    assert_warns(
        br#"ai.onnx;14;Add{"inputs": {"0": ["Float"]}}"#,
        &format!("ai.onnx;14;Add{FLOAT}\n"),
        1,
        "spelled `float`",
    );
}

#[test]
fn a_second_global_list_is_united_with_the_first() {
    let text = b"!globally_allowed_types;float\n!globally_allowed_types;bool\nai.onnx;14;Add";
    assert_warns(text, "!globally_allowed_types;bool,float\nai.onnx;14;Add\n", 2, "second");
}

#[test]
fn old_joined_triples_become_lists() {
    assert_warns(
        br#"ai.onnx;11;OneHot{"custom": ["int64_t_string_int64_t"]}"#,
        "ai.onnx;11;OneHot{\"custom\": [[\"int64_t\", \"std::string\", \"int64_t\"]]}\n",
        1,
        "old joined form",
    );
}

#[test]
fn packed_types_are_valid_per_operator_only() {
    let text = "ai.onnx;21;DequantizeLinear{\"inputs\": {\"0\": [\"Int4x2\"]}}\n";
    assert_eq!(Config::parse(text).unwrap().0.to_string(), text);
    let error = Config::parse("!globally_allowed_types;Int4x2").unwrap_err();
    assert!(error.message.contains("no type `Int4x2`"), "{error}");
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let cases = [
        ("ai.onnx,14,Add", "expected `domain;opset;Op,...`"),
        ("ai.onnx;fourteen;Add", "not a whole number"),
        ("ai.onnx;-1;Add", "not a whole number"),
        ("ai.onnx;;Add", "no opset"),
        ("ai onnx;14;Add", "not a domain name"),
        ("ai.onnx;14;Add Mul", "separate operators with commas"),
        ("ai.onnx;14;Add;Mul", "separate operators with commas"),
        ("!allowed_types;float", "unknown directive"),
        ("!globally_allowed_types;", "no type is given"),
        ("!globally_allowed_types;float", "together with per-operator types (line 1)"),
        (r#"ai.onnx;14;Add{"inputs": {"0": ["float32"]}}"#, "no type `float32`"),
        (r#"ai.onnx;14;Add{"inputs": {"0": ["float"]}"#, "malformed (EOF"),
        (r#"ai.onnx;14;Add{"input": {"0": ["float"]}}"#, "unknown field `input`"),
        (r#"ai.onnx;14;Add{"inputs": {"0": []}}"#, "a list is empty"),
        (r#"ai.onnx;14;Add{"inputs": {"0": ["float"]}}Mul"#, "expected a comma"),
        (r#"ai.onnx;11;OneHot{"inputs": {"0": ["float"]}}"#, "for other operators"),
        (r#"ai.onnx;11;OneHot{"custom": ["float_float"]}"#, "not three type names"),
    ];
    for (text, wording) in cases {
        let error = Config::parse(&format!("ai.onnx;13;Abs{FLOAT}\r\n\r\n{text}\r\n")).unwrap_err();
        assert_eq!(error.line, 3, "{error}");
        assert!(error.message.contains(wording), "{error}");
    }
}

#[test]
fn an_error_repeats_no_control_characters() {
    let error = Config::parse("\u{1b}[2Jgone").unwrap_err();
    assert!(!error.message.contains('\u{1b}'), "{error:?}");
}

#[test]
fn each_kind_of_trap_has_its_id() {
    use WarningId::*;
    for (text, id) in [
        ("\u{feff}ai.onnx;14;Add", Encoding),
        ("ai.onnx;14;Add # note", TrailingComment),
        ("ai.onnx;14,;Add", SpareSeparator),
        ("ai.onnx;14;add", Spelling),
        ("ai.onnx;14;Warp", UnknownOperator),
        ("", NoOperators),
        ("ai.onnx;14;Add{}", UnusableTypes),
        (&format!("ai.onnx;13;Abs{FLOAT}\nai.onnx;6;Abs"), ReplacedTypes),
        ("ai.onnx;13,14;Add\nai.onnx;13;Mul", SharedOpsets),
        (&format!("{ALL_OPERATORS_DIRECTIVE}\nai.onnx;14;Add"), NeedlessDirective),
    ] {
        let (_, warnings) = Config::decode(text.as_bytes()).unwrap();
        assert_eq!(Vec::from_iter(warnings.iter().map(|warning| warning.id)), [id], "{text}");
    }
}
