//! The stages of one model's analysis, timed one by one for `benches/stages.rs`.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::model;
use crate::provider::ProviderSet;
use crate::scan::Options;

/// Takes every model in `zoo` through a default scan on this thread, and gives the time spent in each stage.
pub fn time(zoo: &Path) -> Result<Vec<(&'static str, Duration)>, Box<dyn Error>> {
    let (mut times, mut lap) = (Vec::new(), Instant::now());
    let mut done = |stage| {
        let time = std::mem::replace(&mut lap, Instant::now()).elapsed();
        match times.iter_mut().find(|(name, _)| *name == stage) {
            Some((_, total)) => *total += time,
            None => times.push((stage, time)),
        }
    };
    let options = Options::new([zoo]);
    let analyser = options.analyser(Some(ProviderSet::new(&options.providers)?), None);
    done("read the profiles");
    let files = options.search.find()?.files;
    done("discover");
    for found in files {
        model::read(&found.location, |model| {
            done("map and decode, with the page faults");
            black_box(analyser.analyse_model(model, &analyser.settings.sizes, &mut done));
        })?;
        done("unmap and free");
    }
    Ok(times)
}
