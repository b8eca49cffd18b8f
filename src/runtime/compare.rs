//! In a worker: runs two models on the same seeded inputs, with no optimisation, and compares their outputs.

use half::f16;
use ort::environment::Environment;
use ort::logging::LogLevel;
use ort::session::Session;
use ort::session::builder::GraphOptimizationLevel;
use ort::value::{DynValue, DynValueTypeMarker, Outlet, Tensor, TensorElementType as Elem, ValueType};

use super::job::Comparison;

/// A size that is still dynamic is given the first of these with which the source runs. A first axis is given 1.
const SIZES: [i64; 4] = [2, 64, 224, 1];
const MAX_INPUT_ELEMENTS: i64 = 1 << 28;

type Fault = Box<dyn std::error::Error>;

/// An output as its sizes and keys, which must be equal, and its numbers.
#[derive(Default)]
struct Output {
    form: Vec<String>,
    numbers: Vec<f64>,
    is_float: bool,
}

/// The largest difference, or why the models cannot be said to agree.
pub(super) fn compare(environment: &Environment, comparison: &Comparison) -> Result<f64, String> {
    let open = |path| -> Result<Session, Fault> {
        let builder = Session::builder(environment)?.with_log_level(LogLevel::Fatal).map_err(|it| it.to_string())?;
        let builder = builder.with_optimization_level(GraphOptimizationLevel::Disable);
        Ok(builder.map_err(|it| it.to_string())?.commit_from_file(path)?)
    };
    let mut fixed = open(comparison.fixed).map_err(|it| format!("ONNX Runtime refuses the fixed model: {it}"))?;
    let mut source = open(comparison.source).map_err(|it| format!("ONNX Runtime refuses the source: {it}"))?;
    let mut first_fault = None;
    for size in SIZES {
        let inputs = fixed.inputs().iter().map(|input| seeded(input, size)).collect::<Result<Vec<_>, _>>();
        let inputs = inputs.map_err(|fault| format!("the models cannot be compared: {fault}"))?;
        match run(&mut source, &inputs) {
            Ok(wanted) => {
                let got = run(&mut fixed, &inputs).map_err(|fault| format!("the fixed model does not run: {fault}"))?;
                return largest_difference(&wanted, &got, comparison.tolerance);
            }
            Err(fault) => _ = first_fault.get_or_insert(fault.to_string()),
        }
    }
    let fault = first_fault.unwrap_or_default();
    Err(format!(
        "the source does not run on seeded inputs, so nothing was compared; give any sizes that are open: {fault}"
    ))
}

/// Floats from -1 to 1. Integers are 0 or 1, which suits indices, masks and flags alike.
fn seeded(input: &Outlet, size: i64) -> Result<(String, DynValue), Fault> {
    let unfed = || format!("no value of the type of input \"{}\" can be made", input.name());
    let ValueType::Tensor { ty, shape, .. } = input.dtype() else { return Err(unfed().into()) };
    let open = |axis| if axis == 0 && shape.len() > 1 { 1 } else { size };
    let shape: Vec<_> = shape.iter().enumerate().map(|(axis, &own)| if own < 0 { open(axis) } else { own }).collect();
    let count = shape.iter().try_fold(1_i64, |count, &size| count.checked_mul(size));
    let count = count.filter(|&count| count <= MAX_INPUT_ELEMENTS).ok_or("an input is too large")?;
    let seed = crate::digest::Digest::of(input.name().as_bytes());
    let numbers = (0..count as u64).scan(seed.0, |state, _| {
        // Knuth's linear congruential generator, whose high bits are the good ones.
        *state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        Some((*state >> 40) as f32 / (1 << 23) as f32 - 1.0)
    });
    macro_rules! tensor {
        ($convert:expr) => {
            Tensor::from_array((shape, numbers.map($convert).collect::<Vec<_>>()))?.into_dyn()
        };
    }
    let value = match ty {
        Elem::Float32 => tensor!(|number| number),
        Elem::Float64 => tensor!(f64::from),
        Elem::Float16 => tensor!(f16::from_f32),
        Elem::Int64 => tensor!(|number| i64::from(number > -0.5)),
        Elem::Int32 => tensor!(|number| i32::from(number > -0.5)),
        Elem::Int8 => tensor!(|number| (number * 127.0) as i8),
        Elem::Uint8 => tensor!(|number| (number.abs() * 255.0) as u8),
        Elem::Bool => tensor!(|number| number > -0.5),
        Elem::String => {
            let words: Vec<_> = numbers.map(|number| format!("word{number:.1}")).collect();
            Tensor::from_string_array((shape, &*words))?.into_dyn()
        }
        _ => return Err(unfed().into()),
    };
    Ok((input.name().to_owned(), value))
}

