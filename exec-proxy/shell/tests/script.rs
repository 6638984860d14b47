//! Shell text in, answers out.

use reins_shell::{MAX_BYTES, Script, Sink};

fn parse(text: &str) -> Script {
    Script::parse(text).unwrap_or_else(|| panic!("not understood: {text}"))
}

fn programs(text: &str) -> String {
    let script = parse(text);
    let names: Vec<_> = script
        .commands()
        .iter()
        .map(|command| command.program())
        .collect();
    names.join(" ").trim().to_owned()
}

#[test]
fn finds_commands_at_any_depth() {
    for (text, expected) in [
        ("a; b && c || d | e & f\ng", "a b c d e f g"),
        ("echo 'a; b' \"c | d\" e\\;f # g; h", "echo"),
        (
            "echo \"$(a \"$(b)\")\" `c` <(d) ${x:-$(e)} $((1 + $(f)))",
            "b a c d e f echo",
        ),
        ("(a; { b; }) > out; ((c) | d); ((i++))", "a b c d (("),
        ("if a; then b; elif c; then d; else e; fi", "a b c d e"),
        (
            "for f in $(a) *.rs; do b \"$f\"; done; for ((i=0;i<3;i++)); do c; done",
            "a b c",
        ),
        ("while read -r l; do a; done < in", "read a"),
        ("case $x in a|b) c;; (d) e ;& *) f\nesac", "c e f"),
        ("cat <<'EOF' | a\n$(no); it's\nEOF\nb", "cat a b"),
        ("cat <<-EOF\n\t$(a) it's\n\tEOF\nb", "cat a b"),
        (
            "git commit -m \"$(cat <<'EOF'\nFix (it's) done\nEOF\n)\"",
            "cat git",
        ),
        ("f() { a; } >&2; function g { b; }; f", "a b f"),
        ("[[ -f x && ( $a < b || $a =~ ^(c|d)$ ) ]] && e", "[[ e"),
        ("sudo -u me env A=1 timeout -s KILL 5 nice -n 3 /bin/a", "a"),
        (
            "bash -o pipefail -lc 'a | sh -c \"b\"'; eval 'c d'",
            "bash a sh b eval c",
        ),
        ("list=(a b\n c); time (d); ls !(e|f) \\\n g", "d ls"),
    ] {
        assert_eq!(programs(text), expected, "{text}");
    }
}

#[test]
fn refuses_malformed_and_oversized_text() {
    let (deep, long) = ("$(".repeat(40) + &")".repeat(40), "a".repeat(MAX_BYTES + 1));
    for text in [
        "echo 'a",
        "echo \"a",
        "a &&",
        "| a",
        "(a",
        "a)",
        "if a; then b",
        "a >",
        "fi",
        "echo ${a",
        &deep,
        &long,
    ] {
        assert_eq!(Script::parse(text), None, "{text:.40}");
    }
}

#[test]
fn follows_stdout() {
    let script = parse("a 2>/dev/null; b >out; c >&2; { d; e; } | f $(g); bash -c h &>log");
    let sinks: Vec<_> = script
        .commands()
        .iter()
        .map(|command| command.stdout)
        .collect();
    use Sink::*;
    assert_eq!(
        sinks,
        [
            Shown,
            File,
            Shown,
            Pipe,
            Pipe,
            Substitution,
            Shown,
            File,
            File
        ]
    );
}

#[test]
fn labels_name_the_main_program_and_nothing_private() {
    for (text, label) in [
        (
            "cd app && RUST_LOG=1 cargo +nightly test -p x 2>&1 | tail -5",
            "cargo test",
        ),
        ("git -C /home/me/up --no-pager status", "git status"),
        (
            "source .venv/bin/activate && python3 -u -m pytest tests/a.py",
            "pytest",
        ),
        ("uv run --with x ruff check .", "ruff check"),
        ("rm -rf dist; npm run build", "npm run build"),
        ("make -j 8 CC=clang test", "make test"),
        ("bash -lc 'docker compose up -d'", "docker compose up"),
        ("./scripts/deploy.sh hunter", "deploy.sh"),
        ("kubectl --token hunter get pods", "kubectl"),
        ("make build/secret.o", "make"),
        ("$TOOL run", "shell"),
        ("cd /tmp", "cd"),
        ("", "shell"),
    ] {
        assert_eq!(parse(text).label(), label, "{text}");
    }
}

