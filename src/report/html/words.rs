//! The parts of a command to copy that come from a model or a user, each quoted for the shell.

use std::borrow::Cow;

use crate::ir::Sizes;
use crate::model::{Analysis, Port, Settings};
use crate::scan::globs::Globs;
use crate::text::{shell_word, split_shape};

/// A path that no command takes for a flag.
pub(super) fn path_word(path: &str) -> Cow<'_, str> {
    if path.starts_with('-') { shell_word(&format!("./{path}")).into_owned().into() } else { shell_word(path) }
}

/// Spells the flags that give a model its sizes.
pub(super) struct SizeFlags<'s> {
    general: &'s Sizes,
    for_some: Vec<(Globs, &'s Sizes)>,
}

impl<'s> SizeFlags<'s> {
    pub(super) fn new(settings: &'s Settings) -> Self {
        let for_some = settings.shapes.iter().filter_map(|some| Some((Globs::new(&some.models).ok()?, &some.sizes)));
        Self { general: &settings.sizes, for_some: for_some.collect() }
    }

    /// Those for the sizes that the scan was given, and those that fix the rest as the estimates assume them.
    pub(super) fn of(&self, path: &str, analysis: &Analysis) -> [String; 2] {
        let own = self.for_some.iter().rfind(|(models, _)| models.matches(path)).map(|&(_, sizes)| sizes);
        let sizes = || own.into_iter().chain([self.general]);
        let given_dim = |name: &str| sizes().find_map(|sizes| sizes.dims.get(name)).map(i64::to_string);
        let mut given = String::new();
        for name in &analysis.bound.dims {
            given_dim(name).inspect(|size| push(&mut given, "--dim", name, size));
        }
        for name in &analysis.bound.inputs {
            let shape = sizes().find_map(|sizes| sizes.input_shapes.get(name));
            let shape = shape.map(|shape| Vec::from_iter(shape.iter().map(i64::to_string)).join(","));
            shape.inspect(|shape| push(&mut given, "--input-shape", name, shape));
        }
        let assumed = analysis.footprint.as_ref().map_or(&[][..], |footprint| &footprint.assumed_sizes);
        [given, if assumed.is_empty() { String::new() } else { assumed_flags(&analysis.inputs, assumed, &given_dim) }]
    }
}

/// `assumed` has `batch=1` for a named size, and `x[2]=224` for one that only its input's whole shape can fix.
fn assumed_flags(inputs: &[Port], assumed: &[String], given_dim: &dyn Fn(&str) -> Option<String>) -> String {
    let mut unspent: rustc_hash::FxHashMap<_, _> = assumed.iter().filter_map(|entry| entry.rsplit_once('=')).collect();
    let (all, mut flags) = (unspent.clone(), String::new());
    for Port { name, ty } in inputs {
        let dims = split_shape(ty.split_once('[').and_then(|(_, dims)| dims.strip_suffix(']')).unwrap_or_default());
        let (mut shape, mut has_unnamed) = (Vec::new(), false);
        for (axis, dim) in dims.enumerate() {
            let is_number = dim.parse::<u64>().is_ok();
            let unnamed = (!is_number).then(|| all.get(&*format!("{name}[{axis}]"))).flatten();
            has_unnamed |= unnamed.is_some();
            unspent.remove(dim).inspect(|size| push(&mut flags, "--dim", dim, size));
            let size = unnamed.or(all.get(dim)).copied().or(is_number.then_some(dim));
            shape.push(size.map(Cow::Borrowed).or_else(|| given_dim(dim).map(Cow::Owned)));
        }
        if let Some(shape) = shape.into_iter().collect::<Option<Vec<_>>>().filter(|_| has_unnamed) {
            push(&mut flags, "--input-shape", name, &shape.join(","));
        }
    }
    flags
}

/// A name that starts with a hyphen would be taken for a flag, were it a word of its own.
fn push(flags: &mut String, flag: &str, name: &str, value: &str) {
    let (gap, joint) = (if flags.is_empty() { "" } else { " " }, if name.starts_with('-') { "=" } else { " " });
    flags.extend([gap, flag, joint, &shell_word(&format!("{name}={value}"))]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn assumed_sizes_become_flags_in_which_names_stay_text() {
        let port = |name: &str, ty: &str| Port { name: name.to_owned(), ty: ty.to_owned() };
        let inputs = [port("a b", "float[batch,3,?,side]"), port("ids", "int64[batch,-$(n)]"), port("any", "float")];
        let assumed = ["batch=1", "a b[2]=224", "-$(n)=128", "loop rounds=16"].map(str::to_owned);
        assert_eq!(
            assumed_flags(&inputs, &assumed, &|name| (name == "side").then(|| "64".to_owned())),
            "--dim batch=1 --input-shape 'a b=1,3,224,64' --dim='-$(n)=128'"
        );
        let formula = assumed_flags(&[port("x", "float[Max(1, n),3]")], &["Max(1, n)=1".to_owned()], &|_| None);
        assert_eq!(formula, "--dim 'Max(1, n)=1'");
        assert_eq!(["a/b.onnx", "-h.onnx", "it's"].map(path_word), ["a/b.onnx", "./-h.onnx", r"'it'\''s'"]);
    }
}
