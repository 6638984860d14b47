use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::claude::Installation;

/// Each `_` is a place for white space or a comment.
const MEMBERS: [&str; 4] = [
    r#""model"_:_"op\u0075s""#,
    r#""env"_:_{_"KEY"_:_"zqzq"_}"#,
    r#""permissions":{"allow":_[_"Bash(ls)"_,_"Read"_]}"#,
    r#""statusLine"_:_{_"type":"command"_,_"command"_:_"echo 'é' \/ \"$x\""_}"#,
];
const HOOKS: [&str; 4] = [
    r#""hooks"_:_{_}"#,
    r#""hooks":{_"Stop"_:_[_]_}"#,
    r#""hooks":{_"Other":[],_"PreToolUse":[_{"hooks":_[_{"command":"zqzq"}_]}_]_}"#,
    r#""theme":1.50"#,
];

fn settings_text() -> impl Strategy<Value = String> {
    let gaps = prop::sample::select(vec![
        "",
        "",
        " ",
        "\n  ",
        "\r\n\t",
        "\n\n",
        " /* c */ ",
        " // c\n",
    ]);
    let members = (
        prop::sample::subsequence(MEMBERS.to_vec(), 0..=4),
        prop::sample::select(HOOKS.to_vec()),
    );
    let members = members
        .prop_map(|(members, hooks)| [members, vec![hooks]].concat())
        .prop_shuffle();
    (members, prop::collection::vec(gaps, 50), any::<bool>()).prop_map(|(members, gaps, bom)| {
        let outline = format!(
            "{}_{{_{}_}}_",
            if bom { "\u{feff}" } else { "" },
            members.join("_,_")
        );
        outline
            .split('_')
            .zip([""].into_iter().chain(gaps.into_iter().cycle()))
            .flat_map(|(piece, gap)| [gap, piece])
            .collect()
    })
}

fn step(text: &str, known: Option<Ownership>, direction: Direction) -> (String, Option<Ownership>) {
    let entries = Installation {
        dir: "/x".into(),
        binary: "/my bin/reins".into(),
        status_line: true,
    };
    let change = plan_text(Some(text.to_owned()), known, &entries, direction).unwrap();
    (change.after.unwrap(), change.ownership)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), cases: 200, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn applying_settles_and_reverting_restores_the_bytes(original in settings_text()) {
        let (applied, ownership) = step(&original, None, Direction::Apply);
        prop_assert!(!serde_json::to_string(&ownership).unwrap().contains("zq"));
        let (again, ownership) = step(&applied, ownership, Direction::Apply);
        prop_assert_eq!(&again, &applied);
        prop_assert_eq!(step(&applied, ownership, Direction::Revert).0, original);
    }

    #[test]
    fn an_edit_in_between_survives_with_all_comments(original in settings_text()) {
        let edit = |text: &str| text.replacen('{', "{\"added\": true,", 1);
        let (applied, ownership) = step(&original, None, Direction::Apply);
        let (reverted, _) = step(&edit(&applied), ownership, Direction::Revert);
        prop_assert_eq!(Document::parse(&reverted).unwrap().value(), Document::parse(&edit(&original)).unwrap().value());
        prop_assert_eq!(reverted.matches(" c").count(), original.matches(" c").count(), "{}", reverted);
    }
}
