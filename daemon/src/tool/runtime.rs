//! Tools from `--runtime-tools`: each is a POST of its arguments to an endpoint.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use lens_protocol::{Code, ToolKind, ToolSpec, Upload};
use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::capture::Capture;
use super::{Context, Output, Permit, Prepared, Tool};
use crate::config::parse_json;
use crate::policy::Effect;
use crate::workspace::http::{self, Download, Route};

const TIME_LIMIT: Duration = Duration::from_secs(120);

#[derive(Deserialize)]
#[serde(expecting = "an object with `name`, `description` and `endpoint`")]
struct Entry {
    name: String,
    description: String,
    parameters: Option<Map<String, Value>>,
    endpoint: String,
}

#[derive(Deserialize, Serialize)]
#[serde(expecting = "an object such as {\"type\": \"string\"}")]
struct Parameter {
    r#type: Type,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Type {
    String,
    Number,
    Boolean,
}

struct RuntimeTool {
    spec: ToolSpec,
    types: Vec<(String, Type)>,
    endpoint: Url,
    approved: bool,
}

pub fn load(file: &Upload, approved: bool) -> Result<Vec<Arc<dyn Tool>>> {
    read(file, approved).map_err(|error| Code::Invalid.error(format!("{error:#}")).into())
}

fn read(file: &Upload, approved: bool) -> Result<Vec<Arc<dyn Tool>>> {
    let text = String::from_utf8(BASE64_STANDARD.decode(&file.base64)?);
    let text = text.map_err(|_| anyhow!("{} is not UTF-8. Save it as UTF-8.", file.name))?;
    let list: Value = parse_json(Path::new(&file.name), &text)?;
    let entries = list.as_array().with_context(|| format!("{} is not a list of tools. Put them in [ ].", file.name))?;
    let mut tools: Vec<Arc<dyn Tool>> = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let tool = RuntimeTool::new(entry, &tools, approved).map_err(|error| {
            let name = entry["name"].as_str().map(|name| format!(" ({name:?})")).unwrap_or_default();
            anyhow!("{} is not valid: entry {}{name}: {error:#}. Correct it and try again.", file.name, index + 1)
        })?;
        tools.push(Arc::new(tool));
    }
    Ok(tools)
}

pub(super) fn check_name(name: &str, earlier: &[Arc<dyn Tool>]) -> Result<()> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    ensure!(is_plain && (1..=64).contains(&name.len()), "name: it takes 1 to 64 letters, digits, `_` or `-`");
    ensure!(earlier.iter().all(|tool| tool.spec().name != name), "name: an earlier entry has it too");
    Ok(())
}

impl RuntimeTool {
    fn new(entry: &Value, earlier: &[Arc<dyn Tool>], approved: bool) -> Result<Self> {
        let Entry { name, description, parameters, endpoint } = serde_path_to_error::deserialize(entry)?;
        check_name(&name, earlier)?;
        let endpoint = http::parse_url(&endpoint).ok().context("endpoint: it is not an http:// or https:// URL")?;
        let (mut properties, mut types) = (Map::new(), Vec::new());
        for (key, value) in parameters.into_iter().flatten() {
            let parameter: Parameter =
                serde_path_to_error::deserialize(value).with_context(|| format!("parameters.{key}"))?;
            types.push((key.clone(), parameter.r#type));
            properties.insert(key, json!(parameter));
        }
        let mut parameters = json!({ "type": "object", "properties": properties });
        if !properties.is_empty() {
            parameters["required"] = properties.keys().cloned().collect();
        }
        Ok(Self { spec: ToolSpec { name, description, parameters }, types, endpoint, approved })
    }
}

impl Tool for RuntimeTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    /// Not `Network`: an endpoint may change things, so calls keep their order, and it may repeat its
    /// arguments, so its URLs do not count as given.
    fn kind(&self) -> ToolKind {
        ToolKind::Other
    }

    fn prepare(&self, args: &Value, _: &Context) -> Result<Prepared> {
        for (name, wanted) in &self.types {
            let fits = matches!(
                (wanted, &args[name]),
                (Type::String, Value::String(_)) | (Type::Number, Value::Number(_)) | (Type::Boolean, Value::Bool(_))
            );
            ensure!(fits, "The arguments are wrong: `{name}` is required, with the type {}.", json!(wanted));
        }
        let (endpoint, args) = (self.endpoint.clone(), args.clone());
        let effect = Effect::External { approved: self.approved };
        Ok(Prepared::new(args.to_string(), effect, |permit| post(permit, endpoint, args)))
    }
}

async fn post(permit: Permit, endpoint: Url, args: Value) -> Result<Output> {
    let request = Route::to(&endpoint, &permit.context.world).client()?.post(endpoint.clone()).json(&args);
    let download = async { Download::read(http::send(request, TIME_LIMIT).await?).await };
    // The rest of the URL may hold a key.
    let origin = endpoint.origin().ascii_serialization();
    let download = download.await.with_context(|| format!("The call to {origin} failed"))?;
    let (failed, status) = (!download.status.is_success(), download.status);
    let text = match download.text() {
        body if failed => format!("Error: HTTP {status}.\n{body}"),
        body if body.is_empty() => format!("[HTTP {status}, with no body.]"),
        body => body.into_owned(),
    };
    Ok(Output {
        text: Capture::bound(&permit.context, &permit.view.call, text.as_bytes()),
        failed,
        ..Output::default()
    })
}
