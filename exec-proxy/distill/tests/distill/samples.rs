//! Output captured from real tools.

use std::fs;

use crate::{Bench, plain};

#[derive(serde::Deserialize)]
pub struct Sample {
    pub command: String,
    kind: String,
    must_keep: Vec<String>,
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub output: Vec<u8>,
}

pub fn all() -> Vec<Sample> {
    let entries = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/samples")).unwrap();
    let mut folders: Vec<_> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    folders.sort();
    let read = |folder: std::path::PathBuf| Sample {
        name: folder.file_name().unwrap().to_string_lossy().into_owned(),
        output: fs::read(folder.join("output.txt")).unwrap(),
        ..serde_json::from_slice(&fs::read(folder.join("case.json")).unwrap()).unwrap()
    };
    folders.into_iter().map(read).collect()
}

#[test]
fn facts_and_data_survive_and_most_bytes_go() {
    let bench = Bench::new();
    let (mut raw, mut shown) = (0, 0);
    for sample in all() {
        let (out, _) = bench.run_chunks(&sample.command, [&sample.output[..]]);
        let text = plain(&out);
        for fact in &sample.must_keep {
            assert!(text.contains(fact), "{} lost {fact:?}", sample.name);
        }
        if sample.kind == "verbatim" {
            assert!(out == sample.output, "{} changed", sample.name);
        } else {
            (raw, shown) = (raw + sample.output.len(), shown + out.len());
        }
    }
    assert!(shown * 4 <= raw, "{shown} of {raw} bytes remain");
}

/// One tool's rules must not eat another's facts when `make test` runs them all.
#[test]
fn facts_survive_with_every_rule_in_force() {
    let samples: Vec<_> = all()
        .into_iter()
        .filter(|sample| sample.kind == "noisy")
        .collect();
    let (out, _) =
        Bench::new().run_chunks("make test", samples.iter().map(|sample| &sample.output[..]));
    let text = plain(&out);
    for sample in &samples {
        let lost: Vec<_> = sample
            .must_keep
            .iter()
            .filter(|fact| !text.contains(*fact))
            .collect();
        assert!(lost.is_empty(), "{} lost {lost:?}", sample.name);
    }
}
