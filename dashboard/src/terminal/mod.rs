//! The terminal: taking it over, sending it only what changed, and giving it back on every exit.

mod input;
mod modes;

use std::io::{self, IsTerminal, Write};

use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;
use ratatui::crossterm::queue;
use ratatui::crossterm::terminal::{
    BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate,
};
use ratatui::layout::Rect;
use rustix::process::{self, Signal};
use rustix::termios;

pub use input::{Input, die_of, listen};

/// Larger sizes than this come from a broken report, and would take gigabytes to draw.
const MAX_SIDE: u16 = 1000;

pub fn require() -> anyhow::Result<()> {
    anyhow::ensure!(
        io::stdout().is_terminal(),
        "--watch needs a terminal; for a pipe, use --json or --stream"
    );
    Ok(())
}

pub struct Screen {
    shown: Buffer,
    next: Buffer,
    /// A frame goes out in one write, which keeps it from tearing.
    bytes: Vec<u8>,
    hold: Hold,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Hold {
    Ours,
    /// Given back, until SIGCONT.
    Suspended,
    /// To be taken as soon as we are in the foreground. Taking it earlier would stop us again,
    /// even on the way out of a `kill %1`.
    Wanted,
}

impl Screen {
    pub fn open() -> io::Result<Self> {
        modes::leave_on_panic();
        let screen = Self {
            shown: Buffer::default(),
            next: Buffer::default(),
            bytes: Vec::new(),
            hold: Hold::Ours,
        };
        modes::enter()?;
        Ok(screen)
    }

    /// Fails once the terminal is gone, whether or not a SIGHUP said so.
    pub fn size(&self) -> io::Result<Rect> {
        let size = termios::tcgetwinsize(io::stdout())?;
        Ok(match (size.ws_col, size.ws_row) {
            // Serial lines and some containers never set a size.
            (0, 0) => Rect::new(0, 0, 80, 24),
            (columns, rows) => Rect::new(0, 0, columns.min(MAX_SIDE), rows.min(MAX_SIDE)),
        })
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        let area = self.size()?;
        if self.hold == Hold::Wanted && is_foreground() != Some(false) {
            modes::enter()?;
            self.invalidate();
            self.hold = Hold::Ours;
        }
        if self.hold != Hold::Ours {
            return Ok(());
        }
        self.bytes.clear();
        queue!(self.bytes, BeginSynchronizedUpdate)?;
        if area != self.shown.area {
            (self.shown, self.next) = (Buffer::empty(area), Buffer::empty(area));
            queue!(self.bytes, Clear(ClearType::All))?;
        }
        self.next.reset();
        paint(&mut self.next);
        CrosstermBackend::new(&mut self.bytes).draw(self.shown.diff_iter(&self.next))?;
        std::mem::swap(&mut self.shown, &mut self.next);
        queue!(self.bytes, EndSynchronizedUpdate)?;
        send(&self.bytes)
    }

    /// Makes the next frame a whole one.
    pub fn invalidate(&mut self) {
        self.shown = Buffer::default();
    }

    pub fn ring_bell(&self) -> io::Result<()> {
        send(b"\x07")
    }

    /// Gives the terminal back and stops until continued. `whole_job` also stops a wrapper such
    /// as `cargo run`, as Ctrl-Z does outside raw mode.
    pub fn suspend(&mut self, whole_job: bool) -> io::Result<()> {
        modes::leave();
        self.hold = Hold::Suspended;
        if whole_job && is_foreground() == Some(true) {
            Ok(process::kill_current_process_group(Signal::STOP)?)
        } else {
            Ok(process::kill_process(process::getpid(), Signal::STOP)?)
        }
    }

    /// Has the next frame take the terminal over again, as a shell may have changed its modes.
    pub fn resume(&mut self) {
        self.hold = Hold::Wanted;
    }

    pub fn is_ours(&self) -> bool {
        self.hold == Hold::Ours
    }
}

/// `None` if the terminal is not our controlling one.
fn is_foreground() -> Option<bool> {
    Some(termios::tcgetpgrp(io::stdout()).ok()? == process::getpgrp())
}

impl Drop for Screen {
    fn drop(&mut self) {
        modes::leave();
    }
}

fn send(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes)?;
    stdout.flush()
}
