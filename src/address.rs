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

/// `text` with each URL in it as [`shown`] has it.
pub(crate) fn without_secrets(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    while let Some(colon) = rest.find("://") {
        let start = rest[..colon].trim_end_matches(|letter: char| letter.is_ascii_alphanumeric()).len();
        let length = rest[start..].find(|letter: char| letter.is_whitespace() || "\"'`".contains(letter));
        let word = &rest[start..length.map_or(rest.len(), |length| start + length)];
        let url = word.trim_end_matches([':', ',', ';']);
        plain = plain + &rest[..start] + &shown(url.as_ref());
        rest = &rest[start + url.len()..];
    }
    plain + rest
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
        let text = "sources = ['https://h/a?x=1&y=2', \"s3://k:s@b\"] and http://h/b?sig=3: no ://";
        assert_eq!(without_secrets(text), "sources = ['https://h/a', \"s3://b\"] and http://h/b: no ://");
    }
}
