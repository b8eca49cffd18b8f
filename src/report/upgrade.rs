//! What `zooscan upgrade` says.

use super::{Outline, changes};
use crate::scan::Upgrade;
use crate::text::counted;

pub(crate) fn outline(upgrade: &Upgrade) -> Outline {
    let Upgrade { models_checked, comparison, .. } = upgrade;
    let (old, new) = (&comparison.old, &comparison.new);
    let lacks = upgrade.config_lacks.iter().flatten();
    let lacks: Vec<_> = lacks.map(ToString::to_string).collect();
    let mut news = changes::headline(comparison);
    news.extend((!lacks.is_empty()).then(|| format!("; the config fails {}", counted(lacks.len(), "model"))));
    let outcome = if upgrade.breaks { "Something breaks" } else { "Nothing breaks" };
    let title = format!("{outcome} from {old} to {new} for {}: {news}", counted(*models_checked, "model"));
    let first = [
        (
            "Unreadable, so not checked",
            upgrade.unreadable.iter().map(|it| format!("{}: {}", it.path, it.error)).collect(),
        ),
        ("What the config lacks", upgrade.config_faults.iter().cloned().chain(lacks).collect()),
    ];
    let last =
        [("Loaded by neither", upgrade.never_loading.iter().map(|it| format!("{}: {}", it.path, it.cause)).collect())];
    Outline::of_filled(title, first.into_iter().chain(changes::effects(comparison)).chain(last))
}
