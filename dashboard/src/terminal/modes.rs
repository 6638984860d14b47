//! The modes that the dashboard changes. They are global, because a panic must undo them too.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use ratatui::crossterm::cursor::{Hide, Show};
use ratatui::crossterm::execute;
use ratatui::crossterm::style::ResetColor;
use ratatui::crossterm::terminal::{
    DisableLineWrap, EnableLineWrap, EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode,
    enable_raw_mode,
};

static ENTERED: AtomicBool = AtomicBool::new(false);
/// The real stderr, while it is set aside so that logs and C libraries cannot tear the screen.
static STDERR: Mutex<Option<OwnedFd>> = Mutex::new(None);

pub fn enter() -> io::Result<()> {
    // After a SIGSTOP the shell has reset the modes, though crossterm believes them set.
    disable_raw_mode()?;
    enable_raw_mode()?;
    if io::stderr().is_terminal() {
        let real = io::stderr().as_fd().try_clone_to_owned()?;
        *STDERR.lock().unwrap_or_else(PoisonError::into_inner) = Some(real);
        rustix::stdio::dup2_stderr(File::options().write(true).open("/dev/null")?)?;
    }
    ENTERED.store(true, Ordering::SeqCst);
    execute!(io::stdout(), EnterAlternateScreen, Hide, DisableLineWrap)
}

pub fn leave() {
    // Errors mean that the terminal is gone, and then there is nothing to restore.
    if ENTERED.swap(false, Ordering::SeqCst) {
        let _ = execute!(
            io::stdout(),
            ResetColor,
            EnableLineWrap,
            Show,
            LeaveAlternateScreen
        );
    }
    let _ = disable_raw_mode();
    if let Some(real) = STDERR.lock().unwrap_or_else(PoisonError::into_inner).take() {
        let _ = rustix::stdio::dup2_stderr(real);
    }
}

/// Restores the terminal before the calling thread's panic is printed. A collector's panic ends
/// only that collector, and the screen stays.
pub fn leave_on_panic() {
    let owner = std::thread::current().id();
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().id() == owner {
            leave();
        }
        print(panic);
    }));
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::process::Command;

    use rustix::pty::{self, OpenptFlags};
    use rustix::termios::{LocalModes, tcgetattr};

    use super::*;

    const IN_CHILD: &str = "PANIC_ON_THE_SCREEN";

    #[test]
    fn a_panic_is_printed_on_a_restored_terminal() {
        if std::env::var_os(IN_CHILD).is_some() {
            let _screen = crate::terminal::Screen::open().unwrap();
            panic!("on purpose");
        }
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&master)
            .and_then(|()| pty::unlockpt(&master))
            .unwrap();
        let name = pty::ptsname(&master, Vec::new())
            .unwrap()
            .into_string()
            .unwrap();
        let tty = || File::options().read(true).write(true).open(&name).unwrap();
        let mut child = Command::new(std::env::current_exe().unwrap())
            .args(["--nocapture", "a_panic_is_printed_on_a_restored_terminal"])
            .env_clear()
            .env(IN_CHILD, "1")
            .stdin(tty())
            .stdout(tty())
            .stderr(tty())
            .spawn()
            .unwrap();
        let (mut master, mut bytes) = (File::from(master), Vec::new());
        // On Linux the end of a terminal's output is an error.
        let _ = master.read_to_end(&mut bytes);
        assert!(!child.wait().unwrap().success());

        let text = String::from_utf8_lossy(&bytes);
        let (on_screen, after) = text.split_once("\x1b[?25h\x1b[?1049l").unwrap();
        assert!(
            on_screen.contains("\x1b[?1049h") && after.contains("on purpose"),
            "{text}"
        );
        let modes = tcgetattr(&master).unwrap().local_modes;
        assert!(modes.contains(LocalModes::ECHO | LocalModes::ICANON));
    }
}
