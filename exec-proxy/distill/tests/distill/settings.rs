//! The user's own rules and switches.

use reins_distill::Settings;

use crate::{Bench, lines, name, passing_tests};

fn bench(yaml: &str) -> Bench {
    Bench {
        settings: serde_saphyr::from_str(yaml).unwrap(),
        ..Bench::new()
    }
}

#[test]
fn a_rule_applies_to_its_command_after_its_header() {
    let bench = bench(
        "rules:\n- {name: assets, command: ./bake, after: Baking*, drop: ['baked <word>'], keep: ['baked hero*']}",
    );
    let input = format!(
        "baked early\nBaking\n{}baked hero.png\ndone\n",
        lines(200, |number| format!("baked {}", name(number)))
    );
    let (text, _) = bench.run("cd art && ./bake --all", &input);
    assert!(
        text.starts_with(
            "baked early\nBaking\nbaked hero.png\ndone\n[reins: cut 200 lines (your rules)"
        ),
        "{text}"
    );
    assert_eq!(bench.run("./bakery", &input).0, input);
}

#[test]
fn keep_overrides_built_in_rules() {
    let (text, _) = bench("rules: [{name: mine, keep: ['test *_7 ... ok']}]")
        .run("cargo test", &(passing_tests(100) + "end\n"));
    assert!(
        text.starts_with("test parser::reads_case_7 ... ok\nend\n"),
        "{text}"
    );
}

#[test]
fn exclude_and_enabled_switch_it_off() {
    let excluding = bench("exclude: [cargo test, 'npm run e2e*']");
    assert!(
        !excluding.distils("cd x && time cargo test -q") && !excluding.distils("npm run e2e:ci")
    );
    assert!(excluding.distils("cargo build"));
    assert!(!bench("enabled: false").distils("cargo build"));
}

#[test]
fn a_bad_rule_is_refused_with_its_line() {
    for (field, complaint) in [
        ("drop: ['{a|b']", "never closed"),
        ("drop: ['<number> files']", "`<n>`"),
        ("drop: ['^ok \\d+']", "no regular expression"),
        ("drop: ['ok .*']", "no regular expression"),
        ("drop: ['']", "empty"),
        ("drop: ['*']", "would drop errors"),
        ("drop: []", "does nothing"),
        ("dorp: [a]", "dorp"),
    ] {
        let error = serde_saphyr::from_str::<Settings>(&format!("rules:\n- name: a\n  {field}\n"))
            .unwrap_err()
            .to_string();
        assert!(
            error.contains(complaint) && error.contains("line "),
            "{field}: {error}"
        );
    }
}

#[test]
fn settings_survive_a_round_trip() {
    let settings = bench("exclude: [a]\nrules: [{name: r, drop: ['x <n>']}]").settings;
    assert_eq!(
        serde_json::from_str::<Settings>(&serde_json::to_string(&settings).unwrap()).unwrap(),
        settings
    );
}
