//! What a command line is for, which decides how much of its output may be cut.

use reins_shell::{Command, Script, Sink};

use crate::Pattern;

/// In order of how sure we are that the output holds noise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    /// The output is what was asked for, and is never touched or recorded.
    Data,
    /// A script or an unknown program: only unmistakable noise goes.
    Unknown,
    /// Builds, installs, transfers, linters and service logs.
    Build,
    Tests,
}

pub(crate) struct Call {
    pub purpose: Purpose,
    /// Each program that writes to the output, with its arguments; then again as written, if that differs.
    pub invocations: Vec<String>,
    /// The value that the text gives to `REINS_RAW`.
    pub raw_switch: Option<String>,
}

impl Call {
    /// `None` if the text is not understood, since it could then be printing data.
    pub fn read(command: Option<&str>) -> Option<Call> {
        let mut call = Call {
            purpose: Purpose::Unknown,
            invocations: Vec::new(),
            raw_switch: None,
        };
        let Some(text) = command else {
            return Some(call);
        };
        let script = Script::parse(text)?;
        let mut purposes = Vec::new();
        for command in writers(script.commands()) {
            let Some(purpose) = purpose_of(command) else {
                continue;
            };
            purposes.push(purpose);
            let (bare, written) = (
                [&[command.program().to_owned()], command.args()]
                    .concat()
                    .join(" "),
                command.words.join(" "),
            );
            let written = (written != bare).then_some(written);
            call.invocations.extend([bare].into_iter().chain(written));
        }
        call.purpose = match purposes.iter().min() {
            Some(Purpose::Build) if purposes.contains(&Purpose::Tests) => Purpose::Tests,
            Some(&most_careful) => most_careful,
            None => Purpose::Data,
        };
        call.raw_switch = script.assigns("REINS_RAW").map(str::to_owned);
        Some(call)
    }

    pub fn runs(&self, start: &Pattern) -> bool {
        self.invocations
            .iter()
            .any(|invocation| start.matches_first_words(invocation))
    }
}

