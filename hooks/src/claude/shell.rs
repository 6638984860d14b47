//! The script that Claude Code gives its shell: our line in it, and finding the command in it.

use std::path::{Path, PathBuf};

use reins_exec_proxy::ShellCall;

use crate::shell_word;

/// Starts our line, so that `revert` knows the env files that are ours.
pub const STANZA_START: &str = r#"if [ -n "${ZSH_VERSION-}" ]; then _reins() "#;

/// Listing a trap to a closed stdout fails, which tells of one without the fork of `$(…)`.
/// The old bash of macOS does not report that failure.
const NO_OTHER_TRAP: &str = if cfg!(target_os = "linux") {
    "trap -p EXIT 2>/dev/null >&-"
} else {
    r#"[ -z "$(trap -p EXIT)" ]"#
};

/// What `finish` must not take from its environment, which the command may have changed.
#[derive(Debug, PartialEq)]
pub struct Context {
    pub session: String,
    pub launch_dir: PathBuf,
    pub claude_dir: PathBuf,
    pub config_dir: PathBuf,
    pub data_dir: PathBuf,
}

impl Context {
    pub fn from_arguments(arguments: &[std::ffi::OsString]) -> Option<Self> {
        let [session, launch_dir, claude_dir, config_dir, data_dir] = arguments else {
            return None;
        };
        Some(Self {
            session: session.to_str()?.to_owned(),
            launch_dir: launch_dir.into(),
            claude_dir: claude_dir.into(),
            config_dir: config_dir.into(),
            data_dir: data_dir.into(),
        })
    }

    /// One line with no newline, so that line numbers in the shell's errors move as little as can
    /// be. Whatever happens to reins, it prints nothing and leaves the status alone.
    pub fn stanza(&self, binary: &Path) -> String {
        let folders = [
            Path::new(&self.session),
            &self.launch_dir,
            &self.claude_dir,
            &self.config_dir,
            &self.data_dir,
        ];
        let (binary, context) = (shell_word(binary), folders.map(shell_word).join(" "));
        let call = |script| {
            format!(r#"{{ {binary} finish $? $$ "${script}" {context} || :; }} 2>/dev/null"#)
        };
        let (zsh, bash) = (
            call("ZSH_EXECUTION_STRING"),
            ShellCall::join([call("BASH_EXECUTION_STRING").as_str()]),
        );
        format!(
            r#"{STANZA_START}{{ {zsh}; }}; zshexit_functions+=(_reins); elif {NO_OTHER_TRAP}; then trap {bash} EXIT; fi"#
        )
    }
}

#[derive(Debug, PartialEq)]
pub struct Script {
    pub command: String,
    /// The shell writes its folder here as its last step, if the command succeeded.
    pub cwd_file: Option<String>,
}

impl Script {
    /// Knows `… && eval 'COMMAND' [< /dev/null] && pwd -P >| FILE`, and no other shape.
    pub fn parse(script: &str) -> Option<Self> {
        const EVAL: &str = " && eval ";
        let (body, cwd_file) = script
            .rsplit_once(" && pwd -P >| ")
            .filter(|(_, file)| !file.contains(['\n', ';', '&']))?;
        let body = body.strip_suffix(" < /dev/null").unwrap_or(body);
        // Other env files and the command itself may hold `eval` too. Ours is the one word that ends the body.
        let command = body
            .match_indices(EVAL)
            .take(64)
            .find_map(|(at, _)| unquote(&body[at + EVAL.len()..]))?;
        Some(Self {
            command,
            cwd_file: unquote(cwd_file),
        })
    }
}

/// Reads text that is exactly one word, quoted as the client does it: a plain one is left bare.
fn unquote(mut word: &str) -> Option<String> {
    if word
        .chars()
        .all(|c| c.is_alphanumeric() || "_-+=/.,:@%".contains(c))
    {
        return Some(word.to_owned());
    }
    let mut text = String::with_capacity(word.len());
    while !word.is_empty() {
        let (piece, rest) = match word.strip_prefix('\'') {
            Some(quoted) => quoted.split_once('\'')?,
            None => (
                "'",
                word.strip_prefix("\"'\"").or(word.strip_prefix("\\'"))?,
            ),
        };
        text.push_str(piece);
        word = rest;
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn finds_the_command_in_scripts_from_the_real_client() {
        for line in include_str!("../../../tests/samples/claude-code/bash-scripts.jsonl").lines() {
            let sample: serde_json::Value = serde_json::from_str(line).unwrap();
            assert_eq!(
                Script::parse(sample["script"].as_str().unwrap())
                    .unwrap()
                    .command,
                sample["command"]
            );
        }
    }

    #[test]
    fn our_line_leaves_an_earlier_trap_and_the_status_alone() {
        let context =
            Context::from_arguments(&["s", "/it's here", "/c", "/x", "/y"].map(Into::into))
                .unwrap();
        for (before, expected) in [("", "finish 3 "), ("trap 'echo theirs' EXIT;", "theirs\n")] {
            let script = format!(
                "{before} true && {}\n: && exit 3",
                context.stanza(Path::new("/bin/echo"))
            );
            let output = std::process::Command::new("/bin/bash")
                .env_clear()
                .args(["-c", &script])
                .output()
                .unwrap();
            assert!(output.stdout.starts_with(expected.as_bytes()), "{output:?}");
            assert_eq!((output.status.code(), output.stderr.len()), (Some(3), 0));
        }
    }

    #[test]
    fn a_plain_word_comes_unquoted() {
        let script =
            Script::parse("x && eval ./run-tests.sh < /dev/null && pwd -P >| '/my tmp/c'").unwrap();
        assert_eq!(
            script,
            Script {
                command: "./run-tests.sh".into(),
                cwd_file: Some("/my tmp/c".into())
            }
        );
    }

    #[test]
    fn other_shapes_are_not_guessed_at() {
        for script in [
            "make",
            "x && eval 'a'",
            "x && eval \"$a\" && pwd -P >| f",
            "x && eval 'a' 'b' && pwd -P >| f",
        ] {
            assert_eq!(Script::parse(script), None);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), ..ProptestConfig::default() })]

        #[test]
        fn any_command_comes_back_whole(
            pieces in prop::collection::vec(
                prop::sample::select(vec!["'", "\"", "\\", "\n", "é", "ls", " && eval ", " < /dev/null", " && pwd -P >| x"]),
                0..12,
            ),
            redirect in prop::sample::select(vec!["", " < /dev/null"]),
        ) {
            let command = pieces.concat();
            let quoted = command.replace('\'', "'\"'\"'");
            let script = format!("source s && eval \"$(direnv)\"\n: && eval '{quoted}'{redirect} && pwd -P >| /tmp/c");
            prop_assert_eq!(Script::parse(&script), Some(Script { command, cwd_file: Some("/tmp/c".into()) }));
        }
    }
}
