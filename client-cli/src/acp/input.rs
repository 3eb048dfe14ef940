//! From an editor's prompt to text and files, and from its MCP servers to Lens's.

use agent_client_protocol::v1::schema::{ContentBlock, EmbeddedResourceResource, McpServer};
use anyhow::{Result, bail};
use lens_protocol::{Code, Upload};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::prompt::options::upload_bytes;

/// A mention stands in the text as its path. The model can read what was only linked.
pub fn read(blocks: Vec<ContentBlock>) -> Result<(String, Vec<Upload>)> {
    let unfit = || Code::Invalid.error("Lens takes text, images and files, but no audio. Leave it out.");
    let (mut text, mut files) = (String::new(), Vec::new());
    for block in blocks {
        let piece = match block {
            ContentBlock::Text(words) => words.text,
            ContentBlock::ResourceLink(link) => name_of(&link.uri),
            ContentBlock::Image(image) => {
                let name = image.uri.as_deref().map_or_else(|| format!("image {}", files.len() + 1), name_of);
                files.push(Upload { name, base64: image.data });
                continue;
            }
            ContentBlock::Resource(embedded) => {
                let file = match embedded.resource {
                    EmbeddedResourceResource::TextResourceContents(file) => {
                        upload_bytes(&name_of(&file.uri), file.text.as_bytes())
                    }
                    EmbeddedResourceResource::BlobResourceContents(file) => {
                        Upload { name: name_of(&file.uri), base64: file.blob }
                    }
                    _ => bail!(unfit()),
                };
                let name = file.name.clone();
                files.push(file);
                name
            }
            _ => bail!(unfit()),
        };
        if !text.is_empty() && !text.ends_with(char::is_whitespace) && !piece.starts_with(char::is_whitespace) {
            text.push(' ');
        }
        text += &piece;
    }
    Ok((text, files))
}

fn name_of(uri: &str) -> String {
    uri.strip_prefix("file://").map_or(uri.into(), |path| percent_decode_str(path).decode_utf8_lossy()).into_owned()
}

/// Its name, and its entry of `mcpServers`. That differs only in having objects for ACP's lists of names and values.
pub fn mcp_server(server: &McpServer) -> (String, Value) {
    let name_in = |named: &Value| named["name"].as_str().unwrap_or_default().to_owned();
    let mut entry = json!(server);
    for field in ["env", "headers"] {
        let pairs = entry[field].as_array().into_iter().flatten();
        entry[field] = pairs.map(|pair| (name_in(pair), pair["value"].clone())).collect();
    }
    (name_in(&entry), entry)
}
