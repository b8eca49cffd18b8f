//! What a file's name says that it is.

use std::path::Path;

use crate::source;

/// Which model formats a search takes, going by file extension.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Formats {
    Onnx,
    Ort,
    #[default]
    Both,
}

/// Whether a search takes a file of this name for a model.
pub(crate) fn is_model_name(path: &Path) -> bool {
    matches!(Kind::of(&path.file_name().unwrap_or_default().to_string_lossy()), Kind::Model(_))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Model(Formats),
    /// One that can be searched.
    Archive,
    OtherArchive,
    /// A `._*` file, in which macOS keeps the attributes of another file.
    Sidecar,
    Other,
}

impl Kind {
    pub(super) fn of(name: &str) -> Self {
        const ARCHIVES: [&str; 6] = ["gz", "xz", "bz2", "zst", "7z", "rar"];
        let file_name = name.rsplit_once('/').map_or(name, |(_, last)| last);
        let extension = file_name.rsplit_once('.').map_or("", |(_, last)| last);
        let is = |known: &str| extension.eq_ignore_ascii_case(known);
        if file_name.starts_with("._") {
            Self::Sidecar
        } else if is("onnx") {
            Self::Model(Formats::Onnx)
        } else if is("ort") {
            Self::Model(Formats::Ort)
        } else if source::is_archive(file_name) {
            Self::Archive
        } else if ARCHIVES.into_iter().any(is) {
            Self::OtherArchive
        } else {
            Self::Other
        }
    }
}
