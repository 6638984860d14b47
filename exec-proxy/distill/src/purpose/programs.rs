//! What one simple command is for.

use reins_shell::{Command, Sink};

use super::Purpose;
use super::lists::*;

/// `None` for a command that says nothing about the output either way.
pub(super) fn purpose_of(command: &Command) -> Option<Purpose> {
    let program = command.program();
    let (verb, after_verb) = command.subcommand().unwrap_or_default();
    if program == "test" && command.words.iter().any(|word| word == "-m") {
        return Some(Purpose::Tests);
    }
    // A project's own `./test` or `scripts/clear` is not the builtin.
    let is_local = command.path().contains('/') && !command.path().starts_with('/');
    if program.is_empty() || is_in(QUIET_PROGRAMS, program) && !is_local || edits_quietly(command) {
        return None;
    }
    // A local `./rg PATTERN` is likely the real thing, but a bare `./info` is not.
    let is_namesake = is_local && command.args().is_empty() && !command.reads_pipe;
    if is_in(DATA_PROGRAMS, program) && !is_namesake || asks_for_data(command) {
        return Some(Purpose::Data);
    }
    Some(match program {
        "git"
            if is_in("clone fetch pull push submodule lfs gc", verb)
                && !command.has_flag(&["status", "foreach", "ls-files"]) =>
        {
            Purpose::Build
        }
        "git"
            if is_in(
                "add init commit checkout switch restore reset clean apply",
                verb,
            ) =>
        {
            return None;
        }
        "git" => Purpose::Data,
        "curl" => build_if(
            command.stdout == Sink::File
                || downloads_to_file(command, 'o')
                || command.has_short_flag('O'),
        ),
        "wget" => build_if(
            !command
                .args()
                .iter()
                .any(|arg| arg == "-" || arg.ends_with("O-") || arg.ends_with("=-")),
        ),
        "docker" | "podman" | "nerdctl" | "docker-compose" | "kubectl" | "ssh" => {
            remote_purpose(command)
        }
        "unzip" => build_if(!"lpcvZ".chars().any(|flag| command.has_short_flag(flag))),
        "rsync" if command.has_short_flag('n') || command.has_flag(&["--list-only"]) => {
            Purpose::Data
        }
        "journalctl" => build_if(!is_narrowed(command)),
        "make" | "gmake" | "ninja" if command.has_flag(&["-n", "-p", "-t"]) => Purpose::Data,
        "cc" | "gcc" | "g++" | "clang" | "clang++"
            if command.has_flag(&["-E", "-M", "-MM", "-"]) =>
        {
            Purpose::Data
        }
        "go" if verb == "doc" => Purpose::Data,
        "node" | "tsx" if command.has_flag(&["--test"]) => Purpose::Tests,
        _ if is_in(TEST_PROGRAMS, program) => Purpose::Tests,
        _ if is_in(BUILD_PROGRAMS, program) => purpose_by_names(command.args()).max(Purpose::Build),
        _ if is_in(PACKAGE_MANAGERS, program) || is_in(TASK_RUNNERS, program) => {
            let (verb, rest) = match after_verb.split_first() {
                Some((inner, rest)) if is_in("pip mod env tool", verb) => (inner.as_str(), rest),
                _ => (verb, after_verb),
            };
            match verb {
                _ if is_in(QUERY_VERBS, verb) => Purpose::Data,
                _ if is_in(CHANGING_VERBS, verb) => Purpose::Build,
                "run" if is_in("cargo go dotnet swift zig", program) => Purpose::Unknown,
                "run" => purpose_by_names(rest.get(..1).unwrap_or_default()),
                "" if command.args().iter().all(|arg| {
                    arg.starts_with('-') || arg.contains('=') || arg.parse::<u32>().is_ok()
                }) =>
                {
                    Purpose::Build
                }
                "t" | "nextest" => Purpose::Tests,
                _ => purpose_by_names(command.args()),
            }
        }
        _ if views_text(command) => Purpose::Data,
        _ if is_interpreter(program) => script_purpose(command.args()),
        _ => purpose_by_script_name(program),
    })
}

/// Whether the program is the user's own, so that its name is all there is to go by.
pub(super) fn is_script(command: &Command) -> bool {
    const ALSO_KNOWN: &str = "git curl wget unzip docker podman nerdctl docker-compose kubectl";
    ![
        TEST_PROGRAMS,
        BUILD_PROGRAMS,
        TASK_RUNNERS,
        PACKAGE_MANAGERS,
        ALSO_KNOWN,
    ]
    .iter()
    .any(|list| is_in(list, command.program()))
}

/// Whether the program, or a script or task that it is given, has a name such as `show_users`.
pub(super) fn is_named_for_report(command: &Command) -> bool {
    let names = command
        .args()
        .iter()
        .map(String::as_str)
        .filter(|arg| !arg.contains(' '));
    names
        .chain([command.program()])
        .flat_map(parts)
        .any(|part| is_in(REPORTING_WORDS, part))
}

