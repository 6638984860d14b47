//! Programs that only start another program, and shells that run text given to them.

use crate::command::{Command, file_name, starts_with_assignment};

/// How a wrapper is called: words that must follow its name, options that take a value, and the
/// number of operands before the wrapped program.
struct Usage(&'static [&'static str], &'static str, usize);

fn usage_of(program: &str) -> Option<Usage> {
    Some(match program {
        "sudo" | "doas" => Usage(&[], "-u -g -C -D -h -p -R -T -U --user --group --chdir", 0),
        "env" => Usage(&[], "-u -C --unset --chdir", 0),
        "time" => Usage(&[], "-f -o --format --output", 0),
        "timeout" | "gtimeout" => Usage(&[], "-s -k --signal --kill-after", 1),
        "nice" | "ionice" => Usage(&[], "-n -c --adjustment", 0),
        "stdbuf" => Usage(&[], "-i -o -e", 0),
        "exec" => Usage(&[], "-a", 0),
        "nohup" | "setsid" | "builtin" | "command" | "noglob" | "unbuffer" | "caffeinate" => {
            Usage(&[], "", 0)
        }
        "runuser" => Usage(&[], "-u -g -G --user --group", 0),
        "taskset" | "flock" => Usage(&[], "-w -E --timeout", 1),
        "xvfb-run" => Usage(&[], "-s -n -e -f", 0),
        "xargs" => Usage(&[], "-I -n -P -L -d -a -E -s", 0),
        "npx" | "bunx" | "pnpx" => Usage(&[], "-p --package", 0),
        "uvx" => Usage(&[], "--from --with --python -p", 0),
        "uv" => Usage(
            &["run"],
            "--with --python -p --project --directory --group --extra --package --env-file",
            0,
        ),
        "poetry" | "pipenv" | "pdm" | "pipx" | "rye" => Usage(&["run"], "--spec", 0),
        "conda" | "mamba" | "micromamba" | "pixi" => {
            Usage(&["run"], "-n -p -e --name --prefix --environment", 0)
        }
        "reins" => Usage(&["exec"], "--tool", 0),
        "bundle" => Usage(&["exec"], "", 0),
        "npm" | "pnpm" | "yarn" => Usage(&["exec", "dlx"], "-p --package", 0),
        _ => return None,
    })
}

/// The index of the word that names the program which does the work.
pub(crate) fn count_wrapper_words(words: &[String]) -> usize {
    let mut start = 0;
    while let Some(skipped) =
        own_words(&words[start..]).filter(|skipped| start + skipped < words.len())
    {
        start += skipped;
    }
    start
}

fn own_words(words: &[String]) -> Option<usize> {
    let program = file_name(words.first()?);
    if is_python(program) {
        return python_module(words);
    }
    let Usage(verbs, value_options, operands) = usage_of(program)?;
    let mut next = 1;
    if !verbs.is_empty() {
        verbs.contains(&words.get(1)?.as_str()).then_some(())?;
        next = 2;
    }
    while let Some(word) = words
        .get(next)
        .filter(|word| word.starts_with('-') || starts_with_assignment(word))
    {
        if program == "command" && matches!(word.as_str(), "-v" | "-V") {
            return None;
        }
        next += if value_options.split(' ').any(|option| option == word) {
            2
        } else {
            1
        };
    }
    Some(next + operands)
}

fn is_python(program: &str) -> bool {
    program
        .strip_prefix("python")
        .is_some_and(|version| version.bytes().all(|b| b.is_ascii_digit() || b == b'.'))
}

fn python_module(words: &[String]) -> Option<usize> {
    let mut next = 1;
    loop {
        match words.get(next)?.as_str() {
            "-m" => return Some(next + 1),
            "-W" | "-X" => next += 2,
            option if option.starts_with('-') && option != "-c" && option != "-" => next += 1,
            _ => return None,
        }
    }
}

/// The text that `eval` or `bash -c` will run.
pub(crate) fn nested_script(command: &Command) -> Option<String> {
    match command.program() {
        "eval" => Some(command.args().join(" ")),
        "sh" | "bash" | "zsh" | "dash" | "ksh" => {
            let mut args = command.args().iter();
            let mut takes_text = false;
            loop {
                let arg = args.next()?;
                if !arg.starts_with(['-', '+']) {
                    return takes_text.then(|| arg.clone());
                }
                if !arg.starts_with("--") {
                    takes_text |= arg.contains('c');
                    if arg.ends_with(['o', 'O']) {
                        args.next();
                    }
                }
            }
        }
        _ => None,
    }
}
