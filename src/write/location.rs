//! Where an external location leads, and whether it may be read.

use std::io;
use std::path::{Path, PathBuf};

/// The real path of a side file, if links take it out of the model's folder. As in the runtime, it may also be in the
/// folder of a linked model's target, which is how a Hugging Face cache keeps both.
pub(super) fn leads_elsewhere(model: &Path, side_file: &Path) -> io::Result<Option<PathBuf>> {
    let real = side_file.canonicalize()?;
    let (folder, real_model) = (model.with_file_name(".").canonicalize()?, model.canonicalize()?);
    let is_inside = real.starts_with(folder) || real_model.parent().is_some_and(|folder| real.starts_with(folder));
    Ok((!is_inside).then_some(real))
}

/// The path of an external location; `None` if it is absolute or climbs out of the model's folder, on any platform.
pub(crate) fn beside(model: &Path, location: &str) -> Option<PathBuf> {
    let has_drive = location.get(1..2) == Some(":");
    if location.starts_with(['/', '\\']) || has_drive {
        return None;
    }
    let (mut steps, mut depth) = (Vec::new(), 0_usize);
    for step in location.split(['/', '\\']) {
        match step {
            "" | "." => continue,
            ".." => depth = depth.checked_sub(1)?,
            _ => depth += 1,
        }
        // A `..` is kept, because after a linked folder it does not lead back.
        steps.push(step);
    }
    Some(model.with_file_name(steps.join("/")))
}
