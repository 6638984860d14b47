//! What a shell command is, and what its exit status means.

use memchr::memmem;
use reins_distill::saved;
use reins_journal::{Call, Ending, State, digest};
use reins_shell::Script;

/// Test runners and linters end with their verdict, so this much of the output is enough.
pub(crate) const SCORED_TAIL_BYTES: usize = 4096;
/// Each marks a program that crashed.
const CRASH_SIGNS: [&str; 4] = [
    "Segmentation fault",
    "core dumped",
    "overflowed its stack",
    "out of memory",
];
/// Each marks a check that ran and found something.
const FINDING_SIGNS: [&str; 9] = [
    "test result: FAILED",
    "FAILED ",
    "FAIL",
    " failed in ",
    " failed,",
    " failing",
    "not ok ",
    " problems (",
    "Failures:",
];
/// A test command that could not build has not run its check.
const BUILD_SIGNS: [&str; 3] = ["could not compile", "[build failed]", "during collection"];

pub struct ShellCall<'a> {
    pub text: &'a str,
    script: Option<Script>,
    pub expects_failure: bool,
}

impl<'a> ShellCall<'a> {
    pub fn new(text: &'a str) -> Self {
        let script = Script::parse(text);
        let announced = script
            .as_ref()
            .and_then(|script| script.assigns("REINS_EXPECT_FAILURE"));
        Self {
            text,
            expects_failure: announced == Some("1")
                || exec_flags(script.as_ref())
                    .is_some_and(|flags| flags.iter().any(|flag| flag == "--expect-failure")),
            script,
        }
    }

    /// The command line for `words`, quoted so that a shell would read the same words.
    pub fn join<'w>(words: impl IntoIterator<Item = &'w str>) -> String {
        let is_plain = |word: &str| {
            !word.is_empty()
                && word
                    .chars()
                    .all(|c| c.is_alphanumeric() || "_-+=/.,:@%".contains(c))
        };
        // Always single quotes, unlike `shlex`: the redactor reads the words inside them as typed.
        let quote = |word: &str| {
            if is_plain(word) {
                word.to_owned()
            } else {
                format!("'{}'", word.replace('\'', r"'\''"))
            }
        };
        words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
    }

    /// Whether the text itself runs `reins exec`.
    pub fn runs_exec(&self) -> bool {
        exec_flags(self.script.as_ref()).is_some()
    }

    pub fn call(&self, id: String, tool: &str) -> Call {
        let script = self.script.as_ref();
        let flags = exec_flags(script).unwrap_or_default();
        let named = flags
            .windows(2)
            .find(|pair| pair[0] == "--tool")
            .map(|pair| pair[1].as_str());
        Call {
            id,
            tool: named.unwrap_or(tool).to_owned(),
            command: Some(self.text.to_owned()),
            label: script.map(Script::label),
            digest: digest(self.text),
            is_shell: true,
            may_edit: script.is_none_or(Script::may_edit_files),
            runs_exec: self.runs_exec(),
            recalls: saved::mentioned_id(self.text).map(str::to_owned),
        }
    }

    /// The state and score of a call that ended with `exit_code`. Output only grades a failure.
    pub fn ending(&self, exit_code: i32, output: &[u8]) -> Ending {
        let is_an_answer =
            exit_code == 1 && self.script.as_ref().is_some_and(Script::exit_one_is_benign);
        let (state, score) = match exit_code - 128 {
            _ if exit_code == 0 || is_an_answer => (State::Ok, Some(5)),
            libc::SIGHUP | libc::SIGINT | libc::SIGTERM => (State::Interrupted, None),
            // The reader had seen enough, as with `| head`.
            libc::SIGPIPE => (State::Ok, Some(4)),
            _ if self.expects_failure => (State::Expected, Some(4)),
            _ => (State::Failed, Some(failure_score(exit_code, output))),
        };
        Ending {
            state,
            score,
            exit_code: Some(exit_code),
            ..Ending::default()
        }
    }
}

/// The words between the first `reins exec` and the program that it runs.
fn exec_flags(script: Option<&Script>) -> Option<&[String]> {
    script?.commands().iter().find_map(|command| {
        let wrappers =
            &command.words[..command.words.len().checked_sub(command.args().len() + 1)?];
        let at = wrappers
            .windows(2)
            .position(|pair| pair[0].rsplit('/').next() == Some("reins") && pair[1] == "exec")?;
        Some(&wrappers[at + 2..])
    })
}

/// 1: it could not start, or crashed. 2: an error. 3: a check ran and reported failures.
fn failure_score(exit_code: i32, output: &[u8]) -> u8 {
    let tail = &output[output.len().saturating_sub(SCORED_TAIL_BYTES)..];
    let shows = |signs: &[&str]| {
        signs
            .iter()
            .any(|sign| memmem::find(tail, sign.as_bytes()).is_some())
    };
    match exit_code {
        126 | 127 | 129..=192 => 1,
        _ if shows(&CRASH_SIGNS) => 1,
        _ if shows(&FINDING_SIGNS) && !shows(&BUILD_SIGNS) => 3,
        _ => 2,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_status_decides_and_output_only_grades() {
        let cases = [
            ("cat crash.log", 0, "Segmentation fault", State::Ok, Some(5)),
            ("cd src && grep -r x .", 1, "", State::Ok, Some(5)),
            ("grep x missing", 2, "", State::Failed, Some(2)),
            (
                "cargo test",
                101,
                "test result: FAILED. 1 passed",
                State::Failed,
                Some(3),
            ),
            (
                "go test",
                1,
                "FAIL\tx [build failed]",
                State::Failed,
                Some(2),
            ),
            ("nope", 127, "", State::Failed, Some(1)),
            ("./a.out", 139, "", State::Failed, Some(1)),
            ("sleep 9", 130, "", State::Interrupted, None),
            (
                "REINS_EXPECT_FAILURE=1 make",
                2,
                "",
                State::Expected,
                Some(4),
            ),
        ];
        for (command, exit_code, output, state, score) in cases {
            let ending = ShellCall::new(command).ending(exit_code, output.as_bytes());
            assert_eq!((ending.state, ending.score), (state, score), "{command}");
        }
    }

    #[test]
    fn joined_words_read_back_the_same() {
        let words = ["sh", "-c", "echo 'a b' \"$X\"\n", "", "é*"];
        assert_eq!(shlex::split(&ShellCall::join(words)).unwrap(), words);
    }
}
