//! Paths that are URLs, and how they are shown.

use std::borrow::Cow;
use std::path::Path;

const SCHEMES: [&str; 6] = ["s3", "gs", "az", "hf", "https", "http"];

/// The scheme and the rest, if `path` is the URL of a bucket, the hub or a web server.
pub(crate) fn split(path: &Path) -> Option<(&'static str, &str)> {
    let (scheme, rest) = path.to_str()?.split_once("://")?;
    Some((SCHEMES.into_iter().find(|known| known.eq_ignore_ascii_case(scheme))?, rest))
}

pub(crate) fn is_url(path: &Path) -> bool {
    split(path).is_some()
}

/// `path` as messages and outputs may have it. A URL loses its user, password and query, any of which may be a key.
pub(crate) fn shown(path: &Path) -> Cow<'_, str> {
    let Some((scheme, rest)) = split(path) else { return path.to_string_lossy() };
    let rest = rest.split('?').next().unwrap_or(rest);
    let host_end = rest.find('/').unwrap_or(rest.len());
    let host_start = rest[..host_end].rfind('@').filter(|_| scheme != "hf").map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host_start..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_url_loses_its_secrets() {
        for (given, expected) in [
            ("https://me:p@ss@host:8/a@b/m.onnx?sig=x/y", "https://host:8/a@b/m.onnx"),
            ("AZ://models?sv=1&sig=x", "az://models"),
            ("hf://gpt2@main/onnx", "hf://gpt2@main/onnx"),
            ("zoo/what?.onnx", "zoo/what?.onnx"),
        ] {
            assert_eq!(shown(Path::new(given)), expected);
        }
    }
}
