//! Splitting a zoo over machines, and joining the parts into exactly the run that one machine would have made.

use rustc_hash::FxHashMap;

use crate::error::{Error, ErrorKind};
use crate::run::{Header, Run, Shard};
use crate::sorting;

/// How many missing shards an error lists.
const LISTED_SHARDS: usize = 10;

/// Why runs do not add up to one.
#[derive(Debug, thiserror::Error)]
enum MergeError {
    #[error("there is nothing to merge")]
    Nothing,
    #[error("{0} is a whole run, not a shard; make the parts with `zooscan scan --shard K/N`")]
    Whole(String),
    #[error("shard {shard} is repeated: both {first} and {second} hold it")]
    Repeated { shard: Shard, first: String, second: String },
    #[error("{first} and {second} do not match: {difference}; scan every shard of one zoo with the same options")]
    Mismatched { first: String, second: String, difference: String },
    #[error("shards are missing: {0}; scan them, and give every shard's scan.json")]
    Missing(String),
}

/// Joins the shards of one scan, each given with the name of its file.
pub(crate) fn merge(shards: Vec<(String, Run)>) -> Result<Run, Error> {
    check_complete(&shards).map_err(|error| ErrorKind::Run.says(error))?;
    let whole = shards.into_iter().map(|(_, run)| run).reduce(|mut whole, mut part| {
        whole.models.append(&mut part.models);
        whole.header.started = whole.header.started.min(part.header.started);
        whole.header.seconds += part.header.seconds;
        whole.header.label.take_if(|label| Some(&*label) != part.header.label.as_ref());
        whole
    });
    let mut whole = whole.ok_or_else(|| ErrorKind::Run.says(MergeError::Nothing))?;
    whole.header.shard = None;
    // To the millisecond, as the parts are.
    whole.header.seconds = (whole.header.seconds * 1e3).round() / 1e3;
    sorting::sort_by(&mut whole.models, |a, b| a.path.cmp(&b.path));
    whole.check_sizes_used(&whole.header.settings.sizes)?;
    Ok(whole)
}

fn check_complete(shards: &[(String, Run)]) -> Result<(), MergeError> {
    let (first, reference) = shards.first().ok_or(MergeError::Nothing)?;
    let part_of = |name: &String, run: &Run| run.header.shard.ok_or_else(|| MergeError::Whole(name.clone()));
    let count = part_of(first, reference)?.shard.count;
    let mut seen = FxHashMap::default();
    for (position, (name, run)) in shards.iter().enumerate() {
        let shard = part_of(name, run)?.shard;
        // A change shows only between a shard from before it and the one with the file, so every pair is compared.
        for (first, other) in &shards[..position] {
            if let Some(difference) = difference(&other.header, &run.header) {
                return Err(MergeError::Mismatched { first: first.clone(), second: name.clone(), difference });
            }
        }
        if let Some(earlier) = seen.insert(shard.index, name) {
            return Err(MergeError::Repeated { shard, first: earlier.clone(), second: name.clone() });
        }
    }
    let absent = (1..=count).filter(|index| !seen.contains_key(index));
    let listed: Vec<_> = absent.take(LISTED_SHARDS).map(|index| Shard { index, count }.to_string()).collect();
    match (count as usize).saturating_sub(seen.len() + listed.len()) {
        _ if listed.is_empty() => Ok(()),
        0 => Err(MergeError::Missing(listed.join(", "))),
        more => Err(MergeError::Missing(format!("{} and {more} more", listed.join(", ")))),
    }
}

fn difference(a: &Header, b: &Header) -> Option<String> {
    let (part_a, part_b) = a.shard.zip(b.shard)?;
    if part_a.shard.count != part_b.shard.count {
        Some(format!("they are shards {} and {}", part_a.shard, part_b.shard))
    } else if a.zooscan != b.zooscan {
        Some(format!("they come from zooscan {} and {}", a.zooscan, b.zooscan))
    } else if a.settings != b.settings {
        Some(format!("their options differ ({})", a.settings.differences(&b.settings).join("; ")))
    } else if part_a.zoo != part_b.zoo {
        Some("they were cut from different sets of files".to_owned())
    } else {
        let differ = part_a.seen.zip(part_b.seen).map_or(part_a.seen != part_b.seen, |(a, b)| a.shows_change(b));
        differ.then(|| "a model changed between their scans".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::discover::ModelPath;

    #[test]
    fn shards_count_from_one() {
        let read = ["1/1", "2 / 8", "0/8", "9/8", "1/0", "3"].map(|text| text.parse::<Shard>().is_ok());
        assert_eq!(read, [true, true, false, false, false, false]);
    }

    #[test]
    fn every_file_falls_in_one_shard_and_the_shards_are_even() {
        let file = |n| ModelPath::new("".into(), format!("v{n}/model.onnx"));
        let mut names = Vec::new();
        for index in 1..=8 {
            let mut files: Vec<_> = (0..4000).map(file).collect();
            files.retain(|file| file.is_in(Shard { index, count: 8 }));
            assert!((425..575).contains(&files.len()), "shard {index} has {} files", files.len());
            names.extend(files.into_iter().map(|file| file.name));
        }
        assert_eq!(names.len(), 4000);
        assert_eq!(names.iter().collect::<std::collections::BTreeSet<_>>().len(), 4000);
    }
}
