//! What a search saw and did not take, so that "no model found" can say why.

use std::fmt;

use crate::text::counted;

/// Counts of what was not taken, by reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct PassedOver {
    /// `.onnx` files, in a search for the ORT format.
    pub(crate) onnx_files: usize,
    /// `.ort` files, in a search for ONNX models.
    pub(crate) ort_files: usize,
    /// Those that `--archives` would search.
    pub(crate) archives: usize,
    /// Those of other formats, or inside an archive.
    pub(crate) other_archives: usize,
    /// Models that the globs left out.
    pub(crate) filtered: usize,
    pub(crate) excluded_folders: usize,
    pub(crate) sidecars: usize,
    pub(crate) other_files: usize,
}

impl PassedOver {
    /// Only the kinds that may hide models without the user having asked for that, if there are any.
    pub(crate) fn suspicious(self) -> Option<Self> {
        let Self { onnx_files, ort_files, archives, other_archives, .. } = self;
        Some(Self { onnx_files, ort_files, archives, other_archives, ..Self::default() })
            .filter(|&some| some != Self::default())
    }
}

impl fmt::Display for PassedOver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = [
            (self.onnx_files, ".onnx file", " (use -f ONNX)"),
            (self.ort_files, ".ort file", " (use -f ORT)"),
            (self.archives, "archive", " (use --archives)"),
            (self.other_archives, "archive", " that cannot be searched (unpack archives first)"),
            (self.filtered, "model", " that the include and exclude globs leave out"),
            (self.excluded_folders, "excluded folder", ""),
            (self.sidecars, "macOS `._*` file", ""),
            (self.other_files, "other file", ""),
        ];
        let present = kinds.into_iter().filter(|(count, ..)| *count > 0);
        let phrases: Vec<_> = present.map(|(count, noun, advice)| counted(count, noun) + advice).collect();
        if phrases.is_empty() {
            f.write_str("there are no files")
        } else {
            write!(f, "passed over {}", phrases.join(", "))
        }
    }
}
