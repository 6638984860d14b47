use reins_usage::Tokens;
use reins_usage::report::Unit;
use serde_json::json;
use sha2::Digest;

use crate::support::*;

#[test]
fn thoughts_are_output_and_tool_tokens_are_input() {
    let line = with(
        gemini("a", 0, 30),
        [("/tokens/thoughts", json!(20)), ("/tokens/tool", json!(7))],
    );
    assert_eq!(
        Home::with(GEMINI_LOG, &[line]).tokens(),
        Tokens {
            input: 607,
            output: 50,
            cache_creation: 0,
            cache_read: 400
        }
    );
}

#[test]
fn a_later_line_replaces_an_earlier_one_even_with_less() {
    let home = Home::with(
        GEMINI_LOG,
        &[
            json!({"sessionId": "g"}),
            gemini("a", 0, 30),
            gemini("b", 0, 1),
        ],
    );
    assert_eq!(home.output(), 31);
    home.append(
        GEMINI_LOG,
        text(&[
            json!({"$set": {"messages": [gemini("c", 0, 9)]}}),
            gemini("a", 0, 20),
        ]),
    );
    assert_eq!(outputs(&home.report(Unit::Session)), ["g=21"]);
}

#[test]
fn a_document_is_read_whole_and_its_conversion_adds_nothing() {
    let (home, name) = (Home::new(), GEMINI_LOG.replace(".jsonl", ".json"));
    let document = format!(
        "{:#}",
        json!({"sessionId": "g", "messages": [gemini("a", 0, 30), gemini("b", 0, 1)]})
    );
    home.write(&name, &document[..100]);
    assert_eq!((home.output(), home.refresh().skipped_lines()), (0, 1));
    home.write(&name, format!("\u{feff}{document}"));
    assert_eq!((home.output(), home.refresh().skipped_lines()), (31, 0));
    home.write(
        GEMINI_LOG,
        text(&[json!({"sessionId": "g"}), gemini("a", 0, 30)]),
    );
    assert_eq!(home.output(), 31);
}

#[test]
fn a_hashed_project_is_found_in_the_registry() {
    let hash = format!("{:x}", sha2::Sha256::digest("/src/app"));
    let home = Home::with(&GEMINI_LOG.replace("app", &hash), &[gemini("a", 0, 30)]);
    home.write(
        ".gemini/projects.json",
        json!({"projects": {"/src/app": "app"}}).to_string(),
    );
    assert_eq!(home.report(Unit::Session).rows[0].project, "/src/app");
}

#[test]
fn the_project_comes_from_the_registry_and_only_chats_are_read() {
    let home = Home::with(GEMINI_LOG, &[gemini("a", 0, 30)]);
    home.write(
        ".gemini/projects.json",
        json!({"projects": {"/src/app": "app"}}).to_string(),
    );
    home.write(".gemini/tmp/app/logs.json", "[]");
    home.write(
        ".gemini/tmp/app/tool-outputs/x.jsonl",
        text(&[gemini("b", 0, 1)]),
    );
    let rows = home.report(Unit::Session).rows;
    assert_eq!(
        (
            rows.len(),
            rows[0].project.as_str(),
            home.refresh().skipped_lines()
        ),
        (1, "/src/app", 0)
    );
}
