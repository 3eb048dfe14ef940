//! From what a client sent to the prompt that is logged.

use anyhow::{Context as _, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use lens_protocol::{Action, Attachment, Code, Content, Prompt, PromptOptions, Upload};

use crate::config::without_bom;
use crate::tool;

const MAX_PROMPT_BYTES: usize = 8 << 20;

pub(super) fn prompt(text: String, options: &PromptOptions) -> Result<Prompt> {
    let needs_text = matches!(options.action, Action::Message | Action::Shell) && options.files.is_empty();
    if needs_text && text.trim().is_empty() {
        bail!(Code::Invalid.error("The prompt is empty. Say what Lens should do."));
    }
    if text.len() > MAX_PROMPT_BYTES {
        bail!(Code::Invalid.error("The prompt is over 8 MB. Put the text in a file, and name that instead."));
    }
    let id = options.key.clone().unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
    if id.is_empty() || id.len() > 200 {
        bail!(Code::Invalid.error("A prompt's key has 1 to 200 bytes."));
    }
    let text = if options.action == Action::Resume && text.trim().is_empty() { "Carry on.".to_owned() } else { text };
    let attach = |file: &Upload| attachment(file).with_context(|| format!("Cannot attach {}", file.name));
    let files = options.files.iter().map(attach).collect::<Result<_>>()?;
    Ok(Prompt { prompt: id, text, expansion: None, parent: None, action: options.action, mode: options.mode, files })
}

fn attachment(file: &Upload) -> Result<Attachment> {
    let bytes = BASE64_STANDARD.decode(&file.base64)?;
    let content = match tool::image::decode(&bytes)? {
        Some(image) => Content::Image(image),
        None if bytes.contains(&0) => {
            bail!(Code::Invalid.error("it is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image."));
        }
        None if bytes.len() > MAX_PROMPT_BYTES => {
            bail!(Code::Invalid.error("it is over 8 MB. Name it in the prompt instead."));
        }
        None => Content::Text(without_bom(&String::from_utf8_lossy(&bytes)).replace("\r\n", "\n")),
    };
    Ok(Attachment { name: file.name.clone(), content })
}
