//! The built-in rules: text files under `rules/`, whose format `rules/README.md` describes.

use super::pattern::Pattern;

const BOOK: &str = concat!(
    include_str!("../../rules/rust.rules"),
    include_str!("../../rules/python.rules"),
    include_str!("../../rules/javascript.rules"),
    include_str!("../../rules/go.rules"),
    include_str!("../../rules/c.rules"),
    include_str!("../../rules/jvm.rules"),
    include_str!("../../rules/scripting.rules"),
    include_str!("../../rules/system.rules"),
    include_str!("../../rules/general.rules"),
);

/// One tool's section, still as text: most are never needed in a call.
#[derive(Clone, Copy)]
pub(super) struct Section(&'static str);

pub(super) struct Directive {
    pub verb: &'static str,
    /// Written `verb!`: a line that matches is proof enough that the tool is running.
    pub identifies_tool: bool,
    pub argument: &'static str,
}

pub(super) fn sections() -> impl Iterator<Item = Section> {
    let mut starts = memchr::memmem::find_iter(BOOK.as_bytes(), "\n[").peekable();
    std::iter::from_fn(move || {
        Some(Section(
            &BOOK[starts.next()? + 1..starts.peek().copied().unwrap_or(BOOK.len())],
        ))
    })
}

impl Section {
    #[cfg(test)]
    pub fn name(self) -> &'static str {
        self.0.lines().next().unwrap().trim_matches(['[', ']'])
    }

    pub fn directives(self) -> impl Iterator<Item = Directive> {
        self.0
            .lines()
            .skip(1)
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| {
                let (verb, argument) = line.split_once(' ')?;
                Some(Directive {
                    verb: verb.trim_end_matches('!'),
                    identifies_tool: verb.ends_with('!'),
                    argument: argument.trim_ascii_start(),
                })
            })
    }
}

pub(super) fn pattern(source: &'static str) -> Pattern {
    Pattern::new(source).expect("a test compiles every built-in pattern")
}
