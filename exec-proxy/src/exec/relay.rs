//! Carrying the command's output through the distiller.

use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use reins_distill::{Filter, Outcome};
use reins_journal::Ending;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::fstat;

use super::Streams;
use crate::Site;
use crate::in_place::measures_of;

const QUIET: Duration = Duration::from_millis(100);

/// More than a pipe holds. What comes beyond it after the exit is from a job left running.
const LAST_READS: usize = 32;

pub struct Relay {
    lanes: Vec<Lane>,
    buffer: Vec<u8>,
}

struct Lane {
    /// `None` at its end, or once our own reader has gone: the command then gets its SIGPIPE.
    source: Option<PipeReader>,
    filter: Filter,
    sink: Sink,
    /// When what the filter holds is shown, if nothing more comes.
    release_due: Option<Instant>,
}

impl Relay {
    /// Pipes `command`'s output to a new relay, unless it is to pass through untouched.
    pub fn attach(
        command: &mut Command,
        site: &Site,
        text: &str,
        streams: Streams,
    ) -> Option<Self> {
        let (out, err) = (Sink(rustix::stdio::stdout()), Sink(rustix::stdio::stderr()));
        let identity = |sink: &Sink| fstat(sink.0).ok().map(|stat| (stat.st_dev, stat.st_ino));
        let is_one_stream = identity(&out)? == identity(&err)? || streams == Streams::Merged;
        let lane = |sink| {
            let filter = site.distilling(text, &site.paths.saved_dir(), Filter::new)?;
            let (source, writer) = io::pipe().ok()?;
            rustix::io::ioctl_fionbio(&source, true).ok()?;
            Some((
                Lane {
                    source: Some(source),
                    filter,
                    sink,
                    release_due: None,
                },
                writer,
            ))
        };
        let (first, out_writer) = lane(out)?;
        let (second, err_writer) = if is_one_stream {
            (None, out_writer.try_clone().ok()?)
        } else {
            lane(err).map(|(lane, writer)| (Some(lane), writer))?
        };
        command.stdout(out_writer).stderr(err_writer);
        Some(Self {
            lanes: [first].into_iter().chain(second).collect(),
            buffer: vec![0; 64 * 1024],
        })
    }

    pub fn sources(&self) -> impl Iterator<Item = PollFd<'_>> {
        self.lanes
            .iter()
            .filter_map(|lane| Some(PollFd::new(lane.source.as_ref()?, PollFlags::IN)))
    }

    /// When held lines must next be shown.
    pub fn release_due(&self) -> Option<Instant> {
        self.lanes.iter().filter_map(|lane| lane.release_due).min()
    }

    pub fn pump(&mut self) {
        for lane in &mut self.lanes {
            lane.read(&mut self.buffer);
            if lane
                .release_due
                .take_if(|due| *due <= Instant::now())
                .is_some()
                && lane.filter.idle(&mut lane.sink).is_err()
            {
                lane.source = None;
            }
        }
    }

    /// Shows the rest and returns the output's measures, without waiting for jobs left running.
    pub fn finish(mut self, exit_code: i32) -> Ending {
        let mut outcomes: Vec<Outcome> = Vec::new();
        for mut lane in self.lanes {
            for _ in 0..LAST_READS {
                if !lane.read(&mut self.buffer) {
                    break;
                }
            }
            outcomes.extend(lane.filter.finish(Some(exit_code), &mut lane.sink));
            if let Some(source) = lane.source {
                let _ = hand_over(source, lane.sink.0);
            }
        }
        measures_of(outcomes)
    }
}

/// A job that still holds the pipe would die of SIGPIPE without a reader, so `cat` becomes one.
fn hand_over(source: PipeReader, sink: BorrowedFd) -> io::Result<()> {
    rustix::io::ioctl_fionbio(&source, false)?;
    let mut cat = Command::new("/bin/cat");
    cat.stdin(source)
        .stdout(sink.try_clone_to_owned()?)
        .stderr(Stdio::null());
    cat.process_group(0).spawn().map(drop)
}

impl Lane {
    /// Says whether there may be more to read at once.
    fn read(&mut self, buffer: &mut [u8]) -> bool {
        let Some(source) = &mut self.source else {
            return false;
        };
        match source.read(buffer) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return false,
            Ok(count @ 1..) if self.filter.push(&buffer[..count], &mut self.sink).is_ok() => {
                self.release_due = Some(Instant::now() + QUIET);
                return true;
            }
            _ => self.source = None,
        }
        false
    }
}

/// Our stdout or stderr: unbuffered, and patient where the caller made it non-blocking.
struct Sink(BorrowedFd<'static>);

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match rustix::io::write(self.0.as_fd(), bytes) {
                Err(rustix::io::Errno::AGAIN) => {
                    let _ = poll(&mut [PollFd::new(&self.0, PollFlags::OUT)], None);
                }
                written => return Ok(written?),
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
