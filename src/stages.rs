//! The stages of one model's analysis, timed one by one for `benches/stages.rs`.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use bumpalo::Bump;

use crate::config::{Survey, Target};
use crate::provider::{IfFixed, Judge, Selection};
use crate::scan::discover::Search;
use crate::{load, optimize};

/// Each stage with the time spent in it, in running order.
#[derive(Default)]
pub struct Times(pub Vec<(&'static str, Duration)>);

impl Times {
    fn of<T>(&mut self, stage: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = black_box(work());
        match self.0.iter_mut().find(|(name, _)| *name == stage) {
            Some((_, total)) => *total += start.elapsed(),
            None => self.0.push((stage, start.elapsed())),
        }
        result
    }
}

/// Takes every model in `zoo` through the stages of a default scan, on this thread.
pub fn time(zoo: &Path) -> Result<Times, Box<dyn Error>> {
    let mut times = Times::default();
    let judge = times.of("read the profiles", || Judge::new(&Selection::default()))?;
    let target = Target::default();
    for found in times.of("discover", || Search::new([zoo]).find())?.files {
        let file = times.of("map and unmap", || load::open(&found.path))?;
        times.of("census", || load::census(file.encoded()))?;
        let arena = Bump::new();
        let mut model = times.of("decode, with the page faults", || load::decode(&file, &arena))?;
        let mut survey = Survey::new(&target);
        times.of("predict kernels", || survey.written(&model));
        times.of("inline and infer", || optimize::prepare(&mut model));
        times.of("predict kernels", || survey.prepared(&model));
        let trace = times.of("optimise", || optimize::basic(&mut model));
        times.of("predict kernels", || survey.optimized(&model, &trace));
        times.of("predict kernels", || survey.finish());
        let fixed = times.of("optimise with fixed inputs", || optimize::with_fixed_inputs(&model));
        times.of("place, for six providers", || judge.assess(&model, IfFixed::Optimised(fixed.as_ref())));
        drop((model, fixed));
        times.of("map and unmap", || drop(file));
    }
    Ok(times)
}
