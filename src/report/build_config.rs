//! A run's reduced-build config, under a header that says what it is for.

use crate::run::Overview;
use crate::text::counted;

/// `whose` follows the number of models, and `more` are the header's last lines.
pub(crate) fn render(overview: &Overview, whose: &str, more: Vec<String>) -> String {
    let (run, settings) = (overview.run, &overview.run.header.settings);
    let models = counted(run.served().flatten().count(), "model");
    let header = settings.build().header(settings.serves(), &format!(" {models}{whose}."));
    overview.config.render(&[header, run.refusal_comments(), more].concat())
}
