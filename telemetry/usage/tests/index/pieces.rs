//! Random histories give their known totals however their bytes arrive.

use std::collections::BTreeMap;

use fastrand::Rng;
use reins_usage::report::Unit;
use serde_json::{Value, json};

use crate::support::*;

#[derive(Default)]
struct History {
    files: Vec<(String, String)>,
    output_by_day: BTreeMap<i64, u64>,
}

impl History {
    fn spend(&mut self, rng: &mut Rng, day: i64) -> u64 {
        let output = rng.u64(2..1_000_000);
        *self.output_by_day.entry(day).or_default() += output;
        output
    }

    fn add_claude(&mut self, rng: &mut Rng) {
        let (mut lines, has_request_ids) = (Vec::new(), rng.bool());
        for day in 0..3 {
            // A resumed session starts with a copy of the last.
            lines.truncate(if rng.bool() { usize::MAX } else { 0 });
            for turn in 0..rng.i64(1..5) {
                let (id, output) = (format!("{day}-{turn}"), self.spend(rng, day));
                for left in (0..rng.i64(1..4)).rev() {
                    let line = claude(
                        &id,
                        day * DAY + turn * 60 + 9 - left,
                        if left == 0 { output } else { 1 },
                    );
                    lines.push(if has_request_ids {
                        line
                    } else {
                        with(line, [("/requestId", Value::Null)])
                    });
                }
            }
            self.files
                .push((format!(".claude/projects/p/{day}.jsonl"), text(&lines)));
        }
    }

    fn add_codex(&mut self, rng: &mut Rng) {
        let mut threads: Vec<Rollout> = Vec::new();
        for day in 0..5 {
            let (id, parent) = (format!("t{day}"), threads.get(rng.usize(..=threads.len())));
            let mut thread = parent.map_or_else(
                || Rollout::new(&id, day * DAY),
                |parent| parent.fork(&id, day * DAY),
            );
            for _ in 0..rng.u8(1..4) {
                let output = self.spend(rng, day);
                thread = if rng.bool() {
                    thread.event(output)
                } else {
                    thread.response(output)
                };
            }
            self.files.push((thread.name(), text(&thread.lines)));
            threads.push(thread);
        }
    }

    fn add_gemini(&mut self, rng: &mut Rng) {
        let mut lines = vec![json!({"sessionId": "g"})];
        for id in ["a", "b", "c"] {
            lines.extend([
                gemini(id, 0, rng.u64(1..1_000_000)),
                gemini(id, 0, self.spend(rng, 0)),
            ]);
        }
        self.files.push((GEMINI_LOG.to_owned(), text(&lines)));
    }
}

#[test]
fn totals_do_not_depend_on_how_the_logs_arrive() {
    for seed in 0..40 {
        let (mut rng, mut history) = (Rng::with_seed(seed), History::default());
        history.add_claude(&mut rng);
        history.add_codex(&mut rng);
        history.add_gemini(&mut rng);
        let by_day = history.output_by_day.iter();
        let expected: Vec<_> = by_day
            .map(|(day, output)| format!("{}={output}", at(day * DAY).strftime("%F")))
            .collect();

        let home = Home::new();
        let mut index = home.index();
        let mut unwritten: Vec<_> = history
            .files
            .iter()
            .map(|(name, text)| (name, text.as_bytes()))
            .collect();
        while !unwritten.is_empty() {
            let chosen = rng.usize(..unwritten.len());
            let (name, rest) = &mut unwritten[chosen];
            let length = rng.usize(1..1500).min(rest.len());
            home.append(name, rest.split_off(..length).unwrap());
            assert_eq!(
                index
                    .refresh_paths(&[home.path(name)])
                    .unwrap()
                    .skipped_lines(),
                0,
                "seed {seed}"
            );
            unwritten.retain(|(_, rest)| !rest.is_empty());
        }
        let report = index.report(&query(Unit::Day)).unwrap();
        assert_eq!(outputs(&report), expected, "seed {seed}");

        let at_once = Home::new();
        history
            .files
            .iter()
            .for_each(|(name, text)| at_once.write(name, text));
        assert_eq!(at_once.report(Unit::Day).sum, report.sum, "seed {seed}");
    }
}
