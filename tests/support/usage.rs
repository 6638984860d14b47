/// The input, output, cache write and cache read tokens of a row or total in a usage report.
pub fn classes(sum: &serde_json::Value) -> [u64; 4] {
    ["input", "output", "cacheCreation", "cacheRead"]
        .map(|class| sum[format!("{class}Tokens")].as_u64().unwrap())
}
