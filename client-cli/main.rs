//! The one executable: a client, the daemon, or a keeper of the daemon's commands.

use std::process::ExitCode;

fn main() -> ExitCode {
    match std::env::args_os().nth(1) {
        Some(first) if first == lens_daemon::KEEPER_ARGUMENT => lens_daemon::keep(),
        Some(first) if first == lens_cli::RUN_KEEPER_ARGUMENT => lens_daemon::keep_run(),
        _ => lens_cli::main(lens_daemon::serve),
    }
}
