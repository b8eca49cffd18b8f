//! The files inside `.zip`, `.tar` and `.tar.gz` archives. Nothing is unpacked to a disk.
//!
//! A file that is stored as it is gets read like any other, around its weights. A compressed one must be inflated from
//! its start, and its weights are dropped as they pass.

mod members;
mod tar;
#[cfg(test)]
mod tests;
mod zip;

use std::io::{self, BufRead};
use std::path::Path;
use std::rc::Rc;

use self::members::Members;
use super::error::{as_damage, replaced};
use super::listing::{Entry, Listing, Store};
use super::location::{Location, Named};
use super::read_at::ReadAt;
use super::stamp::Stamp;
use super::stream::{Reader, Unpacked};

const ENDINGS: [&str; 4] = [".zip", ".tar", ".tar.gz", ".tgz"];

/// Whether a file of this name is an archive that can be searched.
pub(crate) fn is_archive(name: &str) -> bool {
    let end = |ending: &str| name.as_bytes().get(name.len().wrapping_sub(ending.len())..);
    ENDINGS.iter().any(|ending| end(ending).is_some_and(|end| end.eq_ignore_ascii_case(ending.as_bytes())))
}

struct Archive {
    location: Location,
    stamp: Stamp,
    packing: Packing,
}

enum Packing {
    Tar,
    TarGz,
    Zip(zip::Directory),
}

/// The files in the archive at `location`, by their names. Its content tells its format.
pub(crate) fn list_archive(location: &Location) -> io::Result<Vec<(String, Location)>> {
    let (storage, stamp) = location.storage()?;
    let (storage, mut members) = (Rc::<dyn ReadAt>::from(storage), Members::new(stamp.digest));
    let mut reader = Reader::new(storage.clone(), 0..stamp.bytes as usize);
    let packing = match reader.fill_buf()? {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => zip::list(reader, &mut members).map(Packing::Zip),
        [0x1f, 0x8b, ..] => tar::list_compressed(reader, &mut members).map(|()| Packing::TarGz),
        _ => tar::list(reader, &mut members).map(|()| Packing::Tar),
    };
    storage.verify()?;
    let archive = Archive { location: location.clone(), stamp, packing: packing.map_err(as_damage)? };
    Ok(Named::files(Listing::new(archive, "", members.entries), ""))
}

impl Store for Archive {
    fn open(&self, _: &str, entry: &Entry) -> io::Result<Box<dyn ReadAt>> {
        let (storage, stamp) = self.location.storage()?;
        match &self.packing {
            _ if stamp != self.stamp => Err(replaced()),
            Packing::Tar => Ok(storage),
            Packing::TarGz => {
                Ok(Box::new(Unpacked::new(storage.into(), 0..stamp.bytes as usize, Box::new(tar::inflated))))
            }
            Packing::Zip(directory) => directory.open(storage, stamp.bytes as usize, entry),
        }
    }

    fn is_one_stream(&self) -> bool {
        matches!(self.packing, Packing::TarGz)
    }

    fn disk_file(&self) -> Option<(&Path, Stamp)> {
        Some((self.location.path()?, self.stamp))
    }
}
