//! Picks out progress and log lines, and tells which of them say nothing new.

use std::collections::BTreeMap;

use super::history::History;
use super::scan::{numbers, wording};
use super::{logs, progress};
use crate::purpose::Expectation;
use crate::severity;

const MOST_TEMPLATES: usize = 2048;
/// With fewer, doubtful lines may be a script's answer rather than its chatter.
const FEWEST_DOUBTFUL_LINES: usize = 200;
/// With fewer, a script's log lines may be records that it was asked to print.
const FEWEST_LOG_LINES: usize = 100;

pub(super) struct Routine {
    expects: Expectation,
    templates: BTreeMap<u64, History>,
    follows_log_header: bool,
    doubtful: Amount,
    logged: Amount,
    last_item: f64,
    /// Lines with a counter and no bar, which are in doubt once a counter has gone down.
    counted: Amount,
    has_gone_down: bool,
}

#[derive(Default)]
struct Amount {
    lines: usize,
    bytes: usize,
}

impl Amount {
    fn add(&mut self, text: &[u8]) {
        self.lines += 1;
        self.bytes += text.len();
    }

    fn bytes_if_under(&self, lines: usize) -> usize {
        if self.lines < lines { self.bytes } else { 0 }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Novelty {
    New,
    MoreOfTheSame,
}

enum Kind {
    Log,
    /// With how far along the work is.
    Progress(f64),
}

impl Routine {
    pub fn new(expects: Expectation) -> Routine {
        Routine {
            expects,
            templates: BTreeMap::new(),
            follows_log_header: false,
            doubtful: Amount::default(),
            logged: Amount::default(),
            last_item: 0.0,
            counted: Amount::default(),
            has_gone_down: false,
        }
    }

    /// `None` unless the line is an untroubled progress report or log line.
    pub fn novelty(&mut self, text: &[u8]) -> Option<Novelty> {
        let kind = self.kind(text)?;
        if severity::of(text).is_some()
            || logs::http_status(text).is_some_and(|status| status >= 400)
        {
            return None;
        }
        if self.templates.len() > MOST_TEMPLATES {
            self.templates.clear();
        }
        let wording = wording(text);
        let history = self.templates.entry(wording.template).or_default();
        // No short circuit: each check also learns from the line.
        let is_news = history.is_among_first()
            | history.has_new_value(wording.values())
            | match kind {
                Kind::Log => history.has_outlier(logs::quantities(text)),
                // A bar's rates and estimates swing for no reason.
                Kind::Progress(counter) if progress::has_bar(text) => history.goes_down(counter),
                Kind::Progress(counter) => {
                    let goes_down = history.goes_down(counter);
                    self.has_gone_down |= goes_down;
                    self.counted.add(text);
                    history.has_outlier(logs::quantities(text)) || goes_down
                }
            };
        Some(if is_news {
            Novelty::New
        } else {
            Novelty::MoreOfTheSame
        })
    }

    /// Bytes of lines that were taken for routine, but are still too few to be sure of.
    pub fn bytes_in_doubt(&self) -> usize {
        let measures = self.has_gone_down && self.expects != Expectation::Noise;
        self.doubtful.bytes_if_under(FEWEST_DOUBTFUL_LINES)
            + self.logged.bytes_if_under(FEWEST_LOG_LINES)
            + if measures {
                self.counted.bytes_if_under(FEWEST_DOUBTFUL_LINES)
            } else {
                0
            }
    }

    fn kind(&mut self, text: &[u8]) -> Option<Kind> {
        let expects_noise = self.expects == Expectation::Noise;
        let is_header = logs::is_header(text);
        let follows_header = std::mem::replace(&mut self.follows_log_header, is_header);
        if is_header
            || follows_header && logs::is_quiet_body(text)
            || logs::is_quiet(text, expects_noise)
        {
            if !expects_noise {
                self.logged.add(text);
            }
            return Some(Kind::Log);
        }
        if let Some(counter) = progress::counter(text, expects_noise) {
            return Some(Kind::Progress(counter));
        }
        let kind = match self.expects {
            Expectation::Report => return None,
            _ if logs::is_quiet_json(text)
                || logs::has_loggers_prefix(text) && logs::is_quiet(text, true) =>
            {
                Kind::Log
            }
            _ => {
                let item = progress::item_number(text)?;
                let step = item - std::mem::replace(&mut self.last_item, item);
                // A lone number that counts up by one holds no data.
                if step == 1.0 && numbers(text).count() == 1 {
                    return Some(Kind::Progress(item));
                }
                Kind::Progress(item)
            }
        };
        self.doubtful.add(text);
        Some(kind)
    }
}
