//! Paths as the text that reports call them by. Different paths get different names.

use std::borrow::Cow;
use std::path::Path;

use crate::text;

/// `prefix` and the parts of `relative`, joined by forward slashes.
pub(super) fn joined(prefix: &str, relative: &Path) -> String {
    let mut name = prefix.to_owned();
    for part in relative {
        if !name.is_empty() && !name.ends_with('/') {
            name.push('/');
        }
        name.push_str(&spelt(part.as_encoded_bytes()));
    }
    name
}

/// A byte that is not UTF-8 is spelt `\xNN`, and so is a real backslash that would pass for the start of that.
fn spelt(part: &[u8]) -> Cow<'_, str> {
    if !part.contains(&b'\\') {
        return text::from_bytes(part);
    }
    let mut plain = Vec::new();
    for (at, &byte) in part.iter().enumerate() {
        plain.push(byte);
        if let [b'\\', b'x', b'8' | b'9' | b'a'..=b'f', b'0'..=b'9' | b'a'..=b'f', ..] | [b'\\', b'x', b'5', b'c', ..] =
            part[at..]
        {
            plain.extend(b"x5c");
        }
    }
    text::from_bytes(&plain).into_owned().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_backslash_that_could_mislead_is_spelt_out() {
        let parts = [&b"caf\xe9"[..], br"caf\xe9", br"caf\x5cxe9", b"caf\\\xe9", br"a\b\x41", "café".as_bytes()];
        assert_eq!(parts.map(spelt), [r"caf\xe9", r"caf\x5cxe9", r"caf\x5cx5cxe9", r"caf\\xe9", r"a\b\x41", "café"]);
    }
}
