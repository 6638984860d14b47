//! A scratch home, and log lines to put in it.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use reins_config::Paths;
use reins_usage::report::{Period, Query, Report, Unit};
use reins_usage::{Accounts, Index, Refreshed, Settings, Tokens};
use serde_json::{Value, json};

pub const CLAUDE_LOG: &str = ".claude/projects/-src-app/s1.jsonl";
pub const GEMINI_LOG: &str = ".gemini/tmp/app/chats/session-1.jsonl";
pub const DAY: i64 = 86_400;

pub struct Home {
    pub paths: Paths,
    pub settings: Settings,
    pub excluded: Vec<PathBuf>,
    _folder: tempfile::TempDir,
}

impl Home {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let paths = Paths::under(&folder.path().canonicalize().unwrap());
        Self {
            paths,
            settings: Settings::default(),
            excluded: Vec::new(),
            _folder: folder,
        }
    }

    pub fn with(name: &str, lines: &[Value]) -> Self {
        let home = Self::new();
        home.write(name, text(lines));
        home
    }

    /// The path of a file whose folder exists.
    pub fn path(&self, name: &str) -> PathBuf {
        let path = self.paths.home.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn append(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let mut file = fs::File::options()
            .append(true)
            .create(true)
            .open(self.path(name))
            .unwrap();
        file.write_all(bytes.as_ref()).unwrap();
    }

    pub fn index(&self) -> Index {
        let accounts = Accounts::discover(&self.paths.home, &self.settings, |_| None);
        Index::open(&self.paths, &self.settings, &accounts, &self.excluded).unwrap()
    }

    pub fn refresh(&self) -> Refreshed {
        self.index().refresh(&mut |_| {}).unwrap()
    }

    pub fn query(&self, query: &Query) -> Report {
        let mut index = self.index();
        index.refresh(&mut |_| {}).unwrap();
        index.report(query).unwrap()
    }

    pub fn report(&self, unit: Unit) -> Report {
        self.query(&query(unit))
    }

    pub fn tokens(&self) -> Tokens {
        self.report(Unit::Day).sum.totals.tokens
    }

    pub fn output(&self) -> u64 {
        self.tokens().output
    }

    pub fn cost(&self) -> f64 {
        self.report(Unit::Day).sum.totals.cost()
    }

    /// Whether any of reins' own files holds `word`.
    pub fn stores(&self, word: &str) -> bool {
        let files = walkdir::WalkDir::new(&self.paths.data_dir)
            .into_iter()
            .flatten();
        files
            .filter_map(|file| fs::read(file.path()).ok())
            .any(|bytes| memchr::memmem::find(&bytes, word.as_bytes()).is_some())
    }
}

pub fn query(unit: Unit) -> Query {
    Query {
        unit,
        since: None,
        until: None,
        zone: TimeZone::UTC,
        agent: None,
        split: None,
    }
}

/// Each row as `period=output tokens`.
pub fn outputs(report: &Report) -> Vec<String> {
    let name = |period: &Period| match period {
        Period::From(day) => day.to_string(),
        Period::Session(id, _) => id.clone(),
        Period::Block(start, agent) => format!("{agent} {}", start.strftime("%d %H")),
    };
    report
        .rows
        .iter()
        .map(|row| format!("{}={}", name(&row.period), row.sum.totals.tokens.output))
        .collect()
}

