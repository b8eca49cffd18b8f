use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const SAMPLES: [&str; 3] = ["pack.zip", "pack.tar", "pack.tar.gz"];

fn sample(name: &str) -> Vec<u8> {
    fs::read(Path::new("tests/fixtures/archives").join(name)).unwrap()
}

/// Whether each file in the archive can be fetched.
fn read_all(archive: &[u8]) -> io::Result<Vec<bool>> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, archive)?;
    Ok(list_archive(&file.path().into())?.iter().map(|(_, member)| member.open().is_ok()).collect())
}

#[test]
fn an_archive_that_is_cut_short_never_looks_smaller() {
    for name in SAMPLES {
        let whole = sample(name);
        assert_eq!(read_all(&whole).unwrap(), [true; 3], "{name}");
        // A tar file's second block of zeros says nothing new.
        let needed = whole.len() - if name == "pack.tar" { 512 } else { 0 };
        for length in (0..needed).step_by(32) {
            let kind = read_all(&whole[..length]).unwrap_err().kind();
            assert_eq!(kind, io::ErrorKind::InvalidData, "{name} cut to {length}");
        }
    }
}

#[test]
fn an_archive_that_is_replaced_after_its_listing_is_not_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, sample("pack.tar")).unwrap();
    let members = list_archive(&file.path().into()).unwrap();
    fs::write(&file, [sample("pack.tar"), vec![0; 512]].concat()).unwrap();
    assert!(matches!(members[0].1.open(), Err(crate::source::SourceError::Changed)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(600) })]

    #[test]
    fn no_damage_makes_a_reader_panic(name in 0..SAMPLES.len(), edits: [(prop::sample::Index, u8); 3]) {
        let mut archive = sample(SAMPLES[name]);
        edits.iter().for_each(|(at, byte)| *at.get_mut(&mut archive) = *byte);
        let _ = read_all(&archive);
    }
}
