//! One simple command, with what the text around it says about its output and status.

/// A simple command: assignments, words and redirections.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Command {
    /// `NAME=value` prefixes, unquoted.
    pub assignments: Vec<String>,
    /// The words without their quotes. Expansions keep their source text.
    pub words: Vec<String>,
    /// Its own redirections, then those of the groups around it.
    pub redirects: Vec<Redirect>,
    pub stdout: Sink,
    /// Its stdin is the previous command's stdout.
    pub reads_pipe: bool,
    /// It starts a shell on text whose commands follow it in the list.
    pub runs_nested_script: bool,
    /// Its status can become the script's, unless `set -e` or `pipefail` widens that.
    pub(crate) decides_status: bool,
    pub(crate) negated: bool,
    /// How many leading words belong to wrappers such as `sudo` or `uv run`.
    pub(crate) wrapper_words: usize,
}

/// Where a command's stdout goes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Sink {
    /// To the script's own stdout or stderr.
    #[default]
    Shown,
    Pipe,
    Substitution,
    File,
}

/// A redirection that opens a file or a here-document. Copies such as `2>&1` have `&` in the target.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redirect {
    pub writes: bool,
    pub moves_stdout: bool,
    pub target: String,
}

impl Redirect {
    /// Whether it only points at a stream that is already open.
    pub(crate) fn is_copy(&self) -> bool {
        self.target.starts_with('&')
            || matches!(self.target.as_str(), "/dev/stdout" | "/dev/stderr")
    }
}

impl Command {
    /// The program's file name, past any wrappers. Empty for a bare assignment.
    pub fn program(&self) -> &str {
        file_name(self.path())
    }

    /// The program as written, with any folders.
    pub fn path(&self) -> &str {
        self.words
            .get(self.wrapper_words)
            .map_or("", String::as_str)
    }

    /// The program's own arguments.
    pub fn args(&self) -> &[String] {
        self.words.get(self.wrapper_words + 1..).unwrap_or_default()
    }

    /// Whether any argument is one of `flags`, alone or as `flag=value`.
    pub fn has_flag(&self, flags: &[&str]) -> bool {
        self.args()
            .iter()
            .any(|arg| flags.contains(&arg.split_once('=').map_or(arg.as_str(), |(flag, _)| flag)))
    }

    /// Whether a cluster of short options, such as `-pi`, holds `letter`.
    pub fn has_short_flag(&self, letter: char) -> bool {
        self.args()
            .iter()
            .filter_map(|arg| arg.strip_prefix('-'))
            .any(|cluster| {
                cluster
                    .chars()
                    .take_while(char::is_ascii_alphabetic)
                    .any(|flag| flag == letter)
            })
    }

    /// The first argument that is no option, and those after it: `status` in `git -C up status`.
    /// `None` after an unknown option, whose value could be mistaken for it.
    pub fn subcommand(&self) -> Option<(&str, &[String])> {
        crate::label::subcommand(self.args())
    }

    pub(crate) fn assigns(&self, name: &str) -> Option<&str> {
        let declares = matches!(
            self.program(),
            "export" | "declare" | "typeset" | "local" | "readonly"
        );
        let words = &self.words[..if declares {
            self.words.len()
        } else {
            self.wrapper_words
        }];
        self.assignments
            .iter()
            .chain(words)
            .rev()
            .find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
    }
}

pub(crate) fn file_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// Whether `text` starts with `NAME=`, `NAME+=` or `NAME[index]=`.
pub(crate) fn starts_with_assignment(text: &str) -> bool {
    let after_name = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    if after_name.len() == text.len() || text.starts_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let operator = match after_name.strip_prefix('[') {
        Some(index) => index.split_once([']', ' ']).map_or("", |(_, rest)| rest),
        None => after_name,
    };
    operator.starts_with('=') || operator.starts_with("+=")
}