/// The commands whose text reaches the output as they wrote it.
fn writers(commands: &[Command]) -> Vec<&Command> {
    let echoes_substitution = commands.iter().any(|command| {
        matches!(command.program(), "echo" | "printf")
            && command.stdout == Sink::Shown
            && command.args().iter().any(|arg| arg.contains("$("))
    });
    let mut pipe_is_shown = false;
    let mut writers = Vec::new();
    for command in commands
        .iter()
        .rev()
        .filter(|command| !command.runs_nested_script)
    {
        let is_shown = match command.stdout {
            Sink::Shown => true,
            Sink::Pipe => pipe_is_shown,
            Sink::Substitution => echoes_substitution && is_in(DATA_PROGRAMS, command.program()),
            // Its stderr may still be shown, as in `curl URL > file`.
            Sink::File => purpose_of(command) > Some(Purpose::Data),
        };
        let relays = command.reads_pipe
            && (command.program() == "tee"
                || command.program() == "cat" && command.args().is_empty());
        if command.stdout != Sink::Substitution
            && (command.stdout != Sink::Pipe || command.reads_pipe)
        {
            pipe_is_shown = relays && is_shown;
        }
        if is_shown && !relays {
            writers.push(command);
        }
    }
    writers.reverse();
    writers
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Programs that print nothing, or a line or two beside the real work.
const QUIET_PROGRAMS: &str = "cd pushd popd export unset set source . true false : exit return trap local declare \
    readonly ulimit umask wait read sleep test [ [[ (( echo printf mkdir rmdir rm touch chmod chown cp mv ln kill \
    pkill date pwd nproc clear nvm venv virtualenv deactivate break continue shift mktemp";

const DATA_PROGRAMS: &str = "cat tac bat batcat zcat bzcat xzcat zstdcat less more head tail nl grep egrep fgrep \
    zgrep rg ag ack ast-grep sed gsed awk gawk mawk cut tr sort uniq wc paste join comm column fold fmt rev shuf seq \
    yes tee jq yq xq gron json.tool xmllint mlr xsv qsv csvlook csvcut diff cmp sdiff colordiff delta ls eza exa \
    tree find fd fdfind locate stat file du df readlink realpath basename dirname which whereis type command env \
    printenv id whoami uname hostname ps pgrep pstree top free uptime vmstat iostat lsof ss netstat ip ifconfig dig \
    nslookup host ping lscpu lsblk mount dmesg history man info help xxd od hexdump strings base64 md5sum sha1sum \
    sha256sum shasum iconv nm objdump readelf ldd otool strace ltrace gdb lldb perf psql mysql mariadb sqlite3 duckdb \
    redis-cli mongosh pg_dump mysqldump gh glab aws gcloud az http https xh openssl gpg tar unzip zipinfo gzip gunzip \
    pdftotext cloc tokei nvidia-smi systemctl apt-cache dpkg-query svn hg jj reins";

const TEST_PROGRAMS: &str = "pytest py.test unittest nose2 tox nox behave jest vitest mocha ava tap tape jasmine \
    karma playwright cypress c8 nyc ctest rspec cucumber prove yath bats shunit2 shellspec phpunit pest gotestsum \
    ginkgo busted";

const BUILD_PROGRAMS: &str = "cmake ninja meson scons configure autoreconf autogen.sh cc c++ gcc g++ clang clang++ \
    clang-tidy cppcheck rustc javac kotlinc scalac tsc webpack rollup esbuild eslint stylelint biome ruff mypy \
    pyright pylint flake8 pre-commit rubocop shellcheck golangci-lint staticcheck sphinx-build mkdocs maturin \
    xcodebuild cpan cpanm rsync scp aria2c journalctl uvicorn gunicorn http.server ansible-playbook buildah";

/// Programs whose arguments name a task of the project's own.
const TASK_RUNNERS: &str = "make gmake just task rake rails mvn mvnw gradle gradlew ant sbt bazel bazelisk mix dotnet \
    swift zig cabal stack dune lein nx turbo lerna hatch flutter dart deno vite next ng manage.py setup.py artisan";

const PACKAGE_MANAGERS: &str = "cargo rustup go npm pnpm yarn bun pip pip3 pipx uv poetry pdm pipenv conda mamba \
    micromamba gem bundle composer apt apt-get dpkg dnf yum apk pacman brew terraform helm";

const CHANGING_VERBS: &str = "install i ci add remove uninstall purge reinstall update upgrade dist-upgrade sync lock \
    create download fetch get vendor wheel rebuild require tidy init doc publish b c clippy vet generate";

const QUERY_VERBS: &str = "list ls ll tree metadata show view info search why explain outdated audit freeze env config \
    version help graph export query cquery inspect policy licenses pkg dependencies dependency:tree tasks routes plan \
    output state template expand";

const DATA_FLAGS: [&str; 13] = [
    "--help",
    "--version",
    "--json",
    "-json",
    "--list",
    "-list",
    "--collect-only",
    "--co",
    "--dry-run",
    "--listTests",
    "--gtest_list_tests",
    "--just-print",
    "--porcelain",
];

/// `None` for a command that says nothing about the output either way.
fn purpose_of(command: &Command) -> Option<Purpose> {
    let program = command.program();
    let (verb, after_verb) = command.subcommand().unwrap_or_default();
    if program.is_empty() || is_in(QUIET_PROGRAMS, program) || edits_quietly(command) {
        return None;
    }
    if is_in(DATA_PROGRAMS, program) || asks_for_data(command) {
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
        _ if is_interpreter(program) => script_purpose(command.args()),
        _ => purpose_by_names(&[program]),
    })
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

fn is_interpreter(program: &str) -> bool {
    program.starts_with("python")
        || is_in(
            "bash sh zsh dash node tsx ts-node ruby perl php java lua elixir",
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
            purpose_by_names(&[args[place].rsplit('/').next().unwrap_or_default()])
        }
        _ => Purpose::Unknown,
    }
}

/// Judges task and script names, such as `test:unit`, `run_tests.sh` or `assembleDebug`.
fn purpose_by_names(names: &[impl AsRef<str>]) -> Purpose {
    let mut purpose = Purpose::Unknown;
    for name in names
        .iter()
        .map(AsRef::as_ref)
        .filter(|name| !name.starts_with('-') || *name == "--build")
    {
        let mut parts = name.split(|c: char| !c.is_ascii_alphabetic());
        if parts.clone().any(|part| {
            is_in(
                "report summary show print dump list export stats results parse analyze",
                part,
            )
        }) {
            return Purpose::Unknown;
        }
        if parts.clone().any(|part| {
            is_in(
                "test tests runtests spec specs check verify ci unittests",
                part,
            ) || part.ends_with("Test")
        }) {
            purpose = Purpose::Tests;
        } else if parts.any(|part| {
            is_in(
                "build all compile install package lint typecheck clean release setup bootstrap",
                part,
            ) || part.starts_with("assemble")
        }) {
            purpose = purpose.max(Purpose::Build);
        }
    }
    purpose
}
