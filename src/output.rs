//! Writing results to stdout. Colours are dropped for pipes and for `NO_COLOR`.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anyhow::Result;
use serde::Serialize;

pub fn print(text: impl Display) -> Result<()> {
    Ok(anstream::stdout().write_all(text.to_string().as_bytes())?)
}

pub fn line(text: impl Display) -> Result<()> {
    print(format_args!("{text}\n"))
}

pub fn json(value: &impl Serialize) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    serde_json::to_writer_pretty(&mut out, value).map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

/// The terminal's columns. A pipe gets whole lines.
pub fn width() -> usize {
    let size = rustix::termios::tcgetwinsize(io::stdout()).ok();
    size.map(|size| usize::from(size.ws_col))
        .filter(|&columns| columns > 0)
        .unwrap_or(usize::MAX)
}
