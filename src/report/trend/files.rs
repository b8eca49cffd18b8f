//! The files of a trend.

use super::Trend;
use crate::files::{Batch, Role, WriteError};
use crate::report::{Report, html};

/// The name of the HTML page.
pub(crate) const PAGE: &str = "trend.html";

impl Trend {
    /// Writes the files of the trend, without putting them in their places yet. `only` is the one model that it follows.
    pub(crate) fn write(&self, batch: &Batch, role: Role, only: Option<&str>) -> Result<(), WriteError> {
        if self.has_models() {
            batch.write("model_trend.csv", role, |out| self.write_models(out))?;
        }
        batch.write("trend.csv", role, |out| self.write_runs(out))?;
        batch.write(PAGE, role, |out| html::write_trend(self, only, out))
    }
}

/// The trend up to the run of `report`. It comes from the summaries alone, so a long history costs a night nothing.
pub(crate) fn write_for(report: &Report, batch: &Batch) -> Result<(), WriteError> {
    let mut trend = Trend { runs: report.runs().to_vec(), ..Trend::default() };
    trend.describe_providers(report.overview.run);
    trend.write(batch, Role::Optional, None)
}
