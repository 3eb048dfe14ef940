use std::io::{self, BufRead, BufReader, Read as _};

use anyhow::{Context as _, Result, bail, ensure};
use lens_protocol::{FileState, ToolKind};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Builtin, Context, Output, Prepared, image};
use crate::config::without_bom;
use crate::policy::{Effect, Target};
use crate::workspace::files::{self, MAX_FILE_BYTES};

const DEFAULT_LINES: usize = 2000;
/// A line that is cut is first read this much further, so that a secret across the cut is still masked.
const MASK_MARGIN: usize = 8 << 10;

/// Read a text file or an image.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Read {
    path: String,
    /// First line, from 1
    offset: Option<usize>,
    /// Most lines
    limit: Option<usize>,
}

impl Builtin for Read {
    const NAME: &'static str = "read";
    const KIND: ToolKind = ToolKind::Read;

    fn prepare(self, context: &Context) -> Result<Prepared> {
        let target = context.target(&self.path)?;
        Ok(Prepared::blocking(context.show(&target), Effect::Read(target.clone()), move |context| {
            self.read(&target, context).with_context(|| format!("Cannot read {}", self.path))
        }))
    }
}

impl Read {
    fn read(&self, target: &Target, context: &Context) -> Result<Output> {
        context.learn_if_secret(target);
        let (file, metadata) = files::open(&target.resolved)?;
        // Too large to be changed, so there is no need to know its digest.
        if metadata.len() > MAX_FILE_BYTES {
            return Ok(self.lines(BufReader::with_capacity(64 << 10, file), context)?.into());
        }
        let mut content = Vec::with_capacity(metadata.len() as usize + 1);
        file.take(MAX_FILE_BYTES).read_to_end(&mut content)?;
        let file = Some(FileState::of(target.resolved.clone(), &content));
        Ok(match image::decode(&content)? {
            Some(image) => Output {
                text: format!("The image {} follows.", self.path),
                images: vec![image],
                file,
                ..Output::default()
            },
            None => Output { text: self.lines(&content[..], context)?, file, ..Output::default() },
        })
    }

    fn lines(&self, mut reader: impl BufRead, context: &Context) -> Result<String> {
        let start = reader.fill_buf()?;
        ensure!(!start[..start.len().min(8192)].contains(&0), "it is binary, or text that is not UTF-8");
        let (first, wanted) = (self.offset.unwrap_or(1).max(1), self.limit.unwrap_or(DEFAULT_LINES).max(1));
        for skipped in 0..first - 1 {
            if reader.skip_until(b'\n')? == 0 || context.cancel.is_cancelled() {
                bail!("it has only {skipped} lines");
            }
        }
        let (masks, budget) = (context.masks(), context.output_limit);
        let (mut text, mut shown, mut bytes) = (String::new(), 0, Vec::new());
        let more = loop {
            if reader.fill_buf()?.is_empty() || shown == wanted {
                break !reader.fill_buf()?.is_empty();
            }
            read_line(&mut reader, &mut bytes, budget + MASK_MARGIN)?;
            let line = String::from_utf8_lossy(&bytes);
            let line = masks.mask(if first + shown == 1 { without_bom(&line) } else { &line });
            if shown > 0 && text.len() + line.len() > budget {
                break true;
            }
            shown += 1;
            // The model sees plain newlines. An edit puts the file's own back.
            match line.strip_suffix("\r\n") {
                _ if line.len() > budget => {
                    let start = &line[..line.floor_char_boundary(budget)];
                    text = format!("{start}\n[Line {first} is cut. A command such as `cut -b` shows the rest.]\n");
                }
                Some(line) => text.extend([line, "\n"]),
                None => text.push_str(&line),
            }
        };
        let next = first + shown;
        Ok(match (shown, more) {
            (0, _) if first > 1 => bail!("it has only {} lines", first - 1),
            (0, _) => "[The file is empty.]".to_owned(),
            (_, true) => format!("{text}[Lines {first}-{}. Use offset {next} for more.]", next - 1),
            (_, false) => text,
        })
    }
}

/// Reads past one line, and keeps up to `most` bytes of it.
fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>, most: usize) -> io::Result<()> {
    line.clear();
    reader.take(most as u64).read_until(b'\n', line)?;
    if !line.ends_with(b"\n") {
        reader.skip_until(b'\n')?;
    }
    Ok(())
}
