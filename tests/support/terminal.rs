//! A pseudo-terminal with an emulator behind it, to see what a user would see.

use std::fs::File;
use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes, Winsize};

use super::eventually;

pub struct Terminal {
    child: Child,
    /// `None` once hung up.
    master: Option<File>,
    emulator: vt100::Parser,
    /// Everything that the program has written.
    pub bytes: Vec<u8>,
}

impl Terminal {
    /// Runs `command` at 160x48, with this as its controlling terminal.
    pub fn start(command: &mut Command) -> Self {
        let take_over = || {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
        };
        // SAFETY: both are plain system calls.
        Self::start_without_hangup_signal(unsafe { command.pre_exec(take_over) })
    }

    /// The terminal is not the program's controlling one, so its end sends no SIGHUP.
    pub fn start_without_hangup_signal(command: &mut Command) -> Self {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC).unwrap();
        rustix::fs::fcntl_setfl(&master, OFlags::NONBLOCK).unwrap();
        pty::grantpt(&master)
            .and_then(|()| pty::unlockpt(&master))
            .unwrap();
        let name = pty::ptsname(&master, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = || rustix::fs::open(&name, flags, Mode::empty()).unwrap();
        command.stdin(slave()).stdout(slave()).stderr(slave());
        termios::tcsetwinsize(&master, size(160, 48)).unwrap();
        Self {
            child: command.env("TERM", "xterm-256color").spawn().unwrap(),
            master: Some(master.into()),
            emulator: vt100::Parser::new(side(48), side(160), 0),
            bytes: Vec::new(),
        }
    }

    pub fn text(&mut self) -> String {
        let known = self.bytes.len();
        // It ends with an error when there is nothing more to read for now.
        let _ = self.master.as_ref().unwrap().read_to_end(&mut self.bytes);
        self.emulator.process(&self.bytes[known..]);
        self.emulator.screen().contents()
    }

    /// The screen, once it meets `condition`. The limit only keeps a broken build from hanging.
    #[track_caller]
    pub fn wait_until(&mut self, condition: impl Fn(&str) -> bool) -> String {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let text = self.text();
            // A frame ends by closing its synchronised update.
            if condition(&text) && self.bytes.ends_with(b"\x1b[?2026l") {
                return text;
            }
            assert!(
                Instant::now() < deadline,
                "gave up waiting, with this on the screen:\n{text}"
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// The first row that holds `wanted`, once there is one.
    #[track_caller]
    pub fn wait_for(&mut self, wanted: &str) -> String {
        let text = self.wait_until(|text| text.contains(wanted));
        text.lines()
            .find(|row| row.contains(wanted))
            .unwrap()
            .to_owned()
    }

    pub fn press(&mut self, keys: &str) {
        self.master
            .as_ref()
            .unwrap()
            .write_all(keys.as_bytes())
            .unwrap();
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.text();
        self.emulator
            .screen_mut()
            .set_size(side(rows), side(columns));
        termios::tcsetwinsize(self.master.as_ref().unwrap(), size(columns, rows)).unwrap();
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn signal(&self, signal: Signal) {
        rustix::process::kill_process(self.pid(), signal).unwrap();
    }

    pub fn hang_up(&mut self) {
        self.master = None;
    }

    /// Whether a shell could use the terminal as it is.
    pub fn is_restored(&mut self) -> bool {
        self.text();
        let modes = termios::tcgetattr(self.master.as_ref().unwrap())
            .unwrap()
            .local_modes;
        let screen = self.emulator.screen();
        let is_cooked = modes.contains(LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG);
        is_cooked && !screen.alternate_screen() && !screen.hide_cursor()
    }

    pub fn exit_status(&mut self) -> ExitStatus {
        eventually("the program has ended", || {
            if self.master.is_some() {
                self.text();
            }
            self.child.try_wait().unwrap().is_some()
        });
        self.child.wait().unwrap()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn size(columns: u16, rows: u16) -> Winsize {
    Winsize {
        ws_col: columns,
        ws_row: rows,
        ws_xpixel: 0,
        ws_ypixel: 0,
    }
}

fn side(length: u16) -> NonZeroU16 {
    NonZeroU16::new(length.max(2)).unwrap()
}
