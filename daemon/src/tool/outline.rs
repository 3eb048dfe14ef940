use std::path::Path;

use anyhow::{Context as _, Result, bail};
use lens_protocol::ToolKind;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ls::{ensure_searchable, fit};
use super::{Builtin, Context, Prepared};
use crate::policy::Effect;
use crate::workspace::map::{self, Language, Map};

const OVERVIEW_TOKENS: usize = 3000;
const LANGUAGES: &str = "Rust, TypeScript, JavaScript, Python, Go, Java and C";

/// List a file's definitions with their lines, a folder's most used ones, or where `symbol` is defined.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Outline {
    path: Option<String>,
    symbol: Option<String>,
}

impl Builtin for Outline {
    const NAME: &'static str = "outline";
    const KIND: ToolKind = ToolKind::Read;

    fn prepare(self, context: &Context) -> Result<Prepared> {
        let target = context.target(self.path.as_deref().unwrap_or("."))?;
        let (shown, symbol) = (context.show(&target), self.symbol.filter(|symbol| !symbol.is_empty()));
        let description = symbol.iter().fold(shown.clone(), |shown, symbol| format!("{symbol} in {shown}"));
        Ok(Prepared::blocking(description, Effect::Read(target.clone()), move |context| {
            context.learn_if_secret(&target);
            let map = Map { start: &target.resolved, home: &context.home, cancel: &context.cancel };
            let text = ensure_searchable(map.start).and_then(|()| match &symbol {
                Some(symbol) => sites(&map, symbol, context),
                None if map.start.is_dir() => Ok(folder(&map, context)),
                None => file(&map, context),
            });
            Ok(text.with_context(|| format!("Cannot outline {shown}"))?.into())
        }))
    }
}

fn file(map: &Map, context: &Context) -> Result<String> {
    let Some(language) = Language::of(map.start).filter(|language| language.is_parsed()) else {
        bail!("only {LANGUAGES} have outlines. Use `read`");
    };
    let file = map.file(map.start, language)?;
    if let Some(why) = file.outline.unparsed {
        bail!("{why}. Use `grep` or `read`");
    }
    let rows: String = (0..file.outline.definitions.len()).map(|index| file.outline.row(index)).collect();
    Ok(match rows.len() {
        0 => "[It defines nothing.]".to_owned(),
        length if length <= context.output_limit => rows,
        _ => overview(&[file], map, context.output_limit / 4, context),
    })
}

fn folder(map: &Map, context: &Context) -> String {
    let files = map.sources();
    let mut text = overview(&files, map, OVERVIEW_TOKENS.min(context.output_limit / 4), context);
    if text.is_empty() {
        text = format!("[No definitions. Only {LANGUAGES} have outlines.]\n");
    }
    let unparsed = files.iter().filter(|file| file.outline.unparsed.is_some()).count();
    if unparsed > 0 {
        text += &format!("[Files that are too large, minified or binary are left out: {unparsed}.]\n");
    }
    text
}

fn overview(files: &[map::Mapped], map: &Map, tokens: usize, context: &Context) -> String {
    map::overview(files, map.start, tokens, |path: &Path| context.workspace.show(path))
}

fn sites(map: &Map, symbol: &str, context: &Context) -> Result<String> {
    let sites = map.sites(symbol)?;
    let rows = sites.found.iter().map(|site| {
        let (definition, path) = (site.definition(), context.workspace.show(&site.file.path));
        let owner = site.owner().map(|owner| format!(" (in {})", owner.name)).unwrap_or_default();
        format!("{path}:{} {}{owner}", definition.span(), definition.signature)
    });
    let rest = match sites.unsearched {
        0 => String::new(),
        files => format!("[{files} more files may define it. Narrow this with `path`, or as `Type.name`.]\n"),
    };
    Ok(if sites.found.is_empty() {
        "[No definition found. Fields, variants, locals and what macros make are not mapped: use `grep`.]".to_owned()
    } else {
        fit(&rows.collect::<Vec<_>>(), context.output_limit - rest.len(), "`path`") + &rest
    })
}
