//! Comparisons that several predicates make. An answer is `None` where too little is known.

use crate::ir::Dim;

/// Whether two sizes are equal, if that is known.
pub(super) fn equal(a: Dim, b: Dim) -> Option<bool> {
    if a.same_as(b) { Some(true) } else { Some(a.known()? == b.known()?) }
}

/// False if any is, even where others are unknown.
pub(super) fn all(findings: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut certain = true;
    for finding in findings {
        if finding == Some(false) {
            return finding;
        }
        certain &= finding.is_some();
    }
    certain.then_some(true)
}

/// An Einsum's equation without spaces, and with its letters renamed in order of appearance, so that two can be compared.
pub(super) fn letters_in_order(equation: &[u8]) -> Vec<u8> {
    let mut letters = Vec::new();
    let rename = |&symbol: &u8| {
        if !symbol.is_ascii_alphabetic() {
            return symbol;
        }
        if !letters.contains(&symbol) {
            letters.push(symbol);
        }
        b'a' + letters.iter().take_while(|&&letter| letter != symbol).count() as u8
    };
    equation.iter().filter(|&&symbol| symbol != b' ').map(rename).collect()
}
