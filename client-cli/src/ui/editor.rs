use anyhow::{Context, Result, ensure};

use super::Terminal;

impl Terminal {
    /// The text as the user leaves it in `$VISUAL` or `$EDITOR`. The suffix, such as `.md`, tells that its language.
    pub async fn edit(&self, text: &str, suffix: &str) -> Result<String> {
        let file = tempfile::Builder::new().prefix("lens-").suffix(suffix).tempfile()?;
        std::fs::write(&file, text)?;
        self.open_in_editor(file.path(), None).await?;
        let saved = std::fs::read_to_string(&file).context("Cannot read what the editor saved")?;
        Ok(saved.trim_start_matches('\u{feff}').replace("\r\n", "\n").trim_end().to_owned())
    }

    pub async fn open_in_editor(&self, path: &std::path::Path, line: Option<u32>) -> Result<()> {
        let named = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok());
        let editor = named.into_iter().find(|editor| !editor.trim().is_empty()).unwrap_or_else(|| "vi".to_owned());
        // As git does it: the variable may hold arguments, and the path is never read as code.
        let mut command = tokio::process::Command::new("sh");
        command.args(["-c", &format!("{editor} \"$@\""), "sh"]).args(line.map(|line| format!("+{line}")));
        command.arg(std::path::absolute(path)?);
        let status = self.suspended(async { command.status().await }).await??;
        ensure!(
            status.success(),
            "The editor `{editor}` failed ({status}). Set $VISUAL or $EDITOR to the one you use."
        );
        Ok(())
    }
}
