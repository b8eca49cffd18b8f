//! Patterns that pick models by their name in the reports, read as `.gitignore` reads its lines.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::error::{Error, ErrorKind};

/// A pattern that is no glob.
#[derive(Debug, thiserror::Error)]
#[error("`{pattern}` is not a valid glob: {cause}")]
pub(crate) struct GlobError {
    pattern: String,
    cause: String,
}

impl From<GlobError> for Error {
    fn from(error: GlobError) -> Self {
        ErrorKind::InvalidOption.says(error)
    }
}

/// A list of patterns. One without a slash matches at any depth, and a match on a folder covers all that is in it. The
/// last that matches holds, and one that starts with `!` takes a match back.
#[derive(Clone, Default)]
pub(crate) struct Globs {
    /// `None` if there are no patterns.
    all: Option<Gitignore>,
    /// Each as it was typed, and by itself.
    each: Vec<(String, Gitignore)>,
}

impl Globs {
    pub(crate) fn new(patterns: &[String]) -> Result<Self, GlobError> {
        let alone = |pattern: &String| Ok((pattern.clone(), compile(std::slice::from_ref(pattern))?));
        let each = patterns.iter().map(alone).collect::<Result<_, _>>()?;
        Ok(Self { all: (!patterns.is_empty()).then(|| compile(patterns)).transpose()?, each })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.all.is_none()
    }

    /// Whether the patterns match `name` or one of the folders that it is in. A folder's name ends with a slash.
    pub(crate) fn matches(&self, name: &str) -> bool {
        self.all
            .as_ref()
            .is_some_and(|all| steps(name).any(|(step, is_folder)| all.matched(step, is_folder).is_ignore()))
    }

    /// The patterns that match none of `names`, or that take none of them back.
    fn idle<'n>(&self, names: impl Iterator<Item = &'n str> + Clone) -> impl Iterator<Item = &str> {
        let idle = self.each.iter().filter(move |(typed, alone)| {
            let mut met = names
                .clone()
                .filter(|name| steps(name).any(|(step, is_folder)| !alone.matched(step, is_folder).is_none()));
            !met.any(|name| !typed.starts_with('!') || !self.matches(name))
        });
        idle.map(|(typed, _)| typed.as_str())
    }
}

/// The models that match `include`, or all if it is empty, less those that match `exclude`.
#[derive(Clone, Default)]
pub(crate) struct PathFilter {
    pub(crate) include: Globs,
    pub(crate) exclude: Globs,
}

impl PathFilter {
    pub(crate) fn takes(&self, name: &str) -> bool {
        (self.include.is_empty() || self.include.matches(name)) && !self.exclude.matches(name)
    }

    /// A warning about each glob that has no effect on any of `names`, which is most likely a slip.
    pub(crate) fn idle_globs<'n>(&self, names: impl Iterator<Item = &'n str> + Clone) -> Vec<String> {
        let warning = |list: &str, glob: &str| {
            let taking_back = "takes no model back; as in .gitignore, it must follow the glob that it limits, and \
                               cannot reach into a folder that matches (write `FOLDER/*`)";
            format!("the {list} glob `{glob}` {}", if glob.starts_with('!') { taking_back } else { "matches no model" })
        };
        let included = self.include.idle(names.clone()).map(|glob| warning("include", glob));
        included.chain(self.exclude.idle(names).map(|glob| warning("exclude", glob))).collect()
    }
}

/// The paths from the top of the zoo down to `name`, each with whether it is a folder.
fn steps(name: &str) -> impl Iterator<Item = (&str, bool)> {
    let folders = name.match_indices('/').map(|(end, _)| (&name[..end], true));
    folders.chain((!name.ends_with('/')).then_some((name, false))).filter(|(step, _)| !step.is_empty())
}

fn compile(patterns: &[String]) -> Result<Gitignore, GlobError> {
    let invalid = |error| {
        let cause = if let ignore::Error::Glob { err, .. } = error { err } else { error.to_string() };
        GlobError { pattern: patterns.join(" "), cause }
    };
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false);
    for pattern in patterns {
        builder.add_line(None, &line(pattern)).map_err(invalid)?;
    }
    builder.build().map_err(invalid)
}

/// Spells a pattern as a line of `.gitignore`. No pattern is a comment, `./` is the top of the zoo, and a backslash is
/// the separator that people type on Windows, except where it escapes a leading `!` or `#`.
fn line(pattern: &str) -> String {
    let (lead, rest) = match pattern.as_bytes() {
        [b'!', ..] | [b'\\', b'!' | b'#', ..] => pattern.split_at(1),
        [b'#', ..] => ("\\", pattern),
        _ => ("", pattern),
    };
    let rest = rest.replace('\\', "/");
    let top = if rest.starts_with("./") { "/" } else { "" };
    format!("{lead}{top}{}", rest.trim_start_matches("./"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_read_as_in_gitignore() {
        for (pattern, name, expected) in [
            ("*.ort", "a/b/net.ort", true),
            ("resnet*", "vision/resnet18.onnx", true),
            ("old", "vision/old/net.onnx", true),
            ("old/", "vision/old/net.onnx", true),
            ("old", "vision/older/net.onnx", false),
            ("vision/*", "vision/old/net.onnx", true),
            ("vision/*.onnx", "vision/old/net.onnx", false),
            ("vision/**/*.onnx", "vision/old/net.onnx", true),
            ("./old", "vision/old/net.onnx", false),
            ("./vision", "vision/net.onnx", true),
            (r"vision\old\*", "vision/old/net.onnx", true),
            ("net.onnx/", "net.onnx", false),
            ("#1*", "#1.onnx", true),
            (r"\!a*", "!a.onnx", true),
            ("*.onnx !net.*", "vision/net.onnx", false),
            ("!net.* *.onnx", "vision/net.onnx", true),
            ("vision/* !./vision/net.onnx", "vision/net.onnx", false),
            ("vision !vision/net.onnx", "vision/net.onnx", true),
        ] {
            let patterns: Vec<_> = pattern.split(' ').map(Into::into).collect();
            assert_eq!(Globs::new(&patterns).unwrap().matches(name), expected, "{pattern} on {name}");
        }
    }

    #[test]
    fn a_bad_pattern_is_named() {
        assert!(Globs::new(&["net[1".into()]).err().unwrap().to_string().starts_with("`net[1` is not a valid glob"));
    }
}