pub fn text(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// So many seconds after Monday 2026-03-02, 00:00 UTC.
pub fn at(seconds: i64) -> Timestamp {
    Timestamp::from_second(1_772_409_600 + seconds).unwrap()
}

/// `line` with the fields at these JSON pointers set.
pub fn with<const N: usize>(mut line: Value, changes: [(&str, Value); N]) -> Value {
    for (pointer, value) in changes {
        *pointer
            .split('/')
            .skip(1)
            .fold(&mut line, |parent, key| &mut parent[key]) = value;
    }
    line
}

pub fn claude(id: &str, seconds: i64, output: u64) -> Value {
    json!({
        "type": "assistant", "timestamp": at(seconds), "sessionId": "s1", "cwd": "/src/app", "gitBranch": "main",
        "isSidechain": false, "requestId": format!("req_{id}"),
        "message": {
            "id": format!("msg_{id}"), "model": "claude-sonnet-4-6", "content": [{"type": "text", "text": "a reply"}],
            "usage": {"input_tokens": 10, "output_tokens": output, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 30},
        },
    })
}

pub fn gemini(id: &str, seconds: i64, output: u64) -> Value {
    json!({
        "id": id, "timestamp": at(seconds), "type": "gemini", "model": "gemini-2.5-pro",
        "tokens": {"input": 1000, "output": output, "cached": 400, "thoughts": 0, "tool": 0},
    })
}

/// A Codex thread, whose requests each have 1,000 input tokens, 400 of them cached.
#[derive(Clone)]
pub struct Rollout {
    pub lines: Vec<Value>,
    id: String,
    requests: u64,
    output: u64,
    seconds: i64,
}

impl Rollout {
    pub fn new(id: &str, seconds: i64) -> Self {
        let mut rollout = Self {
            lines: Vec::new(),
            id: id.to_owned(),
            requests: 0,
            output: 0,
            seconds,
        };
        rollout.push(
            "session_meta",
            json!({"id": id, "cwd": "/src/app", "git": {"branch": "main"}}),
        );
        rollout.push("turn_context", json!({"model": "gpt-5.4"}));
        rollout
    }

    pub fn name(&self) -> String {
        format!(".codex/sessions/2026/03/02/rollout-{}.jsonl", self.id)
    }

    pub fn save(&self, home: &Home) {
        home.write(&self.name(), text(&self.lines));
    }

    pub fn push(&mut self, kind: &str, payload: Value) {
        self.lines
            .push(json!({"timestamp": at(self.seconds), "type": kind, "payload": payload}));
    }

    fn usage(requests: u64, output: u64) -> Value {
        json!({"input_tokens": 1000 * requests, "cached_input_tokens": 400 * requests, "output_tokens": output, "reasoning_output_tokens": output / 2})
    }

    /// A request as older releases log it: one event, written twice.
    pub fn event(mut self, output: u64) -> Self {
        (self.requests, self.output, self.seconds) =
            (self.requests + 1, self.output + output, self.seconds + 10);
        let (total, last) = (
            Self::usage(self.requests, self.output),
            Self::usage(1, output),
        );
        let info = json!({"total_token_usage": total, "last_token_usage": last, "model_context_window": 258_400});
        for _ in 0..2 {
            self.push("event_msg", json!({"type": "token_count", "info": info}));
        }
        self
    }

    pub fn record(mut self, output: u64) -> Self {
        let id = format!("resp_{}_{}", self.id, self.lines.len());
        self.push(
            "token_usage_record",
            json!({"response_id": id, "model": "gpt-5.4", "usage": Self::usage(1, output)}),
        );
        self
    }

    /// A request as newer releases log it.
    pub fn response(self, output: u64) -> Self {
        self.record(output).event(output)
    }

    /// A new thread that begins with all of this one's lines, under its own time.
    pub fn fork(&self, id: &str, seconds: i64) -> Self {
        let header = with(
            Self::new(id, seconds).lines.remove(0),
            [("/payload/forked_from_id", json!(self.id))],
        );
        let replayed = self
            .lines
            .iter()
            .map(|line| with(line.clone(), [("/timestamp", json!(at(seconds)))]));
        Self {
            lines: [header].into_iter().chain(replayed).collect(),
            id: id.to_owned(),
            seconds,
            ..*self
        }
    }

    pub fn restarted(self) -> Self {
        Self {
            requests: 0,
            output: 0,
            ..self
        }
    }
}
