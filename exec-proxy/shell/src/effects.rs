//! What well-known programs mean by their exit status, and which of them change files.

use crate::command::Command;

pub(crate) fn exit_one_is_benign(commands: &[Command]) -> bool {
    let any_can_decide = commands.iter().any(stops_on_any_failure);
    let mut deciders = commands
        .iter()
        .filter(|command| command.decides_status || any_can_decide && !command.runs_nested_script)
        .filter(|command| !rarely_fails(command))
        .peekable();
    deciders.peek().is_some() && deciders.all(answers_with_status)
}

fn stops_on_any_failure(command: &Command) -> bool {
    (command.program() == "set" || command.runs_nested_script)
        && (command.has_short_flag('e') || command.has_flag(&["pipefail", "errexit"]))
}

fn rarely_fails(command: &Command) -> bool {
    matches!(
        command.program(),
        "" | "cd" | "echo" | "printf" | "export" | "set" | "true" | ":" | "pwd" | "sleep"
    )
}

fn answers_with_status(command: &Command) -> bool {
    command.negated
        || match command.program() {
            "grep" | "egrep" | "fgrep" | "zgrep" | "rg" | "ag" | "ack" | "diff" | "cmp"
            | "test" | "[" | "[[" | "((" | "which" | "type" | "hash" | "command" | "pgrep"
            | "pkill" | "pidof" | "lsof" | "printenv" => true,
            "jq" => command.has_flag(&["-e", "--exit-status"]),
            "git" => match command.subcommand().map(|(name, _)| name) {
                Some("grep" | "check-ignore") => true,
                Some("diff" | "diff-index" | "diff-files") => {
                    command.has_flag(&["--exit-code", "--quiet", "--no-index"])
                }
                Some("merge-base") => command.has_flag(&["--is-ancestor"]),
                Some("config") => command.has_flag(&["--get"]),
                _ => false,
            },
            _ => false,
        }
}

pub(crate) fn may_edit_files(command: &Command) -> bool {
    let writes_file = command
        .redirects
        .iter()
        .any(|redirect| redirect.writes && !redirect.is_copy() && !is_scratch(&redirect.target));
    writes_file || program_edits(command)
}

/// Capturing a run's output is no edit: `cargo test > /tmp/out` twice is still the same attempt.
fn is_scratch(path: &str) -> bool {
    path.starts_with("/dev/")
        || path.starts_with(">(")
        || path.ends_with(".log")
        || path.ends_with(".out")
}

fn program_edits(command: &Command) -> bool {
    let verb = command.subcommand().map_or("", |(name, _)| name);
    let only_checks = command.has_flag(&["--check", "--diff", "--dry-run", "--check-only"]);
    match command.program() {
        "mv" | "cp" | "rm" | "rmdir" | "mkdir" | "touch" | "ln" | "chmod" | "chown" | "patch"
        | "apply_patch" | "install" | "truncate" | "dd" | "rsync" | "scp" | "unzip" | "gunzip"
        | "tar" | "wget" | "ed" | "sd" => true,
        "tee" => command
            .args()
            .iter()
            .any(|arg| !arg.starts_with('-') && !is_scratch(arg)),
        "sed" | "gsed" | "perl" | "ruby" | "clang-format" | "yq" => {
            command.has_short_flag('i') || command.has_flag(&["--in-place"])
        }
        "find" => command.has_flag(&["-delete", "rm", "mv", "-i"]),
        "curl" => {
            command.has_short_flag('O')
                || command.has_flag(&["-o", "--output"]) && !command.has_flag(&["/dev/null"])
        }
        "black" | "isort" | "rustfmt" | "autopep8" | "yapf" | "pre-commit" => !only_checks,
        "gofmt" | "goimports" | "prettier" | "shfmt" => command.has_flag(&["-w", "--write"]),
        "git" => {
            const EDITING: &str = "checkout switch restore apply am pull merge rebase reset revert cherry-pick stash \
                clean mv rm clone submodule bisect";
            EDITING.split(' ').any(|editing| editing == verb)
        }
        "yarn" if command.args().is_empty() => true,
        "cargo" | "go" | "npm" | "pnpm" | "yarn" | "bun" | "deno" | "pip" | "pip3" | "uv"
        | "poetry" | "pdm" | "conda" | "mamba" | "micromamba" | "gem" | "bundle" | "composer"
        | "apt" | "apt-get" | "dnf" | "yum" | "apk" | "brew" | "ruff" | "biome" | "terraform"
        | "dotnet" | "mix" | "rustup" => {
            const EDITING: &str = "install i ci add remove rm uninstall update upgrade sync lock get mod generate \
                init new require fmt format fix";
            let installs_with_uv =
                verb == "pip" && command.has_flag(&["install", "uninstall", "sync"]);
            (EDITING.split(' ').any(|editing| editing == verb)
                || installs_with_uv
                || fixes(command))
                && !only_checks
        }
        _ => fixes(command),
    }
}

fn fixes(command: &Command) -> bool {
    command.has_flag(&[
        "--fix",
        "--write",
        "--autocorrect",
        "--in-place",
        "--updateSnapshot",
    ])
}
