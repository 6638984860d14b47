//! The crate through its public API: text in, text out.

mod commands;
mod files;
mod folding;
mod live;
mod properties;
mod samples;
mod saving;
mod settings;

use std::io::Write;
use std::path::PathBuf;

use reins_distill::{Filter, Outcome, Request, Settings, distil_file};

struct Bench {
    _home: tempfile::TempDir,
    save_dir: PathBuf,
    fetch_dir: PathBuf,
    settings: Settings,
}

impl Bench {
    fn new() -> Bench {
        let home = tempfile::tempdir().unwrap();
        let (save_dir, fetch_dir) = (
            home.path().join("data/saved"),
            home.path().join("data/fetched"),
        );
        Bench {
            _home: home,
            save_dir,
            fetch_dir,
            settings: Settings::default(),
        }
    }

    fn request<'a>(&'a self, command: &'a str) -> Request<'a> {
        let Bench {
            settings,
            save_dir,
            fetch_dir,
            ..
        } = self;
        Request {
            command: Some(command),
            project: None,
            settings,
            save_dir,
            fetch_dir,
        }
    }

    fn distils(&self, command: &str) -> bool {
        Filter::new(self.request(command)).is_some()
    }

    fn run_chunks<'a>(
        &self,
        command: &str,
        chunks: impl IntoIterator<Item = &'a [u8]>,
    ) -> (Vec<u8>, Outcome) {
        let Some(mut filter) = Filter::new(self.request(command)) else {
            return (
                chunks.into_iter().flatten().copied().collect(),
                Outcome::default(),
            );
        };
        let mut out = Vec::new();
        for chunk in chunks {
            filter.push(chunk, &mut out).unwrap();
        }
        let outcome = filter.finish(Some(1), &mut out).unwrap();
        (out, outcome)
    }

    fn run(&self, command: &str, input: &str) -> (String, Outcome) {
        let (out, outcome) = self.run_chunks(command, [input.as_bytes()]);
        (String::from_utf8(out).unwrap(), outcome)
    }

    fn run_file(
        &self,
        command: &str,
        input: &str,
        exit_code: i32,
        limit: usize,
    ) -> Option<(String, Outcome)> {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_bytes()).unwrap();
        let (text, outcome) = distil_file(self.request(command), &file, Some(exit_code), limit)?;
        Some((
            String::from_utf8(text).expect("cuts fall between characters"),
            outcome,
        ))
    }
}

/// What is shown, less the closing marker.
fn shown(command: &str, input: &str) -> String {
    let (text, outcome) = Bench::new().run(command, input);
    match outcome.saved {
        Some(_) => text[..text.rfind("[reins: cut ").unwrap()].to_owned(),
        None => text,
    }
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

fn passing_tests(count: usize) -> String {
    lines(count, |number| {
        format!("test parser::reads_case_{number} ... ok")
    })
}

/// A distinct word without digits for each number.
fn name(number: usize) -> String {
    number
        .to_string()
        .bytes()
        .map(|digit| char::from(digit - b'0' + b'k'))
        .collect()
}

/// Independent of the crate's own stripping, and good for the colour and erase codes used here.
fn plain(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let mut parts = text.split("\x1b[");
    let first = parts.next().unwrap_or_default();
    let after_code = |part: &'_ str| {
        part.find(|c: char| c.is_ascii_alphabetic())
            .map_or(0, |end| end + 1)
    };
    parts.fold(first.to_owned(), |all, part| {
        all + &part[after_code(part)..]
    })
}