fn build_if(is_build: bool) -> Purpose {
    if is_build {
        Purpose::Build
    } else {
        Purpose::Data
    }
}

fn edits_quietly(command: &Command) -> bool {
    match command.program() {
        "sed" => command.has_short_flag('i'),
        "tar" => command
            .args()
            .first()
            .is_some_and(|mode| mode.contains(['x', 'c']) && !mode.contains(['v', 'O', 't'])),
        _ => false,
    }
}

fn asks_for_data(command: &Command) -> bool {
    let args = command.args();
    let names_format = |(place, arg): (usize, &String)| {
        let (flag, value) = arg
            .split_once('=')
            .unwrap_or_else(|| (arg, args.get(place + 1).map_or("", String::as_str)));
        is_in(
            "-f -o --format --output --output-format --message-format --reporter --out-format",
            flag,
        ) && is_in(
            "json jsonl ndjson json-lines csv tsv xml yaml sarif junit",
            value,
        )
    };
    command.has_flag(&DATA_FLAGS) || args.iter().enumerate().any(names_format)
}

fn downloads_to_file(command: &Command, letter: char) -> bool {
    (command.has_short_flag(letter) || command.has_flag(&["--output", "--remote-name"]))
        && !command.has_flag(&["-", "/dev/stdout"])
}

fn is_narrowed(command: &Command) -> bool {
    command.has_flag(&["--tail", "-n", "--lines", "-g", "--grep"])
}

/// For programs that act on another machine or a container.
fn remote_purpose(command: &Command) -> Purpose {
    let words = || {
        command
            .args()
            .iter()
            .flat_map(|arg| arg.split([' ', ';', '|', '&', '\n']))
    };
    let verb = words().find(|word| is_in("run exec logs build bake pull push up", word));
    match verb {
        _ if command.program() == "ssh" || matches!(verb, Some("run" | "exec")) => {
            if words().any(|word| is_in(DATA_PROGRAMS, word) || word == "git" || word == "curl") {
                Purpose::Data
            } else {
                Purpose::Unknown
            }
        }
        Some("logs") => build_if(!is_narrowed(command)),
        other => build_if(other.is_some()),
    }
}

/// Whether an unknown program is given text to show or narrow, as in `make | ./errors` or `./view ci.log`.
fn views_text(command: &Command) -> bool {
    let reads_file = |arg: &String| {
        arg.ends_with(".log") && !arg.contains('=')
            || arg.contains("open(")
            || arg.contains("readFile")
    };
    match command.program() {
        "sh" | "bash" | "zsh" if command.reads_pipe => false,
        "perl" | "ruby" if command.has_short_flag('n') || command.has_short_flag('p') => true,
        _ => command.reads_pipe || command.args().iter().any(reads_file),
    }
}

fn is_interpreter(program: &str) -> bool {
    program.starts_with("python")
        || is_in(
            "bash sh zsh dash node tsx ts-node ruby perl php java lua elixir tclsh",
            program,
        )
}

fn script_purpose(args: &[String]) -> Purpose {
    if args.iter().any(|arg| arg.contains("junit")) {
        return Purpose::Tests;
    }
    match args.iter().position(|arg| !arg.starts_with('-')) {
        Some(place) if is_in(TASK_RUNNERS, &args[place]) => purpose_by_names(&args[place + 1..]),
        Some(place) if !args[place].contains([' ', '(']) => {
            purpose_by_script_name(args[place].rsplit('/').next().unwrap_or_default())
        }
        _ => Purpose::Unknown,
    }
}

fn parts(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphabetic())
}

/// Judges a file name such as `run_tests.sh` or `server.js`.
fn purpose_by_script_name(name: &str) -> Purpose {
    let has = |list| parts(name).any(|part| is_in(list, part));
    if has(REPORTING_WORDS) {
        Purpose::Unknown
    } else if has("test tests runtests unittests spec specs") {
        Purpose::Tests
    } else if has(
        "build compile install bootstrap serve server runserver service app worker daemon consumer gateway proxy scheduler",
    ) {
        Purpose::Build
    } else {
        Purpose::Unknown
    }
}

/// Judges task names such as `test:unit` or `assembleDebug`, where more words have a settled meaning.
fn purpose_by_names(names: &[String]) -> Purpose {
    let names = || names.iter().filter(|name| !name.starts_with('-'));
    let purpose_of_part = |part: &str| {
        if is_in("check verify ci", part) || part.ends_with("Test") || is_in(TEST_PROGRAMS, part) {
            Purpose::Tests
        } else if is_in(
            "all package lint typecheck clean release setup dev start",
            part,
        ) || part.starts_with("assemble")
        {
            Purpose::Build
        } else {
            purpose_by_script_name(part)
        }
    };
    let all_parts = || names().flat_map(|name| parts(name));
    if all_parts().any(|part| is_in(REPORTING_WORDS, part)) {
        return Purpose::Unknown;
    }
    all_parts()
        .map(purpose_of_part)
        .max()
        .unwrap_or(Purpose::Unknown)
}