fn run(session: &mut Session, inputs: &[(String, DynValue)]) -> Result<Vec<(String, Output)>, Fault> {
    let outputs = session.run(inputs.iter().map(|(name, value)| (name.as_str(), value)).collect::<Vec<_>>())?;
    let mut found = Vec::new();
    for (name, value) in outputs.iter() {
        let mut output = Output::default();
        output.read(&value).map_err(|fault| format!("output \"{name}\" cannot be read: {fault}"))?;
        found.push((name.to_owned(), output));
    }
    Ok(found)
}

impl Output {
    fn read(&mut self, value: &DynValue) -> Result<(), Fault> {
        macro_rules! numbers {
            ($type:ty, $convert:expr) => {
                self.numbers.extend(value.try_extract_tensor::<$type>()?.1.iter().copied().map($convert))
            };
        }
        let pairs = match value.dtype() {
            ValueType::Tensor { ty, shape, .. } => {
                self.form.push(format!("{ty:?} {:?}", &shape[..]));
                self.is_float |= matches!(ty, Elem::Float32 | Elem::Float64 | Elem::Float16);
                match ty {
                    Elem::Float32 => numbers!(f32, f64::from),
                    Elem::Float64 => numbers!(f64, f64::from),
                    Elem::Float16 => numbers!(f16, f64::from),
                    Elem::Int64 => numbers!(i64, |number| number as f64),
                    Elem::Int32 => numbers!(i32, f64::from),
                    Elem::Int8 => numbers!(i8, f64::from),
                    Elem::Uint8 => numbers!(u8, f64::from),
                    Elem::Bool => numbers!(bool, f64::from),
                    _ => self.form.extend(value.try_extract_strings()?.1),
                }
                return Ok(());
            }
            ValueType::Map { key: Elem::String, .. } => value.try_extract_key_values::<String, f32>()?,
            ValueType::Map { .. } => {
                value.try_extract_key_values::<i64, f32>()?.into_iter().map(|it| (it.0.to_string(), it.1)).collect()
            }
            _ => {
                return value.try_extract_sequence::<DynValueTypeMarker>()?.iter().try_for_each(|item| self.read(item));
            }
        };
        self.is_float = true;
        self.numbers.extend(pairs.iter().map(|pair| f64::from(pair.1)));
        self.form.extend(pairs.into_iter().map(|pair| pair.0));
        Ok(())
    }
}

/// Floats may differ by `tolerance` times the largest number of their output, and integers not at all.
fn largest_difference(wanted: &[(String, Output)], got: &[(String, Output)], tolerance: f64) -> Result<f64, String> {
    let mut largest = 0.0_f64;
    for (name, wanted) in wanted {
        let got = got.iter().find(|(other, got)| other == name && got.form == wanted.form);
        let (_, got) =
            got.ok_or_else(|| format!("the models disagree: output \"{name}\" has another shape or text"))?;
        let apart = |(&a, &b): (&f64, &f64)| match (a - b).abs() {
            _ if a == b || (a.is_nan() && b.is_nan()) => 0.0,
            difference if difference.is_nan() => f64::INFINITY,
            difference => difference,
        };
        let difference = wanted.numbers.iter().zip(&got.numbers).map(apart).fold(0.0, f64::max);
        let scale = wanted.numbers.iter().filter(|it| it.is_finite()).fold(0.0, |scale, it| it.abs().max(scale));
        if difference > if wanted.is_float { tolerance * scale } else { 0.0 } {
            return Err(format!(
                "the models disagree: output \"{name}\" differs by {difference:.1e}, and reaches {scale:.1e}"
            ));
        }
        largest = largest.max(difference);
    }
    let mut numbers = wanted.iter().flat_map(|(_, output)| &output.numbers).peekable();
    if numbers.peek().is_some() && numbers.all(|number| number.is_nan()) {
        return Err("the source gives only NaN on seeded inputs, so nothing was compared".to_owned());
    }
    Ok(largest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_may_differ_a_little_and_nothing_else_may() {
        let compare = |wanted: &[f64], got: &[f64], is_float| {
            let output = |numbers: &[f64]| {
                [(
                    "y".to_owned(),
                    Output { form: vec![numbers.len().to_string()], numbers: numbers.to_vec(), is_float },
                )]
            };
            largest_difference(&output(wanted), &output(got), 0.01).ok()
        };
        assert_eq!(compare(&[100.0, f64::NAN, 0.0], &[100.0, f64::NAN, 0.5], true), Some(0.5));
        assert_eq!(compare(&[100.0, 0.0], &[100.0, 2.0], true), None);
        assert_eq!(compare(&[100.0, 0.0], &[100.0, f64::NAN], true), None);
        assert_eq!(compare(&[1000.0, 0.0], &[1000.0, 1.0], false), None);
        assert_eq!(compare(&[1.0], &[1.0, 1.0], true), None);
        assert_eq!(compare(&[f64::NAN], &[f64::NAN], true), None);
    }
}
