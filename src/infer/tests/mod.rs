//! One case for each rule and each evaluated operator, and tests of whole graphs.

mod graphs;

use super::site::MAX_TYPE_VARS;
use super::table::ROWS;
use super::{InferenceMode, run};
use crate::catalog::{Domain, Op, Status};
use crate::ir::{Dim, Model, NodeId, ValueId};
use crate::testing;

/// These have graphs in place of a rule.
const CONTROL_FLOW: [Op; 4] = [Op::If, Op::Loop, Op::Scan, Op::SequenceMap];
/// Operators outside the `com.microsoft` domain that have no rule: withdrawn experiments, and plug-ins of TensorRT.
const KNOWN_GAPS: [Op; 6] = [
    Op::DisentangledAttentionTRT,
    Op::EfficientNMSTRT,
    Op::GRUUnit,
    Op::GivenTensorFill,
    Op::MultilevelCropAndResizeTRT,
    Op::PyramidROIAlignTRT,
];

/// A line of `shapes.txt` or `elements.txt`.
struct Case {
    line: &'static str,
    opset: &'static str,
    operator: &'static str,
    inputs: Vec<&'static str>,
    full: &'static str,
    runtime: &'static str,
}

impl Case {
    fn all(file: &'static str) -> impl Iterator<Item = Self> {
        file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
            let (call, results) = line.split_once(") -> ").unwrap();
            let (opset, call) =
                call.split_once(' ').filter(|(first, _)| first.parse::<u32>().is_ok()).unwrap_or(("21", call));
            let (operator, inputs) = call.split_once('(').unwrap();
            let (full, runtime) = results.split_once(" ~ ").unwrap_or((results, results));
            Self { line, opset, operator, inputs: inputs.split_terminator(", ").collect(), full, runtime }
        })
    }

    fn model(&self, inputs: &[impl AsRef<str>]) -> Model<'static> {
        let mut text = format!("opset {}\n", self.opset);
        let mut names = Vec::new();
        for (index, input) in inputs.iter().map(AsRef::as_ref).enumerate() {
            names.push(if input == "_" { input.to_owned() } else { format!("in{index}") });
            match input.split_once('{') {
                Some((ty, elements)) => text += &format!("const in{index}: {ty} = {{{elements}\n"),
                None if input != "_" => text += &format!("input in{index}: {input}\n"),
                None => {}
            }
        }
        let outputs: Vec<_> = (0..self.full.split(", ").count()).map(|index| format!("out{index}")).collect();
        testing::model(&format!("{text}{} = {}({})", outputs.join(", "), self.operator, names.join(", ")))
    }

    /// Says how the outputs, as `show` writes them, differ from those expected.
    fn fault(&self, mode: InferenceMode, show: fn(&Model, ValueId) -> String) -> Option<String> {
        let mut model = self.model(&self.inputs);
        run(&mut model, mode);
        let got = model[NodeId::at(0)].results().map(|output| show(&model, output)).collect::<Vec<_>>().join(", ");
        let want = if mode == InferenceMode::Full { self.full } else { self.runtime };
        (got != want || !model.warnings().is_empty())
            .then(|| format!("{}\n    {mode:?} gives {got} {:?}", self.line, model.warnings()))
    }
}

fn shape_cases() -> impl Iterator<Item = Case> {
    Case::all(include_str!("shapes.txt"))
}

fn element_cases() -> impl Iterator<Item = Case> {
    Case::all(include_str!("elements.txt"))
}

fn type_text(model: &Model, value: ValueId) -> String {
    model.type_text(model[value].ty)
}

fn tensor_text(model: &Model, value: ValueId) -> String {
    let int = |element: &Dim| element.known().map_or("?".to_owned(), |number| number.to_string());
    let ints = model.int_elements(value).map(|elements| elements.iter().map(int).collect::<Vec<_>>());
    let elements = ints.or_else(|| Some(model.floats(value)?.iter().map(f64::to_string).collect()));
    type_text(model, value) + &elements.map_or(String::new(), |elements| format!("{{{}}}", elements.join(",")))
}

fn assert_none(faults: impl Iterator<Item = String>) {
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn each_rule_gives_its_cases_shapes() {
    let faults = |case: Case| [InferenceMode::Full, InferenceMode::Runtime].map(|mode| case.fault(mode, type_text));
    assert_none(shape_cases().flat_map(faults).flatten());
}

#[test]
fn small_tensors_are_evaluated() {
    assert_none(element_cases().filter_map(|case| case.fault(InferenceMode::Full, tensor_text)));
}

#[test]
fn every_row_has_a_case() {
    let tested: Vec<Op> = shape_cases().map(|case| case.model(&case.inputs)[NodeId::at(0)].op).collect();
    let untested = ROWS.iter().filter(|row| !row.ops.iter().any(|op| tested.contains(op)));
    assert_none(untested.map(|row| format!("shapes.txt has no case for {:?}", row.ops)));
}

/// A rule serves all versions of its operators, so the catalog must not gain an opset unnoticed.
#[test]
fn every_operator_version_has_a_rule_or_is_a_known_gap() {
    const REVIEWED: [(Domain, u32); 4] =
        [(Domain::Onnx, 29), (Domain::Ml, 5), (Domain::Preview, 1), (Domain::Training, 1)];
    let mut faults = Vec::new();
    for op in Op::all().filter(|op| op.domain() != Some(Domain::Microsoft)) {
        let has_rule = CONTROL_FLOW.contains(&op) || ROWS.iter().any(|row| row.ops.contains(&op));
        if has_rule == KNOWN_GAPS.contains(&op) {
            faults.push(format!("{op:?} needs either a row in table.rs or an entry in KNOWN_GAPS"));
        }
        let reviewed = REVIEWED.iter().find(|entry| op.domain() == Some(entry.0)).map_or(u32::MAX, |entry| entry.1);
        for schema in op.schemas().iter().filter(|schema| schema.status == Status::Standard && schema.since > reviewed)
        {
            faults.push(format!("check the rule of {op:?} against version {}, then raise REVIEWED", schema.since));
        }
    }
    assert_none(faults.into_iter());
}

#[test]
fn no_schema_has_too_many_type_variables() {
    assert!(Op::all().flat_map(Op::schemas).all(|schema| schema.vars.len() <= MAX_TYPE_VARS));
}

/// Overflow panics in this profile, so this also checks the arithmetic.
#[test]
fn no_rule_panics_on_malformed_inputs() {
    const MALFORMED: [&str; 11] = [
        "_",
        "float",
        "float[]",
        "int64[0]{}",
        "int64[]{0}",
        "int64[]{-9223372036854775808}",
        "int64[1]{9223372036854775807}",
        "int64[2]{-9223372036854775808,9223372036854775807}",
        "float[2]{-1e30,1e30}",
        "float[0,0,0]",
        "float[9223372036854775807,9223372036854775807,9223372036854775807,9223372036854775807]",
    ];
    let mut warned = 0;
    for case in shape_cases().chain(element_cases()) {
        for (index, malformed) in (0..case.inputs.len().min(5)).flat_map(|index| MALFORMED.map(|input| (index, input)))
        {
            let mut inputs = case.inputs.clone();
            inputs[index] = malformed;
            let mut model = case.model(&inputs);
            run(&mut model, InferenceMode::Full);
            let sizes = model[NodeId::at(0)].results().filter_map(|output| model.shape(output)).flatten();
            assert!(sizes.filter_map(|size| size.known()).all(|size| size >= 0), "{}: {inputs:?}", case.line);
            warned += model.warnings().len();
        }
    }
    assert!(warned > 0);
}
