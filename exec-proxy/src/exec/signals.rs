//! Passing signals on to the command, each exactly once.
//!
//! The command stays in our process group, so that it keeps the terminal and job control. A signal
//! sent to the group therefore reaches it by itself, and only one sent to us alone is passed on.

use std::io::{self, PipeReader, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, IntoRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;
use std::{mem, ptr};

use libc::{SIG_DFL, SIG_IGN, c_int, sighandler_t};

const FORWARDED: [c_int; 9] = [
    libc::SIGHUP,
    libc::SIGINT,
    libc::SIGQUIT,
    libc::SIGTERM,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGALRM,
    libc::SIGWINCH,
    libc::SIGABRT,
];

static WAKE_FD: AtomicI32 = AtomicI32::new(-1);

/// Caught signals, as bytes in a pipe that can be polled.
pub struct Signals {
    caught: PipeReader,
    witness: Option<Witness>,
}

impl Signals {
    /// Starts catching, and has `command` start with the dispositions that we were given.
    pub fn catch(command: &mut Command) -> io::Result<Self> {
        let (caught, wake) = io::pipe()?;
        rustix::io::ioctl_fionbio(&caught, true)?;
        rustix::io::ioctl_fionbio(&wake, true)?;
        WAKE_FD.store(wake.into_raw_fd(), Ordering::Relaxed);
        let handler = note as extern "C" fn(c_int) as sighandler_t;
        let forwarded = FORWARDED.map(|signal| (signal, set_disposition(signal, handler)));
        // Our own failed writes must be errors: the command's status is still to be reported.
        let own = [
            (libc::SIGCHLD, handler),
            (libc::SIGPIPE, SIG_IGN),
            (libc::SIGXFSZ, SIG_IGN),
        ];
        let own = own.map(|(signal, action)| (signal, set_disposition(signal, action)));
        let mask = set_mask(libc::SIG_UNBLOCK, &set_of(&[libc::SIGCHLD]));
        let restore = move || {
            for (signal, given) in forwarded.into_iter().chain(own) {
                set_disposition(signal, given);
            }
            set_mask(libc::SIG_SETMASK, &mask);
            // SIGKILL cannot be passed on, so the kernel is asked to.
            #[cfg(target_os = "linux")]
            rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
            Ok(())
        };
        // SAFETY: `restore` makes only async-signal-safe system calls.
        unsafe { command.pre_exec(restore) };
        Ok(Self {
            caught,
            witness: None,
        })
    }

    /// From now on, tells signals to the group from signals to us. It costs a fork, so it waits
    /// until the command has run long enough to have handlers that a second signal would upset.
    pub fn start_witness(&mut self) {
        self.witness = Witness::start().ok();
    }

    /// Sends `pid` the signals that were caught and did not reach it.
    pub fn forward(&mut self, pid: libc::pid_t) {
        let mut caught = [0; 64];
        let count = self.caught.read(&mut caught).unwrap_or(0);
        for &signal in caught[..count]
            .iter()
            .filter(|&&signal| c_int::from(signal) != libc::SIGCHLD)
        {
            // SAFETY: these take no pointers, and `pid` is our child, not yet reaped.
            let shares_group = unsafe { libc::getpgid(pid) == libc::getpgrp() };
            let group_had_it = self
                .witness
                .as_mut()
                .is_some_and(|witness| witness.had(signal));
            if !(group_had_it && shares_group) {
                // SAFETY: as above.
                unsafe { libc::kill(pid, signal.into()) };
            }
        }
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.caught.as_fd()
    }
}

extern "C" fn note(signal: c_int) {
    // SAFETY: `write` is async-signal-safe, and the pipe stays open for the life of the process.
    unsafe {
        libc::write(
            WAKE_FD.load(Ordering::Relaxed),
            ptr::from_ref(&(signal as u8)).cast(),
            1,
        )
    };
}

/// Ends this process as the command ended. Returns a shell's code for that if the signal does not.
pub fn die_of(signal: c_int) -> i32 {
    use rustix::process::{Resource, Rlimit, setrlimit};
    // Our core file would replace the command's. A handler piped to by the kernel ignores the limit.
    let _ = setrlimit(
        Resource::Core,
        Rlimit {
            current: Some(0),
            maximum: Some(0),
        },
    );
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
    set_disposition(signal, SIG_DFL);
    set_mask(libc::SIG_UNBLOCK, &set_of(&[signal]));
    // SAFETY: `raise` takes no pointers.
    unsafe { libc::raise(signal) };
    128 + signal
}

/// A second process in the group, which blocks signals and says on request whether one is pending.
struct Witness {
    pid: libc::pid_t,
    line: UnixStream,
}

impl Witness {
    fn start() -> io::Result<Self> {
        let (line, theirs) = UnixStream::pair()?;
        line.set_read_timeout(Some(Duration::from_secs(1)))?;
        let mask = set_mask(libc::SIG_BLOCK, &set_of(&FORWARDED));
        // SAFETY: this process has one thread, and the child leaves only through `_exit`.
        let pid = unsafe { libc::fork() };
        if pid == 0 {
            Self::serve(theirs);
        }
        set_mask(libc::SIG_SETMASK, &mask);
        if pid < 0 {
            Err(io::Error::last_os_error())
        } else {
            Ok(Self { pid, line })
        }
    }

    fn serve(mut line: UnixStream) -> ! {
        // It must hold no pipe open: neither the caller's, nor the command's, nor our end of `line`.
        for fd in (0..64).filter(|&fd| fd != line.as_raw_fd()) {
            // SAFETY: nothing in this process uses these descriptors again.
            unsafe { libc::close(fd) };
        }
        #[cfg(target_os = "linux")]
        Self::rename();
        let mut asked = [0];
        while line.read_exact(&mut asked).is_ok() {
            let (signal, mut pending) = (c_int::from(asked[0]), set_of(&[]));
            // SAFETY: the sets are initialised, and `sigwait` returns at once for a pending signal.
            let had = unsafe {
                libc::sigpending(&mut pending);
                libc::sigismember(&pending, signal) == 1
                    && libc::sigwait(&set_of(&[signal]), &mut 0) == 0
            };
            let _ = line.write_all(&[u8::from(had)]);
        }
        // SAFETY: `_exit` runs none of the parent's destructors.
        unsafe { libc::_exit(0) }
    }

    /// Under our name and arguments, `pkill reins` would look like a signal to the group.
    #[cfg(target_os = "linux")]
    fn rename() {
        use reins_journal::Stat;
        // SAFETY: the name ends in NUL and outlives the call.
        unsafe { libc::prctl(libc::PR_SET_NAME, c"signal-witness".as_ptr()) };
        if let Some([Some(start), Some(end)]) =
            Stat::of("self").map(|stat| Stat::ARGUMENTS.map(|field| stat.field(field)))
        {
            // SAFETY: the kernel gives the range of our own arguments, which nothing reads again.
            unsafe { ptr::write_bytes(start as *mut u8, 0, end.saturating_sub(start) as usize) };
        }
    }

    fn had(&mut self, signal: u8) -> bool {
        let mut answer = [0];
        self.line
            .write_all(&[signal])
            .and_then(|()| self.line.read_exact(&mut answer))
            .is_ok()
            && answer == [1]
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        // SAFETY: `pid` is our child, not yet reaped, and `waitpid` accepts a null status.
        unsafe {
            libc::kill(self.pid, libc::SIGKILL);
            libc::waitpid(self.pid, ptr::null_mut(), 0);
        }
    }
}

/// Returns the earlier disposition. Interrupted system calls restart.
fn set_disposition(signal: c_int, action: sighandler_t) -> sighandler_t {
    // SAFETY: `action` is a default, an ignore, or `note`.
    unsafe { libc::signal(signal, action) }
}

/// Returns the earlier mask.
fn set_mask(how: c_int, signals: &libc::sigset_t) -> libc::sigset_t {
    let mut earlier = set_of(&[]);
    // SAFETY: both sets are initialised.
    unsafe { libc::sigprocmask(how, signals, &mut earlier) };
    earlier
}

fn set_of(signals: &[c_int]) -> libc::sigset_t {
    // SAFETY: a set is plain data, and `sigemptyset` initialises it.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        for &signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        set
    }
}
