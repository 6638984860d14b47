//! The short name that calls are grouped by.

use crate::command::{Command, Sink};

const UNNAMED: &str = "shell";
/// Longer names are more likely pasted keys than programs or subcommands.
const LONGEST_NAME: usize = 24;

pub(crate) fn of_script(commands: &[Command]) -> String {
    let candidates = commands
        .iter()
        .filter(|command| !command.runs_nested_script && !command.words.is_empty());
    // `min_by_key` takes the first of equals.
    candidates
        .min_by_key(|command| minor_role(command))
        .map_or_else(|| UNNAMED.to_owned(), of_command)
}

/// Zero for a command that can be the point of a script, higher for those that only prepare or tidy.
fn minor_role(command: &Command) -> u8 {
    match command.program() {
        "cd" | "pushd" | "popd" | "export" | "unset" | "set" | "source" | "." | "true" | ":"
        | "exit" | "trap" | "local" | "declare" | "ulimit" | "umask" | "wait" | "read" | "nvm" => 4,
        "echo" | "printf" | "sleep" | "test" | "[" | "[[" | "((" | "clear" | "pwd" | "date"
        | "yes" => 3,
        _ if command.stdout == Sink::Substitution => 2,
        "mkdir" | "rm" | "touch" | "chmod" | "cp" | "mv" | "tee" => 1,
        "cat" if command.stdout != Sink::Shown => 1,
        "head" | "tail" | "grep" | "sort" | "wc" | "sed" | "awk" if command.reads_pipe => 1,
        _ => 0,
    }
}

fn of_command(command: &Command) -> String {
    let program = match command.program() {
        "[" | "[[" | "((" => "test",
        "python3" => "python",
        "pip3" => "pip",
        other => other,
    };
    let is_file_name = program
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"._+-".contains(&byte));
    if program.is_empty() || program.len() > LONGEST_NAME || !is_file_name {
        return UNNAMED.to_owned();
    }
    let mut label = program.to_owned();
    let mut args = command.args();
    while takes_subcommand(&label) {
        let Some((name, rest)) = subcommand(args).filter(|(name, _)| is_plain_name(name)) else {
            break;
        };
        label.push(' ');
        label.push_str(name);
        args = rest;
    }
    label
}

fn takes_subcommand(label: &str) -> bool {
    const WITH_SUBCOMMANDS: &str = "git,git stash,git worktree,git submodule,cargo,cargo nextest,rustup,go,go mod,\
        npm,npm run,pnpm,pnpm run,yarn,yarn run,bun,bun run,deno,deno task,pip,uv,uv pip,poetry,pdm,hatch,ruff,conda,\
        mamba,micromamba,make,just,task,rake,rails,bundle,gem,mvn,mvnw,gradle,gradlew,sbt,dotnet,swift,mix,composer,\
        bazel,meson,docker,docker compose,docker-compose,podman,kubectl,helm,terraform,gh,gh pr,gh issue,gh run,aws,\
        gcloud,az,apt,apt-get,dnf,yum,apk,brew,systemctl,playwright,vite,next,flutter,dart,zig,reins";
    WITH_SUBCOMMANDS.split(',').any(|known| known == label)
}

fn is_plain_name(word: &str) -> bool {
    word.len() <= LONGEST_NAME
        && word.starts_with(|c: char| c.is_ascii_lowercase())
        && word
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b":_-".contains(&byte))
        && word.bytes().filter(u8::is_ascii_digit).count() <= 2
}

pub(crate) fn subcommand(mut args: &[String]) -> Option<(&str, &[String])> {
    loop {
        let (first, rest) = args.split_first()?;
        args = match first.as_str() {
            "-C" | "-c" | "-f" | "-n" | "-R" | "-pl" | "--prefix" | "--dir" | "--cwd"
            | "--filter" | "--git-dir" | "--work-tree" | "--namespace" | "--context" | "--file"
            | "--directory" | "--project" | "--color" => rest.get(1..)?,
            "-j" if rest.first().is_some_and(|jobs| jobs.parse::<u32>().is_ok()) => &rest[1..],
            "-q" | "-qq" | "-v" | "-s" | "-y" | "-k" | "-B" | "-r" | "--quiet" | "--silent"
            | "--verbose" | "--no-pager" | "--offline" | "--locked" | "--batch-mode"
            | "--no-daemon" => rest,
            option
                if option.contains('=') || option.starts_with('+') || option.starts_with("-j") =>
            {
                rest
            }
            option if option.starts_with('-') => return None,
            name => return Some((name, rest)),
        };
    }
}
