//! Waiting for the command: asleep in `poll`, with no time limit.

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::relay::Relay;
use super::signals::Signals;

const WITNESS_AFTER: Duration = Duration::from_millis(10);

pub struct Child {
    pid: libc::pid_t,
    signals: Signals,
    start: Instant,
}

#[derive(Default)]
pub struct Exit {
    /// As a shell reports it: 128 and the number of a fatal signal.
    pub code: i32,
    pub signal: Option<i32>,
    pub cpu_ms: Option<u64>,
    pub peak_memory_bytes: Option<u64>,
}

impl Child {
    /// Takes `command`, because it holds our copies of the pipes' writing ends.
    pub fn spawn(mut command: Command, signals: Signals) -> io::Result<Self> {
        Ok(Self {
            pid: command.spawn()?.id() as libc::pid_t,
            signals,
            start: Instant::now(),
        })
    }

    pub fn wait(mut self, mut relay: Option<&mut Relay>) -> Exit {
        let mut witness_due = Some(self.start + WITNESS_AFTER);
        loop {
            if let Some(exit) = self.reap() {
                return exit;
            }
            if witness_due.take_if(|due| *due <= Instant::now()).is_some() {
                self.signals.start_witness();
            }
            let due = witness_due
                .into_iter()
                .chain(relay.as_ref().and_then(|relay| relay.release_due()))
                .min();
            let timeout = due.and_then(|due| {
                Timespec::try_from(due.saturating_duration_since(Instant::now())).ok()
            });
            let mut sources = vec![PollFd::new(&self.signals, PollFlags::IN)];
            sources.extend(relay.iter().flat_map(|relay| relay.sources()));
            // An interruption means a signal, which the next steps deal with.
            let _ = poll(&mut sources, timeout.as_ref());
            self.signals.forward(self.pid);
            if let Some(relay) = &mut relay {
                relay.pump();
            }
        }
    }

    /// A shell gives its prompt back only when we stop too. Without a terminal nobody would wake us.
    fn follow_stop(&self) {
        let streams = [
            rustix::stdio::stdin(),
            rustix::stdio::stdout(),
            rustix::stdio::stderr(),
        ];
        if streams
            .iter()
            .any(|stream| rustix::termios::tcgetpgrp(stream).is_ok())
        {
            // SAFETY: these take no pointers, and `pid` is our child, not yet reaped.
            unsafe {
                libc::raise(libc::SIGTSTP);
                libc::kill(self.pid, libc::SIGCONT);
            }
        }
    }

    fn reap(&self) -> Option<Exit> {
        // SAFETY: `rusage` is plain data.
        let (mut status, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
        // SAFETY: both pointers are valid for the call.
        if unsafe {
            libc::wait4(
                self.pid,
                &mut status,
                libc::WNOHANG | libc::WUNTRACED,
                &mut usage,
            )
        } != self.pid
        {
            return None;
        }
        if libc::WIFSTOPPED(status) {
            self.follow_stop();
            return None;
        }
        let signal = libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status));
        let micros = |time: libc::timeval| time.tv_sec as u64 * 1_000_000 + time.tv_usec as u64;
        let memory_unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
        Some(Exit {
            code: signal.map_or(libc::WEXITSTATUS(status), |signal| 128 + signal),
            signal,
            cpu_ms: Some((micros(usage.ru_utime) + micros(usage.ru_stime)) / 1000),
            peak_memory_bytes: Some(usage.ru_maxrss as u64 * memory_unit),
        })
    }
}
