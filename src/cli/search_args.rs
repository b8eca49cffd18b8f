//! The flags that say which models of a zoo to take, and how many to read at once.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::progress;
use crate::scan::Options;
use crate::scan::discover::{Formats, Search};

#[derive(clap::Args)]
pub(super) struct SearchArgs {
    /// Take only models that match this glob, read as in .gitignore (may repeat)
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Leave out models and folders that match this glob (may repeat)
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Also search the .zip, .tar and .tar.gz files in folders; one that is named is always searched
    #[arg(long)]
    archives: bool,
    /// How many models to analyse at once, up to one for each core [default: that many]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl SearchArgs {
    /// A scan of `paths` that shows its progress, with the defaults for all else.
    pub(super) fn options(&self, paths: &[PathBuf], formats: Formats) -> Options {
        let (include, exclude) = (self.include.clone(), self.exclude.clone());
        let search = Search { paths: paths.to_vec(), include, exclude, formats, archives: self.archives };
        Options { search, jobs: self.jobs, listener: progress::LISTENER, ..Options::default() }
    }
}
