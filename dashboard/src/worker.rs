//! Collector threads, and the helper programs that they read from.
//!
//! Dropping a [`Worker`] ends its helper at once and never waits for its thread, so a collector
//! that hangs cannot hold up the screen or the exit.

use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group, setsid};

/// How long a collector waits before it starts over after a failure.
pub const RETRY: Duration = Duration::from_secs(5);
/// How much of a helper's stderr is kept to explain its failure.
const COMPLAINT_BYTES: usize = 2048;

/// A running collector.
pub struct Worker(Arc<Control>);

impl Worker {
    pub fn spawn(name: &str, work: impl FnOnce(&Control) + Send + 'static) -> Self {
        let control = Arc::new(Control::default());
        let shared = Arc::clone(&control);
        spawn_thread(name, move || work(&shared));
        Self(control)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.stopped = true;
        state.kill_helper();
        self.0.wake.notify_all();
    }
}

/// Starts a named thread that nobody joins.
pub fn spawn_thread(name: &str, work: impl FnOnce() + Send + 'static) {
    if let Err(error) = std::thread::Builder::new().name(name.into()).spawn(work) {
        tracing::warn!(name, %error, "cannot start a thread");
    }
}

/// The time to the next multiple of `period` on the wall clock. Collectors and frames that share
/// these ticks make one frame per period between them.
pub fn until_tick(period: Duration) -> Duration {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    period - Duration::from_nanos((now.as_nanos() % period.as_nanos().max(1)) as u64)
}

/// A collector's side of its [`Worker`].
#[derive(Default)]
pub struct Control {
    state: Mutex<State>,
    wake: Condvar,
}

#[derive(Default)]
struct State {
    stopped: bool,
    /// The process group of the helper. It is cleared before the helper is reaped, so that a
    /// reused id is never signalled.
    helper: Option<Pid>,
}

impl State {
    fn kill_helper(&mut self) {
        if let Some(group) = self.helper.take() {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

impl Control {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits, and returns whether to carry on.
    pub fn sleep(&self, time: Duration) -> bool {
        let waited = self
            .wake
            .wait_timeout_while(self.state(), time, |state| !state.stopped);
        !waited.unwrap_or_else(PoisonError::into_inner).0.stopped
    }

    /// Runs `work` again and again until stopped, with a pause after each failure.
    pub fn persist(&self, work: impl Fn() -> anyhow::Result<()>, failed: impl Fn(String)) {
        let mut pause = Duration::ZERO;
        while self.sleep(pause) {
            let ended = work().map_err(|error| failed(format!("{error:#}")));
            pause = if ended.is_ok() { Duration::ZERO } else { RETRY };
        }
    }

    /// Starts a program that ends with the worker. A worker has one helper at a time.
    pub fn start(&self, command: &mut Command) -> io::Result<Helper<'_>> {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        // Without a controlling terminal the helper cannot prompt over the screen.
        // SAFETY: `setsid` is one async-signal-safe system call.
        unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };
        let child = command.spawn()?;
        let mut state = self.state();
        state.helper = Some(Pid::from_child(&child));
        if state.stopped {
            state.kill_helper();
        }
        Ok(Helper {
            control: self,
            child,
            complaints: Vec::new(),
        })
    }
}

/// A program whose output a collector reads. Dropping it ends the program and its children.
pub struct Helper<'a> {
    control: &'a Control,
    child: Child,
    complaints: Vec<u8>,
}

impl Helper<'_> {
    pub fn take_stdin(&mut self) -> Option<ChildStdin> {
        self.child.stdin.take()
    }

    /// Reads from the helper's stdout. Silence until `deadline` is `TimedOut`.
    pub fn read(&mut self, buffer: &mut [u8], deadline: Instant) -> io::Result<usize> {
        loop {
            let left = deadline.checked_duration_since(Instant::now());
            let timeout = Timespec::try_from(left.ok_or(io::ErrorKind::TimedOut)?).ok();
            let Some(stdout) = &mut self.child.stdout else {
                return Ok(0);
            };
            let mut fds = vec![PollFd::new(stdout, PollFlags::IN)];
            fds.extend(
                self.child
                    .stderr
                    .as_ref()
                    .map(|fd| PollFd::new(fd, PollFlags::IN)),
            );
            match poll(&mut fds, timeout.as_ref()) {
                Ok(_) | Err(rustix::io::Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            let ready = |index: usize| fds.get(index).is_some_and(|fd| !fd.revents().is_empty());
            // Stderr goes first, so that the reason is in hand when stdout ends.
            if ready(1) {
                self.read_complaints();
            } else if ready(0) {
                return stdout.read(buffer);
            }
        }
    }

    fn read_complaints(&mut self) {
        let mut chunk = [0; 1024];
        match self
            .child
            .stderr
            .as_mut()
            .map(|stderr| stderr.read(&mut chunk))
        {
            Some(Ok(length @ 1..)) => self.complaints.extend_from_slice(&chunk[..length]),
            _ => self.child.stderr = None,
        }
        self.complaints
            .drain(..self.complaints.len().saturating_sub(COMPLAINT_BYTES));
    }

    /// The last line that the helper wrote to stderr.
    pub fn complaint(&self) -> Option<String> {
        let text = String::from_utf8_lossy(&self.complaints);
        text.lines()
            .map(str::trim)
            .rfind(|line| !line.is_empty())
            .map(str::to_owned)
    }
}

impl Drop for Helper<'_> {
    fn drop(&mut self) {
        self.control.state().kill_helper();
        let _ = self.child.wait();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    fn shell(script: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]);
        command
    }

    fn much_later() -> Instant {
        Instant::now() + Duration::from_secs(600)
    }

    #[test]
    fn a_failed_helper_leaves_its_last_words() {
        let control = Control::default();
        let script = "yes noise | head -n 50000 >&2; echo 'no route' >&2";
        let mut helper = control.start(&mut shell(script)).unwrap();
        assert_eq!(helper.read(&mut [0; 8], much_later()).unwrap(), 0);
        assert_eq!(helper.complaint().as_deref(), Some("no route"));
    }

    #[test]
    fn a_silent_helper_times_out() {
        let control = Control::default();
        let mut helper = control.start(&mut shell("sleep 900")).unwrap();
        let error = helper.read(&mut [0; 8], Instant::now() + Duration::from_millis(5));
        assert_eq!(error.unwrap_err().kind(), io::ErrorKind::TimedOut);
    }

    #[test]
    fn dropping_a_worker_ends_its_helper_and_the_helper_s_children() {
        let (sender, reads) = mpsc::channel();
        let worker = Worker::spawn("test", move |control| {
            let mut helper = control.start(&mut shell("sleep 900 & echo; wait")).unwrap();
            for _ in 0..2 {
                sender
                    .send(helper.read(&mut [0; 8], much_later()).unwrap())
                    .unwrap();
            }
        });
        assert_eq!(reads.recv(), Ok(1));
        drop(worker);
        assert_eq!(
            reads.recv(),
            Ok(0),
            "the pipe closes once `sleep` is gone too"
        );
    }
}
