//! The flags that fix input sizes, shared by every command that infers shapes.

use crate::ir::Sizes;

#[derive(clap::Args)]
pub(super) struct SizeArgs {
    /// Fix a named size, such as batch=1 (may repeat)
    #[arg(long = "dim", value_name = "NAME=N", value_parser = dim)]
    dims: Vec<(String, i64)>,
    /// Fix the shape of an input, such as image=1,3,224,224; nothing after the = is a scalar (may repeat)
    #[arg(long = "input-shape", value_name = "NAME=N,N,...", value_parser = input_shape)]
    input_shapes: Vec<(String, Vec<i64>)>,
}

impl SizeArgs {
    pub(super) fn sizes(&self) -> Sizes {
        Sizes { dims: self.dims.iter().cloned().collect(), input_shapes: self.input_shapes.iter().cloned().collect() }
    }
}

/// Splits at the last `=`, since a name may hold one.
fn assignment(text: &str) -> Result<(String, &str), String> {
    let (name, value) = text.rsplit_once('=').ok_or("expected a name, then =, then the value")?;
    Ok((name.to_owned(), value.trim()))
}

fn size(text: &str) -> Result<i64, String> {
    let size = text.trim().parse().ok().filter(|&size| size >= 0);
    size.ok_or_else(|| format!("`{text}` is not a size; give a whole number from 0 up"))
}

fn dim(text: &str) -> Result<(String, i64), String> {
    let (name, value) = assignment(text)?;
    Ok((name, size(value)?))
}

fn input_shape(text: &str) -> Result<(String, Vec<i64>), String> {
    let (name, value) = assignment(text)?;
    let sizes = value.trim_start_matches(['[', '(']).trim_end_matches([']', ')']);
    Ok((name, sizes.split_terminator([',', 'x']).map(size).collect::<Result<_, _>>()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_are_read_as_people_type_them() {
        for typed in ["a=b=1,3", "a=b=1, 3", "a=b=[1, 3]", "a=b=1x3"] {
            assert_eq!(input_shape(typed), Ok(("a=b".to_owned(), vec![1, 3])));
        }
        assert_eq!(input_shape("rate="), Ok(("rate".to_owned(), vec![])));
        assert!(input_shape("x=1,-1").unwrap_err().contains("`-1` is not a size"));
    }
}
