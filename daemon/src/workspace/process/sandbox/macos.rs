//! Each command runs under `sandbox-exec`, with a profile that is made for it.

use std::borrow::Cow;
use std::path::Path;

use anyhow::Result;
use lens_protocol::create_private_dir;

use super::super::Spec;
use super::Confinement;
use super::layout::Layout;

/// Commands share this machine's loopback network, so there is nothing to hold.
#[derive(Debug, Default)]
pub struct Enclosure {}

/// A keeper is not itself confined here.
pub enum Cell {}

impl Cell {
    pub fn is_intact(&self) -> bool {
        match *self {}
    }

    pub fn tidy(&self) {}

    pub fn adapt(&self, _: &mut Spec) {}
}

pub fn enter(_order: &str) -> Result<Cell> {
    anyhow::bail!("A keeper takes no orders on this system.")
}

/// In a profile, the last rule that matches decides.
const BASE: &str = r#"(version 1) (allow default)
(deny file-write* network* signal appleevent-send lsopen job-creation mach-lookup)
(allow signal (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.bsd.dirhelper"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
(allow file-write* (regex #"^/dev/(null|zero|ptmx|fd/[0-9]+)$"))
"#;

/// What to tell a new keeper, and the command to give it.
pub async fn keeper_for<'a>(spec: &'a Spec, confinement: &Confinement) -> Result<(Option<String>, Cow<'a, Spec>)> {
    let (layout, temp) = (Layout::of(&confinement.reach, &spec.env)?, confinement.reach.scratch.join("tmp"));
    create_private_dir(&temp)?;
    let (mut profile, mut args) = (BASE.to_owned(), Vec::new());
    // Paths are parameters, so that none can be read as a rule.
    let mut rule = |verdict: &str, filter: &str, path: &Path| {
        profile += &format!("({verdict} ({filter} (param \"P{}\")))\n", args.len());
        args.push(format!("-DP{}={}", args.len(), path.display()));
    };
    layout.writable.iter().for_each(|path| rule("allow file-write*", "subpath", path));
    layout.hidden.iter().for_each(|path| rule("deny file-read-data file-write*", "subpath", path));
    layout.shown.iter().for_each(|path| rule("allow file-read-data network-outbound", "subpath", path));
    rule("allow file-read-data file-write* network*", "subpath", &temp);
    for path in layout.guarded.iter().map(|(path, _)| path).chain(&layout.forbidden) {
        rule("deny file-write*", "subpath", path);
        path.ancestors().skip(1).for_each(|folder| rule("deny file-write-unlink", "literal", folder));
    }
    args.extend(["-p".to_owned(), profile, spec.program.display().to_string()]);
    args.extend_from_slice(&spec.args);
    let wrapped = Spec { program: "/usr/bin/sandbox-exec".into(), args, confinement: None, ..spec.clone() };
    Ok((None, Cow::Owned(wrapped.with_env(&[("TMPDIR", &temp.to_string_lossy())]))))
}
