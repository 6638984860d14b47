//! Programs, verbs and flags by what they tell about the output. Each list is one string, which
//! costs nothing at load time.

pub(super) fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Programs that print nothing, or a line or two beside the real work.
pub(super) const QUIET_PROGRAMS: &str = "cd pushd popd export unset set source . true false : exit return trap local declare \
    readonly ulimit umask wait read sleep test [ [[ (( echo printf mkdir rmdir rm touch chmod chown cp mv ln kill \
    pkill date pwd nproc clear nvm venv virtualenv deactivate break continue shift mktemp";

pub(super) const DATA_PROGRAMS: &str = "cat tac bat batcat zcat bzcat xzcat zstdcat less more head tail nl grep egrep fgrep \
    zgrep rg ag ack ast-grep sed gsed awk gawk mawk cut tr sort uniq wc paste join comm column fold fmt rev shuf seq \
    yes tee jq yq xq gron json.tool xmllint mlr xsv qsv csvlook csvcut diff cmp sdiff colordiff delta ls eza exa \
    tree find fd fdfind locate stat file du df readlink realpath basename dirname which whereis type command env \
    printenv id whoami uname hostname ps pgrep pstree top free uptime vmstat iostat lsof ss netstat ip ifconfig dig \
    nslookup host ping lscpu lsblk mount dmesg history man info help xxd od hexdump strings base64 md5sum sha1sum \
    sha256sum shasum iconv nm objdump readelf ldd otool strace ltrace gdb lldb perf psql mysql mariadb sqlite3 duckdb \
    redis-cli mongosh pg_dump mysqldump gh glab aws gcloud az http https xh openssl gpg tar zipinfo gzip gunzip \
    pdftotext cloc tokei nvidia-smi systemctl apt-cache dpkg-query svn hg jj reins";

pub(super) const TEST_PROGRAMS: &str = "pytest py.test unittest nose2 doctest tox nox behave jest vitest mocha ava tap tape jasmine \
    karma playwright cypress c8 nyc ctest rspec cucumber prove yath bats shunit2 shellspec phpunit pest gotestsum \
    ginkgo busted";

pub(super) const BUILD_PROGRAMS: &str = "cmake ninja meson scons configure autoreconf autogen.sh cc c++ gcc g++ clang clang++ \
    clang-tidy cppcheck rustc javac kotlinc scalac tsc webpack rollup esbuild eslint stylelint biome ruff mypy \
    pyright pylint flake8 pre-commit rubocop shellcheck golangci-lint staticcheck sphinx-build mkdocs maturin compileall \
    xcodebuild cpan cpanm rsync scp aria2c journalctl uvicorn gunicorn http.server ansible-playbook buildah \
    redis-server nginx postgres mongod mysqld caddy haproxy httpd etcd celery sidekiq puma hypercorn";

/// Programs whose arguments name a task of the project's own.
pub(super) const TASK_RUNNERS: &str = "make gmake just task rake rails mvn mvnw gradle gradlew ant sbt bazel bazelisk mix dotnet \
    swift zig cabal stack dune lein nx turbo lerna hatch flutter dart deno vite next ng manage.py setup.py artisan";

pub(super) const PACKAGE_MANAGERS: &str = "cargo rustup go npm pnpm yarn bun pip pip3 pipx uv poetry pdm pipenv conda mamba \
    micromamba gem bundle composer apt apt-get dpkg dnf yum apk pacman brew terraform helm";

pub(super) const CHANGING_VERBS: &str = "install i ci add remove uninstall purge reinstall update upgrade dist-upgrade sync lock \
    create download fetch get vendor wheel rebuild require tidy init doc publish b c clippy vet generate";

pub(super) const QUERY_VERBS: &str = "list ls ll tree metadata show view info search why explain outdated audit freeze env config \
    version help graph export query cquery inspect policy licenses pkg dependencies dependency:tree tasks routes plan \
    output state template expand";

pub(super) const DATA_FLAGS: [&str; 14] = [
    "--help",
    "--version",
    "--json",
    "-json",
    "--list",
    "-list",
    "--collect-only",
    "--co",
    "--dry-run",
    "--diff",
    "--listTests",
    "--gtest_list_tests",
    "--just-print",
    "--porcelain",
];

/// In a task's or script's name, these outweigh `test` or `build`.
pub(super) const REPORTING_WORDS: &str =
    "report summary show print dump list export stats results parse analyze status table data";
