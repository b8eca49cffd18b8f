//! Operators as profiles and tables name them: `Conv`, `com.microsoft:Gelu`, `zoo.custom:Mystery`.

use crate::catalog::{Domain, Op, qualified};
use crate::ir::Operator;
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(try_from = "String")]
pub(super) enum OperatorName {
    Known(Op),
    /// Outside the catalog, as [`qualified`] spells it.
    Custom(String),
}

impl OperatorName {
    fn new(domain: &str, name: &str) -> Self {
        match Op::named(domain, name) {
            Some(op) => Self::Known(op),
            None => Self::Custom(qualified(domain, name)),
        }
    }

    /// Without the domain.
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Known(op) => op.name(),
            Self::Custom(name) => name.rsplit(':').next().unwrap_or(name),
        }
    }
}

impl TryFrom<String> for OperatorName {
    type Error = String;

    /// In a domain that the catalog knows, an unknown name can only be a slip.
    fn try_from(text: String) -> Result<Self, String> {
        let (domain, name) = text.trim().rsplit_once(':').unwrap_or(("", text.trim()));
        match Self::new(domain, name) {
            Self::Custom(_) if Domain::find(domain.as_bytes()).is_some() => {
                let known = Op::all().map(|op| qualified(op.domain().map_or("", Domain::name), op.name()));
                let advice = match text::suggestions(&text, known).first() {
                    Some(likeliest) => format!("did you mean `{likeliest}`?"),
                    None => "write one of another domain as `domain:Name`".to_owned(),
                };
                Err(format!("there is no operator `{text}`; {advice}"))
            }
            name => Ok(name),
        }
    }
}

/// How reasons name a node's operator.
pub(super) fn name_of(operator: &Operator) -> String {
    qualified(&operator.domain.text(), &operator.op_type.text())
}
