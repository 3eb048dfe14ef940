use lens_protocol::ToolSpec;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

/// A tool's description and parameters, in the few keywords that every provider understands.
pub fn spec<T: JsonSchema>(name: &str) -> ToolSpec {
    let generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    let schema = generator.into_root_schema_for::<T>().to_value();
    let fields = schema["properties"].as_object().into_iter().flatten();
    let properties: Map<String, Value> = fields.map(|(name, field)| (name.clone(), plain(field))).collect();
    let mut parameters = json!({ "type": "object", "properties": properties });
    if let Some(required) = schema.get("required") {
        parameters["required"] = required.clone();
    }
    ToolSpec { name: name.to_owned(), description: one_line(&schema["description"]), parameters }
}

fn plain(field: &Value) -> Value {
    // An optional field is `[TYPE, "null"]`, but leaving it out of `required` says enough.
    let mut plain = json!({ "type": field["type"].get(0).unwrap_or(&field["type"]) });
    if let Some(values) = field["enum"].as_array() {
        plain["enum"] = values.iter().filter(|value| !value.is_null()).cloned().collect();
    }
    if field["items"].is_object() {
        plain["items"] = self::plain(&field["items"]);
    }
    if field["description"].is_string() {
        plain["description"] = one_line(&field["description"]).into();
    }
    plain
}

fn one_line(doc: &Value) -> String {
    doc.as_str().unwrap_or_default().replace('\n', " ")
}
