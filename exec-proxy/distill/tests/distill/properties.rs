//! What holds for any input: spliced samples, with stray bytes thrown in.

use fastrand::Rng;
use reins_distill::Filter;

use crate::{Bench, plain, samples};

const COMMANDS: [&str; 3] = ["make test", "make", "./tool"];

fn inputs(seed: u64, count: usize) -> Vec<Vec<u8>> {
    let samples = samples::all();
    let long_line = [b'x'; 17_000];
    let strays: [&[u8]; 8] = [
        b"\r",
        b"\r\n",
        b"\n",
        b"\xff\xfe",
        b"\x1b[31m",
        b"\0",
        b"45%\r",
        &long_line,
    ];
    let mut random = Rng::with_seed(seed);
    let mut input = || {
        let mut bytes = Vec::new();
        for _ in 0..random.usize(..12) {
            let lines: Vec<_> = samples[random.usize(..samples.len())]
                .output
                .split_inclusive(|&b| b == b'\n')
                .collect();
            let stretch = lines
                .iter()
                .skip(random.usize(..lines.len()))
                .take(random.usize(1..60));
            let stretch: Vec<u8> = stretch.copied().flatten().copied().collect();
            bytes.extend(stretch.repeat(random.usize(1..4)));
            if random.bool() {
                bytes.extend(strays[random.usize(..strays.len())]);
            }
        }
        bytes
    };
    (0..count).map(|_| input()).collect()
}

fn chunks<'a>(random: &mut Rng, mut bytes: &'a [u8]) -> Vec<&'a [u8]> {
    let longest = [2, 50, 9000][random.usize(..3)];
    let mut chunks = Vec::new();
    while !bytes.is_empty() {
        let (chunk, rest) = bytes.split_at(random.usize(1..=longest).min(bytes.len()));
        chunks.push(chunk);
        bytes = rest;
    }
    chunks
}

fn assert_only_subtracts(input: &[u8], out: &[u8]) {
    assert!(
        out.len() <= input.len(),
        "grew from {} to {}",
        input.len(),
        out.len()
    );
    let (input, out) = (plain(input), plain(out));
    let mut remaining = input.split(['\r', '\n']);
    for line in out
        .split(['\r', '\n'])
        .filter(|line| !line.is_empty() && !line.starts_with("[reins: "))
    {
        assert!(
            remaining.any(|original| original == line),
            "invented or reordered: {line:.200}"
        );
    }
    assert_eq!(input.trim().is_empty(), out.trim().is_empty());
}

#[test]
fn every_line_shown_is_an_input_line_or_a_marker_and_the_rest_is_saved() {
    let bench = Bench::new();
    let mut cut = 0;
    for (number, input) in inputs(1, 150).iter().enumerate() {
        let (out, outcome) = bench.run_chunks(COMMANDS[number % 3], [&input[..]]);
        assert_only_subtracts(input, &out);
        assert_eq!(
            (outcome.raw_bytes, outcome.shown_bytes),
            (input.len() as u64, out.len() as u64)
        );
        let whole = outcome
            .saved
            .inspect(|_| cut += 1)
            .map_or(out, |saved| std::fs::read(saved.path).unwrap());
        assert!(whole == *input);
    }
    assert!(cut > 50, "only {cut} inputs were cut");
}

#[test]
fn any_split_into_chunks_gives_the_same_result() {
    let (bench, mut random) = (Bench::new(), Rng::with_seed(2));
    for (number, input) in inputs(2, 80).iter().enumerate() {
        let [whole, split] = [vec![&input[..]], chunks(&mut random, input)].map(|chunks| {
            let (out, outcome) = bench.run_chunks(COMMANDS[number % 3], chunks);
            let text = String::from_utf8_lossy(&out).into_owned();
            outcome
                .saved
                .map_or_else(|| text.clone(), |saved| text.replace(&saved.id, ""))
        });
        assert!(whole == split, "input {number}");
    }
}

#[test]
fn pauses_anywhere_never_invent_or_grow() {
    let (bench, mut random) = (Bench::new(), Rng::with_seed(3));
    for (number, input) in inputs(3, 80).iter().enumerate() {
        let mut filter = Filter::new(bench.request(COMMANDS[number % 3])).unwrap();
        let mut out = Vec::new();
        for chunk in chunks(&mut random, input) {
            filter.push(chunk, &mut out).unwrap();
            if random.usize(..2000) < chunk.len() {
                filter.idle(&mut out).unwrap();
            }
        }
        filter.finish(None, &mut out).unwrap();
        assert_only_subtracts(input, &out);
    }
}

#[test]
fn a_file_always_fits_its_limit() {
    let (bench, mut random) = (Bench::new(), Rng::with_seed(4));
    for input in inputs(4, 80) {
        let (input, limit) = (String::from_utf8_lossy(&input), random.usize(600..6000));
        let text = bench
            .run_file("make test", &input, 1, limit)
            .map_or(input.to_string(), |(text, _)| text);
        assert!(
            text.chars().count() <= limit,
            "{} > {limit}",
            text.chars().count()
        );
    }
}
