//! Reads bash and zsh text to tell which commands it runs and where their output goes.
//!
//! Nothing is expanded or run: `$HOME` and `*.rs` stay as written, and aliases and functions defined
//! elsewhere are unknown. It sits on hot paths, so it is one pass with no dependencies.

mod command;
mod effects;
mod grammar;
mod label;
mod redirects;
mod words;
mod wrappers;

pub use command::{Command, Redirect, Sink};

/// Longer text is not read. Linux refuses a longer `bash -c` argument too.
pub const MAX_BYTES: usize = 128 * 1024;
/// How deeply groups, substitutions and `bash -c` may nest.
pub const MAX_DEPTH: usize = 32;

/// Every simple command in a piece of shell text, at any depth.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Script {
    commands: Vec<Command>,
    is_compound: bool,
}

impl Script {
    /// Returns `None` for text that is malformed, over the limits, or in syntax not known here.
    pub fn parse(text: &str) -> Option<Script> {
        grammar::parse(text)
    }

    /// The commands in the order written. A substitution comes before the command that holds it, and
    /// the text given to `bash -c` or `eval` comes after.
    pub fn commands(&self) -> &[Command] {
        &self.commands
    }

    /// A short name to group calls by, such as `cargo test`. It never holds a free-form argument.
    pub fn label(&self) -> String {
        label::of_script(&self.commands)
    }

    /// Whether status 1 can only be an answer ("no match", "they differ") rather than a failure.
    pub fn exit_one_is_benign(&self) -> bool {
        effects::exit_one_is_benign(&self.commands)
    }

    /// Whether a command is known to change files. Programs that are not known count as not editing.
    pub fn may_edit_files(&self) -> bool {
        self.commands.iter().any(effects::may_edit_files)
    }

    /// The last value given to `name`: as a prefix, on its own, or through `env` or `export`.
    pub fn assigns(&self, name: &str) -> Option<&str> {
        self.commands
            .iter()
            .rev()
            .find_map(|command| command.assigns(name))
    }

    /// The unquoted words, if the whole text is one simple command without redirection.
    pub fn sole_command(&self) -> Option<&[String]> {
        match self.commands.as_slice() {
            [only] if !self.is_compound && only.redirects.is_empty() && !only.words.is_empty() => {
                Some(&only.words)
            }
            _ => None,
        }
    }
}
