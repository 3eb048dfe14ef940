use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The state of one thing that Lens depends on.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    pub name: String,
    pub status: Health,
    /// What was found and, unless all is well, what to do.
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Health {
    Ok,
    /// Some feature is not available.
    Limited,
    /// Prompts will fail.
    Broken,
}

impl Diagnosis {
    /// An error's message is its own remedy.
    pub fn of(name: &str, found: anyhow::Result<String>, otherwise: Health) -> Self {
        let (status, detail) =
            found.map_or_else(|error| (otherwise, format!("{error:#}")), |found| (Health::Ok, found));
        Self { name: name.to_owned(), status, detail }
    }
}
