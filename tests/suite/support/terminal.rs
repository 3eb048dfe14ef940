//! The real binary on a real pty, and what a terminal would show of it.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Arc, Condvar, Mutex};

use rustix::fs::{Mode, OFlags};
use rustix::process::Signal;
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes, Winsize};

use super::{PATIENCE, Rig, signal, wait_until};

pub mod key {
    pub const ENTER: &str = "\r";
    /// As terminals with the kitty protocol send it. A bare escape byte would join the next key to make Alt.
    pub const ESC: &str = "\x1b[27u";
    pub const TAB: &str = "\t";
    pub const UP: &str = "\x1b[A";
    pub const DOWN: &str = "\x1b[B";
    pub const CTRL_C: &str = "\x03";
    pub const CTRL_D: &str = "\x04";
}

struct Seen {
    parser: vt100::Parser,
    raw: Vec<u8>,
    is_closed: bool,
}

/// Dropping it kills the program.
pub struct Terminal {
    child: Child,
    master: File,
    seen: Arc<(Mutex<Seen>, Condvar)>,
}

impl Rig {
    /// `lens ARGS` in a terminal of 80 columns and 24 rows.
    pub fn terminal(&self, args: &[&str]) -> Terminal {
        Terminal::start(self.command(args), 80, 24)
    }
}

impl Terminal {
    /// Makes a new pty the command's stdin, stdout and stderr, and returns its other end.
    pub fn connect(command: &mut Command, columns: u16, rows: u16) -> File {
        let master = File::from(pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
        rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = rustix::fs::open(pty::ptsname(&master, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();
        set_size(&master, columns, rows);
        command.stdin(slave.try_clone().unwrap()).stdout(slave.try_clone().unwrap()).stderr(slave);
        master
    }

    #[expect(unsafe_code, reason = "a controlling terminal can only be taken between fork and exec")]
    pub fn start(mut command: Command, columns: u16, rows: u16) -> Self {
        let master = Self::connect(&mut command, columns, rows);
        let take_terminal = || {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
        };
        // SAFETY: it makes two system calls, and neither allocates nor locks.
        let child = unsafe { command.pre_exec(take_terminal) }.env("TERM", "xterm-256color").spawn().unwrap();

        let seen = Seen { parser: vt100::Parser::new(rows, columns, 100_000), raw: Vec::new(), is_closed: false };
        let seen = Arc::new((Mutex::new(seen), Condvar::new()));
        let (mut reader, shared) = (master.try_clone().unwrap(), seen.clone());
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                let mut seen = shared.0.lock().unwrap();
                seen.parser.process(&buffer[..count]);
                seen.raw.extend(&buffer[..count]);
                shared.1.notify_all();
            }
            shared.0.lock().unwrap().is_closed = true;
            shared.1.notify_all();
        });
        Self { child, master, seen }
    }

    pub fn send(&self, keys: impl AsRef<[u8]>) -> &Self {
        (&self.master).write_all(keys.as_ref()).unwrap();
        self
    }

    /// Types a line and presses Enter.
    pub fn enter(&self, line: &str) -> &Self {
        self.send(format!("{line}{}", key::ENTER))
    }

    pub fn paste(&self, text: &str) -> &Self {
        self.send(format!("\x1b[200~{text}\x1b[201~"))
    }

    pub fn resize(&self, columns: u16, rows: u16) {
        let mut seen = self.seen.0.lock().unwrap();
        seen.parser.screen_mut().set_size(rows, columns);
        set_size(&self.master, columns, rows);
    }

    /// Waits until this is on the screen.
    #[track_caller]
    pub fn sees(&self, part: &str) -> &Self {
        self.until(&format!("{part:?} is on the screen"), |screen| screen.contents().contains(part))
    }

    /// Waits until this is not on the screen.
    #[track_caller]
    pub fn loses(&self, part: &str) -> &Self {
        self.until(&format!("{part:?} has left the screen"), |screen| !screen.contents().contains(part))
    }

    /// Waits until this is on the screen or in the scrollback.
    #[track_caller]
    pub fn printed(&self, part: &str) -> &Self {
        self.until(&format!("{part:?} is printed"), |screen| history(screen).contains(part))
    }

    /// Like a terminal with synchronized output, it never looks at half of a frame.
    #[track_caller]
    pub fn until(&self, what: &str, mut holds: impl FnMut(&mut vt100::Screen) -> bool) -> &Self {
        let mut is_met = false;
        let is_awaited = |seen: &mut Seen| {
            let last_mark = seen.raw.windows(8).rev().find_map(|bytes| bytes.strip_prefix(b"\x1b[?2026"));
            is_met = last_mark != Some(b"h") && holds(seen.parser.screen_mut());
            !is_met && !seen.is_closed
        };
        drop(self.seen.1.wait_timeout_while(self.seen.0.lock().unwrap(), PATIENCE, is_awaited).unwrap());
        assert!(is_met, "gave up waiting until {what}:\n{}", self.history());
        self
    }

    /// For colours, the cursor and modes.
    pub fn look<T>(&self, at: impl FnOnce(&vt100::Screen) -> T) -> T {
        at(self.seen.0.lock().unwrap().parser.screen())
    }

    pub fn screen(&self) -> String {
        self.look(vt100::Screen::contents)
    }

    /// The scrollback and then the screen, a row a line.
    pub fn history(&self) -> String {
        history(self.seen.0.lock().unwrap().parser.screen_mut())
    }

    /// All that the program wrote.
    pub fn raw(&self) -> String {
        String::from_utf8_lossy(&self.seen.0.lock().unwrap().raw).into_owned()
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, which: Signal) {
        signal(self.pid(), which);
    }

    /// Waits for the exit, and checks its code and that the terminal is as it was found.
    #[track_caller]
    pub fn exited(&mut self, code: i32) -> &Self {
        wait_until("the terminal is closed", || self.seen.0.lock().unwrap().is_closed);
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{}", self.history());
        let modes = termios::tcgetattr(&self.master).unwrap().local_modes;
        assert!(modes.contains(LocalModes::ICANON | LocalModes::ECHO), "the terminal was left raw");
        let left_on = self.look(|screen| [screen.alternate_screen(), screen.hide_cursor(), screen.bracketed_paste()]);
        assert_eq!(left_on, [false; 3], "alternate screen, hidden cursor, bracketed paste");
        self
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn set_size(master: &File, ws_col: u16, ws_row: u16) {
    termios::tcsetwinsize(master, Winsize { ws_row, ws_col, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
}

fn history(screen: &mut vt100::Screen) -> String {
    screen.set_scrollback(usize::MAX);
    let mut rows = Vec::new();
    for back in (1..=screen.scrollback()).rev() {
        screen.set_scrollback(back);
        rows.extend(screen.rows(0, u16::MAX).next());
    }
    screen.set_scrollback(0);
    rows.extend(screen.rows(0, u16::MAX));
    rows.iter().map(|row| row.trim_end()).collect::<Vec<_>>().join("\n").trim_end().to_owned()
}
