//! `daemon.log`. It holds no prompt, output or environment.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use lens_protocol::Home;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Past this, the log becomes `daemon.log.1` and starts again.
const MAX_BYTES: u64 = 1 << 20;

struct CappedFile {
    path: PathBuf,
    file: File,
}

impl CappedFile {
    fn open(path: PathBuf) -> io::Result<Self> {
        Ok(Self { file: OpenOptions::new().create(true).append(true).open(&path)?, path })
    }
}

impl Write for CappedFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.file.metadata()?.len() + line.len() as u64 > MAX_BYTES {
            std::fs::rename(&self.path, self.path.with_extension("log.1")).ok();
            *self = Self::open(self.path.clone())?;
        }
        self.file.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn start(home: &Home) {
    let Ok(file) = CappedFile::open(home.log()) else { return };
    // Lens's own lines only: libraries log whole requests, and those carry keys.
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
    let lines =
        tracing_subscriber::fmt::layer().with_writer(Mutex::new(file)).with_target(false).log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(own).init();
    // A panic's message may quote the text that caused it.
    std::panic::set_hook(Box::new(|panic| tracing::error!(at = ?panic.location(), "panic")));
}