#[test]
fn exit_one_is_benign_only_when_nothing_else_can_cause_it() {
    for text in [
        "grep x f",
        "cd src && rg x && echo found",
        "make; cat f | grep x",
        "git diff --quiet",
        "[ -f x ]",
        "! make",
        "n=$(grep -c x f)",
        "command -v go",
        "sh -c 'cmp a b'",
    ] {
        assert!(parse(text).exit_one_is_benign(), "{text}");
    }
    for text in [
        "make && grep x f",
        "grep x f | make",
        "grep x f || exit 1",
        "set -o pipefail; make | grep x",
        "git diff",
        "if grep x f; then make; fi",
        "cd nowhere",
    ] {
        assert!(!parse(text).exit_one_is_benign(), "{text}");
    }
}

#[test]
fn edits_are_told_from_reads() {
    for text in [
        "echo a >> f.rs",
        "{ a; } > f",
        "sed -i.bak s/a/b/ f",
        "ls | xargs rm",
        "git stash pop",
        "uv pip install x",
        "cargo fmt",
        "npx eslint --fix .",
    ] {
        assert!(parse(text).may_edit_files(), "{text}");
    }
    for text in [
        "make 2>&1 >/dev/null",
        "make | tee run.log",
        "sed -n 1p f",
        "git log",
        "cargo fmt --check",
        "echo '> f'",
    ] {
        assert!(!parse(text).may_edit_files(), "{text}");
    }
}

#[test]
fn assignments_are_found_but_mentions_are_not() {
    for text in [
        "RAW=1 a",
        "cd x && RAW='1' a",
        "export RAW=1; a",
        "env RAW=1 a",
        "RAW=0; sh -c 'RAW=1 a'",
    ] {
        assert_eq!(parse(text).assigns("RAW"), Some("1"), "{text}");
    }
    for text in ["echo RAW=1", "RAWER=1 a", "'RAW=1' a"] {
        assert_eq!(parse(text).assigns("RAW"), None, "{text}");
    }
}

#[test]
fn sole_command_is_one_plain_command() {
    assert_eq!(
        parse("a 'b c' $'\\x41\\n'\n").sole_command().unwrap(),
        ["a", "b c", "A\n"]
    );
    for text in ["a; b", "a > f", "a &", "(a)", "a $(b)", "! a", "A=1", ""] {
        assert_eq!(parse(text).sole_command(), None, "{text}");
    }
}

#[test]
fn any_quoted_words_come_back_unchanged() {
    let alphabet: Vec<char> = "ab é\n\t'\"\\$`(){};&|<>#*=".chars().collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let mut words = vec!["run".to_owned()];
        let mut text = "run".to_owned();
        for _ in 0..random.usize(1..4) {
            let word: String = (0..random.usize(..8))
                .map(|_| alphabet[random.usize(..alphabet.len())])
                .collect();
            text += &if random.bool() {
                format!(" '{}'", word.replace('\'', "'\\''"))
            } else {
                format!(
                    " \"{}\"",
                    ['\\', '"', '$', '`']
                        .iter()
                        .fold(word.clone(), |w, c| w.replace(*c, &format!("\\{c}")))
                )
            };
            words.push(word);
        }
        assert_eq!(
            parse(&text).sole_command(),
            Some(words.as_slice()),
            "{text}"
        );
    }
}

#[test]
fn arbitrary_text_ends_and_gives_a_short_label() {
    let pieces: Vec<_> = "a,é, , ,\n,;,;;,&,|,(,),((,)),{ ,},$,${,$(,`,',\",\\,<,>,<<,#,=,if ,then ,fi,for ,in ,do ,done,\
        case ,esac,[[ ,]],sudo ,eval ,sh -c ,time ,function ,$'"
        .split(',')
        .collect();
    let mut random = fastrand::Rng::with_seed(2);
    let mut understood = 0;
    for _ in 0..30_000 {
        let text: String = (0..random.usize(..12))
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        if let Some(script) = Script::parse(&text) {
            understood += 1;
            assert!((1..=24).contains(&script.label().len()), "{text}");
        }
    }
    assert!(understood > 3000);
}
