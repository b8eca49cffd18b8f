//! Large figures as people read them.

/// `1.81 G`, or a number below a thousand as it is.
pub(crate) fn in_thousands(count: u64) -> String {
    scaled(count as f64, 1000.0, &["", " k", " M", " G", " T", " P", " E"])
}

/// `3.00 GiB`.
pub(crate) fn in_bytes(bytes: u64) -> String {
    scaled(bytes as f64, 1024.0, &[" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"])
}

/// `51.2 ms`.
pub(crate) fn in_time(nanoseconds: u64) -> String {
    scaled(nanoseconds as f64, 1000.0, &[" ns", " µs", " ms", " s"])
}

/// To three digits, in the largest of `units` that leaves a whole part.
fn scaled(mut number: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while number >= step && unit + 1 < units.len() {
        (number, unit) = (number / step, unit + 1);
    }
    let decimals = if unit == 0 { 0 } else { usize::from(number < 100.0) + usize::from(number < 10.0) };
    format!("{number:.decimals$}{}", units[unit])
}
