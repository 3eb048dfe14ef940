//! Having the terminal, and giving it back as it was.

use std::cell::{Cell, RefCell};
use std::io::IsTerminal;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};

use anyhow::{Context as _, Result, ensure};
use crossterm::event::{Event, EventStream};
use futures_util::StreamExt;
use rustix::event::{PollFd, PollFlags, poll};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::{mpsc, oneshot};

use super::Line;
use super::inline::Inline;
use crate::output;

/// Bracketed paste, changes of focus, and keys without ambiguity (Shift+Enter) where the terminal can report them.
const MODES_ON: &str = "\x1b[?2004h\x1b[?1004h\x1b[>1u";
const MODES_OFF: &str = "\x1b[<u\x1b[?1004l\x1b[?2004l\x1b[m\x1b[?25h";

// The panic hook has to know these.
static IS_RAW: AtomicBool = AtomicBool::new(false);
static IS_FULL_SCREEN: AtomicBool = AtomicBool::new(false);

/// The error of whatever was waiting for a key when a signal came or the terminal went away.
#[derive(Debug)]
pub struct Interrupted;

impl std::fmt::Display for Interrupted {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Cancelled.")
    }
}

impl std::error::Error for Interrupted {}

/// The terminal in raw mode, until this is dropped. Open one, and lend it to every view.
///
/// Ctrl+C is a key now, and a signal is noticed only by [`Self::next`]: do slow work in [`Self::busy`].
pub struct Terminal {
    keys: RefCell<Option<Keys>>,
    endings: RefCell<[Signal; 2]>,
    inline: RefCell<Inline>,
    /// How many [`FullScreen`]s there are.
    depth: Cell<usize>,
    /// False too where the terminal does not say.
    has_focus: Cell<bool>,
}

/// Keeps the alternate screen, so that one view can follow another without a flash.
pub struct FullScreen<'a>(&'a Terminal);

impl Terminal {
    pub fn is_available() -> bool {
        std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
    }

    pub fn open() -> Result<Self> {
        ensure!(Self::is_available(), "This needs a terminal.");
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                restore();
                report(panic);
            }));
            std::thread::spawn(signal_hang_up);
        });
        let endings = RefCell::new([signal(SignalKind::terminate())?, signal(SignalKind::hangup())?]);
        let terminal = Self {
            keys: RefCell::default(),
            endings,
            inline: RefCell::default(),
            depth: Cell::new(0),
            has_focus: Cell::new(false),
        };
        terminal.take()?;
        Ok(terminal)
    }

    fn take(&self) -> Result<()> {
        let keys = Keys::start()?;
        crossterm::terminal::enable_raw_mode().context("Cannot set up the terminal")?;
        IS_RAW.store(true, Ordering::Relaxed);
        self.keys.replace(Some(keys));
        output::print(MODES_ON)?;
        set_full_screen(self.depth.get() > 0);
        Ok(())
    }

    fn release(&self) {
        self.keys.take();
        if !self.is_full_screen() {
            self.print(&[]).ok();
        }
        restore();
    }

    /// Columns and rows.
    pub fn size(&self) -> (usize, usize) {
        let size = rustix::termios::tcgetwinsize(std::io::stdout()).ok();
        let size = size.filter(|size| size.ws_col > 0 && size.ws_row > 0);
        size.map_or((80, 24), |size| (size.ws_col.into(), size.ws_row.into()))
    }

    /// The next key, paste or resize. Dropping the future loses nothing.
    pub async fn next(&self) -> Result<Event> {
        std::future::poll_fn(|context| self.poll_next(context)).await
    }

    /// Returns once a signal has come, and takes no key.
    pub async fn interrupted(&self) -> anyhow::Error {
        std::future::poll_fn(|context| if self.is_signalled(context) { Poll::Ready(()) } else { Poll::Pending }).await;
        Interrupted.into()
    }

    fn is_signalled(&self, context: &mut Context) -> bool {
        let (mut keys, mut endings) = (self.keys.borrow_mut(), self.endings.borrow_mut());
        let Some(keys) = keys.as_mut() else { return false };
        endings.iter_mut().chain(&mut keys.signals).any(|signal| signal.poll_recv(context).is_ready())
    }

    pub fn poll_next(&self, context: &mut Context) -> Poll<Result<Event>> {
        if self.is_signalled(context) {
            return Poll::Ready(Err(Interrupted.into()));
        }
        let mut keys = self.keys.borrow_mut();
        let Some(keys) = keys.as_mut() else { return Poll::Pending };
        loop {
            match std::task::ready!(keys.events.poll_recv(context)) {
                Some(event @ (Event::FocusGained | Event::FocusLost)) => {
                    self.has_focus.set(event == Event::FocusGained)
                }
                event => return Poll::Ready(event.ok_or_else(|| Interrupted.into())),
            }
        }
    }

    /// Rings the bell and asks for a desktop notification, unless the user is known to be looking.
    pub fn notify(&self, text: &'static str) {
        if !self.has_focus.get() {
            output::print(&format!("\x1b]9;{text}\x1b\\\x07")).ok();
        }
    }

    /// Gives the terminal, as it was found, to a child or to plain printing while `work` runs.
    pub async fn suspended<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.release();
        let result = work.await;
        self.take().map(|()| result)
    }

    /// What Ctrl+Z does outside raw mode.
    pub fn stop_until_continued(&self) -> Result<()> {
        self.release();
        rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?;
        self.take()
    }

    /// Adds lines to the scrollback, and removes the live rows.
    pub fn print(&self, lines: &[Line]) -> Result<()> {
        self.draw(lines, Vec::new(), None)
    }

    /// Adds `finished` to the scrollback, and shows `live` below it until the next call. The cursor is a row of `live`
    /// and a column.
    pub fn draw(&self, finished: &[Line], live: Vec<Line>, cursor: Option<(usize, usize)>) -> Result<()> {
        output::print(&self.inline.borrow_mut().update(finished, live, cursor, self.size()))
    }

    /// What Ctrl+L does in a shell. What was on the screen moves into the scrollback.
    pub fn clear(&self) -> Result<()> {
        self.print(&[])?;
        output::print(&format!("{}\x1b[H", "\n".repeat(self.size().1 - 1)))
    }

    pub fn is_full_screen(&self) -> bool {
        self.depth.get() > 0
    }

    pub fn full_screen(&self) -> FullScreen<'_> {
        if self.depth.replace(self.depth.get() + 1) == 0 {
            self.print(&[]).ok();
            set_full_screen(true);
        }
        FullScreen(self)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.release();
    }
}

