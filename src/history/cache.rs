//! Incremental scans: a result is used again while its file and everything else that bears on it are unchanged.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::file::History;
use super::read::result_text;
use crate::digest::Digest;
use crate::error::Error;
use crate::model::Analysis;
use crate::scan::discover::ModelPath;
use crate::threads::locked;

/// The results of earlier scans under one set of options.
pub(crate) struct Cache<'h> {
    history: &'h History,
    /// By path: the file's stamp at the time, and the id of its result.
    entries: FxHashMap<String, (i64, i64)>,
}

impl History {
    /// `options` is the digest of all that bears on a result besides the file.
    pub(crate) fn cache(&self, options: Digest) -> Result<Cache<'_>, Error> {
        self.with(|connection| {
            let mut query = connection.prepare("SELECT path, stamp, result_id FROM cache WHERE options = ?")?;
            let rows =
                query.query_map([options.0.cast_signed()], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))))?;
            Ok(Cache { history: self, entries: rows.collect::<Result<_, _>>()? })
        })
    }
}

impl Cache<'_> {
    /// The earlier result for `file`, if it still holds. One that was pruned meanwhile, or is damaged, is a miss.
    pub(crate) fn recall(&self, file: &ModelPath) -> Option<Arc<Analysis>> {
        let &(stamp, id) = self.entries.get(&file.name)?;
        let analysis = self.history.result(id, || result_text(&locked(&self.history.connection), id)).ok()?;
        let now = file.version(&analysis.side_files)?;
        (now.0 == stamp.cast_unsigned()).then_some(analysis)
    }
}
