//! From what the user typed to where that is.

use std::io;
use std::path::Path;

use super::archive::{is_archive, list_archive};
use super::error::invalid;
use super::location::{Location, Named};
use crate::address;

/// What a URL names. `None` for any other path.
pub(crate) fn find_url(path: &Path) -> Option<io::Result<Named>> {
    #[cfg(feature = "remote")]
    return address::split(path).map(|(scheme, rest)| super::remote::find(scheme, rest));
    #[cfg(not(feature = "remote"))]
    return address::is_url(path).then(|| Err(invalid("this zooscan was built without its `remote` feature")));
}

/// Finds one model, if its path is a URL or leads through an archive on a disk.
pub(crate) fn find_model(location: Location) -> io::Result<Location> {
    let Some(path) = location.path() else { return Ok(location) };
    match find_url(path).transpose()? {
        Some(Named::File(found)) => return Ok(found),
        Some(Named::Folder(_)) => return Err(invalid("it is a folder; give the URL of one model")),
        None => {}
    }
    let mut folders = path.ancestors().skip(1);
    let Some(archive) = folders.find(|folder| folder.to_str().is_some_and(is_archive) && folder.is_file()) else {
        return Ok(location);
    };
    let member = list_archive(&archive.into())?.into_iter().find(|(name, _)| archive.join(name) == path);
    member
        .map(|(_, found)| found)
        .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "the archive has no such file"))
}