impl Drop for FullScreen<'_> {
    fn drop(&mut self) {
        if self.0.depth.replace(self.0.depth.get() - 1) == 1 {
            self.0.inline.take();
            set_full_screen(false);
        }
    }
}

/// The kernel signals only the shell when a terminal closes, and not every shell passes that on.
fn signal_hang_up() {
    let mut stdin = [PollFd::from_borrowed_fd(rustix::stdio::stdin(), PollFlags::empty())];
    if rustix::io::retry_on_intr(|| poll(&mut stdin, None)).is_ok() && stdin[0].revents().contains(PollFlags::HUP) {
        rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::HUP).ok();
    }
}

fn set_full_screen(is_on: bool) {
    if IS_FULL_SCREEN.swap(is_on, Ordering::Relaxed) != is_on {
        output::print(if is_on { "\x1b[?1049h" } else { "\x1b[?1049l" }).ok();
    }
}

fn restore() {
    if IS_RAW.swap(false, Ordering::Relaxed) {
        set_full_screen(false);
        output::print(MODES_OFF).ok();
        crossterm::terminal::disable_raw_mode().ok();
    }
}

/// Reads on a thread of its own: crossterm blocks in the middle of a paste, and never returns from a closed terminal.
struct Keys {
    events: mpsc::UnboundedReceiver<Event>,
    /// Those that a keyboard sends. While the terminal is suspended they are meant for the child.
    signals: [Signal; 2],
    _stop: oneshot::Sender<()>,
}

impl Keys {
    fn start() -> Result<Self> {
        let signals = [signal(SignalKind::interrupt())?, signal(SignalKind::quit())?];
        let ((sender, events), (_stop, stopped)) = (mpsc::unbounded_channel(), oneshot::channel());
        let runtime = tokio::runtime::Handle::current();
        std::thread::spawn(move || {
            let mut stream = EventStream::new().take_until(stopped);
            while let Some(Ok(event)) = runtime.block_on(stream.next()) {
                sender.send(event).ok();
            }
        });
        Ok(Self { events, signals, _stop })
    }
}
