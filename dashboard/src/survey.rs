//! One reading of this machine, of some nodes and of the microphone, for the reports that print once.

use std::path::Path;
use std::thread;

use jiff::Timestamp;
use reins_reports::format::{compact, printable};
use reins_reports::style::{HEADING, paint};
use serde::Serialize;
use serde_json::Value;

use crate::host::collect::read_once;
use crate::host::draw::gauges;
use crate::host::reading::Host;
use crate::mic::once::Sample;
use crate::nodes::Address;
use crate::nodes::collect::connect;
use crate::nodes::wire::Usage;
use crate::settings::Interval;
use crate::worker::Control;

/// How many readings are taken from a node that is still indexing its logs.
const MAX_READINGS: usize = 6;

#[derive(Default)]
pub struct Survey {
    host: Option<Host>,
    nodes: Vec<Node>,
    mic: Option<Sample>,
}

#[derive(Serialize)]
struct Node {
    address: Address,
    host: Option<Host>,
    /// `None` from a node without reins.
    usage: Option<Usage>,
    error: Option<String>,
}

impl Survey {
    /// Reads all at the same time: the nodes, this machine if `local` gives its data folder, and
    /// the microphone if `mic`.
    pub fn read(local: Option<&Path>, mic: bool, addresses: &[Address], offline: bool) -> Self {
        thread::scope(|scope| {
            let start = |address| scope.spawn(move || Node::read(address, offline));
            let nodes: Vec<_> = addresses.iter().map(start).collect();
            let mic = mic.then(|| scope.spawn(Sample::take));
            Self {
                host: local.map(read_once),
                mic: mic.and_then(|mic| mic.join().ok()),
                nodes: nodes
                    .into_iter()
                    .filter_map(|node| node.join().ok())
                    .collect(),
            }
        })
    }

    /// A JSON report, with `host`, `nodes` and `mic`.
    pub fn added_to(&self, mut report: Value) -> serde_json::Result<Value> {
        report["host"] = serde_json::to_value(&self.host)?;
        report["nodes"] = serde_json::to_value(&self.nodes)?;
        report["mic"] = serde_json::to_value(&self.mic)?;
        Ok(report)
    }

    /// A one-line report, continued with `me@node cpu 12% ram 40%` for each node.
    pub fn after_summary(&self, summary: &str) -> String {
        let mut line = summary.trim_end().to_owned();
        for node in &self.nodes {
            line += &format!(" | {}", node.address);
            match &node.host {
                Some(host) => line.extend(
                    host.figures()
                        .map(|(name, used)| format!(" {name} {used:.0}%")),
                ),
                None => line += " down",
            }
        }
        line.extend(self.mic.iter().map(|mic| format!(" | mic {mic}")));
        format!("{}\n", printable(&line))
    }

    /// A section for each machine, and one for the microphone.
    pub fn text(&self) -> String {
        let here = self
            .host
            .iter()
            .map(|host| ("This machine".to_owned(), gauge_lines(host)));
        let nodes = self
            .nodes
            .iter()
            .map(|node| (node.address.to_string(), node.lines()));
        let mic = self
            .mic
            .iter()
            .map(|mic| ("Microphone".to_owned(), vec![mic.to_string()]));
        let mut text = String::new();
        for (name, lines) in here.chain(nodes).chain(mic) {
            text += &format!("\n{}\n", paint(HEADING, name));
            text.extend(lines.iter().map(|line| format!("{}\n", printable(line))));
        }
        text
    }
}

impl Node {
    fn read(address: &Address, offline: bool) -> Self {
        let (mut last, mut readings) = (None, 0);
        let ended = connect(
            &Control::default(),
            address,
            Interval::default(),
            offline,
            |report| {
                let has_tokens = report
                    .usage
                    .as_ref()
                    .is_none_or(|usage| usage.tokens.is_some());
                let is_whole = has_tokens && report.host.cpu.used_percent.is_some();
                (last, readings) = (Some(report), readings + 1);
                !is_whole && readings < MAX_READINGS
            },
        );
        let (host, usage) = last.map(|report| (report.host, report.usage)).unzip();
        Self {
            address: address.clone(),
            host,
            usage: usage.flatten(),
            error: ended.err(),
        }
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = self.host.as_ref().map(gauge_lines).unwrap_or_default();
        if let Some(Usage { quotas, tokens }) = &self.usage {
            lines.extend(
                tokens
                    .iter()
                    .map(|sum| format!("today {} tokens, {}", compact(sum.today), sum.cost())),
            );
            lines.extend(quotas.iter().map(|quota| quota.describe(Timestamp::now())));
        }
        lines.extend(self.error.iter().map(|error| format!("down: {error}")));
        lines
    }
}

fn gauge_lines(host: &Host) -> Vec<String> {
    gauges(host, usize::MAX)
        .iter()
        .map(ToString::to_string)
        .collect()
}
