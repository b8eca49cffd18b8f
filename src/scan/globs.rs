//! Patterns that pick models by their name in the reports, read as `.gitignore` reads its lines.

use globset::{GlobBuilder, GlobSet};

/// A pattern that is no glob.
#[derive(Debug, thiserror::Error)]
#[error("`{pattern}` is not a valid glob: {cause}")]
pub(crate) struct GlobError {
    pattern: String,
    cause: String,
}

/// A set of patterns. One without a slash matches at any depth, and a match on a folder covers all that is in it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Globs(GlobSet);

impl Globs {
    pub(crate) fn new(patterns: &[String]) -> Result<Self, GlobError> {
        let invalid = |pattern: &str, error: globset::Error| GlobError {
            pattern: pattern.into(),
            cause: error.kind().to_string(),
        };
        let mut set = GlobSet::builder();
        for pattern in patterns {
            let glob = GlobBuilder::new(&anchored(pattern)).literal_separator(true).backslash_escape(false).build();
            set.add(glob.map_err(|error| invalid(pattern, error))?);
        }
        set.build().map(Self).map_err(|error| invalid(&patterns.join(" "), error))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a pattern matches `name` or one of the folders that it is in.
    pub(crate) fn matches(&self, name: &str) -> bool {
        let folders = name.match_indices('/').map(|(end, _)| &name[..end]);
        !self.is_empty() && folders.chain([name]).any(|part| self.0.is_match(part))
    }
}

/// The models that match `include`, or all if it is empty, less those that match `exclude`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub(crate) include: Globs,
    pub(crate) exclude: Globs,
}

impl Selection {
    pub(crate) fn takes(&self, name: &str) -> bool {
        (self.include.is_empty() || self.include.matches(name)) && !self.exclude.matches(name)
    }
}

/// Spells a pattern from the top of the zoo. A backslash is the separator that people type on Windows.
fn anchored(pattern: &str) -> String {
    let pattern = pattern.replace('\\', "/");
    let pattern = pattern.trim_end_matches('/');
    if pattern.contains('/') {
        pattern.trim_start_matches("./").trim_start_matches('/').to_owned()
    } else {
        format!("**/{pattern}")
    }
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
        ] {
            assert_eq!(Globs::new(&[pattern.into()]).unwrap().matches(name), expected, "{pattern} on {name}");
        }
    }

    #[test]
    fn a_bad_pattern_is_named() {
        assert!(Globs::new(&["net[1".into()]).unwrap_err().to_string().starts_with("`net[1` is not a valid glob"));
    }
}
