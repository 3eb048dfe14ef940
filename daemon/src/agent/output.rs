//! Holding the final reply to a JSON Schema.

use anyhow::{Result, bail};
use lens_protocol::Code;
use serde_json::Value;

const MAX_ATTEMPTS: u32 = 3;
const MAX_COMPLAINTS: usize = 10;

pub struct OutputSchema {
    text: String,
    validator: jsonschema::Validator,
    attempts: u32,
}

impl OutputSchema {
    pub fn new(schema: &Value) -> Result<Self> {
        let invalid =
            |error| Code::Invalid.error(format!("The schema is not a valid JSON Schema: {error}. Correct it."));
        Ok(Self {
            validator: jsonschema::validator_for(schema).map_err(invalid)?,
            text: schema.to_string(),
            attempts: 0,
        })
    }

    pub(super) fn instruction(&self) -> String {
        format!("Your final reply to this request must be nothing but JSON that satisfies this schema: {}", self.text)
    }

    /// The parsed reply, or what to tell the model. It fails once the model has had its tries.
    pub(super) fn check(&mut self, reply: &str) -> Result<Result<Value, String>> {
        let fenced = || reply.split_once("```")?.1.rsplit_once("```").map(|(code, _)| code.trim_start_matches("json"));
        let parsed =
            serde_json::from_str(reply).or_else(|error| fenced().map_or(Err(error), serde_json::from_str::<Value>));
        let problems = match parsed {
            Ok(value) if self.validator.is_valid(&value) => return Ok(Ok(value)),
            Ok(value) => {
                let errors = self.validator.iter_errors(&value).take(MAX_COMPLAINTS);
                errors
                    .map(|error| format!("at `{}`, {}", error.instance_path(), error.masked()))
                    .collect::<Vec<_>>()
                    .join("; ")
            }
            Err(error) => format!("it is not JSON ({error})"),
        };
        self.attempts += 1;
        if self.attempts >= MAX_ATTEMPTS {
            bail!(
                "After {MAX_ATTEMPTS} tries the reply does not satisfy the schema: {problems}. Simplify it, or try another model."
            );
        }
        Ok(Err(format!("That reply does not do: {problems}. {}", self.instruction())))
    }
}
