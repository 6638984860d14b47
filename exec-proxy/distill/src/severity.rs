//! Words that suggest trouble. They only ever keep a line or raise its rank.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Severity {
    Warning,
    /// Says that something failed.
    Failure,
    /// Says why.
    Cause,
}

/// Lower case, and no two share their first four bytes.
const WORDS: [(&str, Severity); 29] = {
    use Severity::*;
    [
        ("error", Cause),
        ("panic", Cause),
        ("assert", Cause),
        ("exception", Cause),
        ("traceback", Cause),
        ("fatal", Cause),
        ("expected", Cause),
        ("segmentation", Cause),
        ("undefined", Cause),
        ("abort", Cause),
        ("overflow", Cause),
        ("fail", Failure),
        ("not ok", Failure),
        ("denied", Failure),
        ("refused", Failure),
        ("timed out", Failure),
        ("cannot", Failure),
        ("could not", Failure),
        ("unable", Failure),
        ("killed", Failure),
        ("crash", Failure),
        ("corrupt", Failure),
        ("critical", Failure),
        ("warn", Warning),
        ("deprecat", Warning),
        ("invalid", Warning),
        ("mismatch", Warning),
        ("rejected", Warning),
        ("vulnerab", Warning),
    ]
};

const SLOTS: usize = 4096;

const fn slot(four_bytes: u32) -> usize {
    ((four_bytes | 0x2020_2020).wrapping_mul(0x9E37_79B1) >> 20) as usize
}

/// One more than the place in `WORDS` of the word that starts with the hashed bytes.
static WORD_AT: [u8; SLOTS] = {
    let mut table = [0; SLOTS];
    let mut place = 0;
    while place < WORDS.len() {
        let word = WORDS[place].0.as_bytes();
        let slot = slot(u32::from_le_bytes([word[0], word[1], word[2], word[3]]));
        assert!(table[slot] == 0, "two words share a slot");
        place += 1;
        table[slot] = place as u8;
    }
    table
};

/// The gravest word in a line, in any letter case and anywhere, as in `KeyError`.
pub(crate) fn of(line: &[u8]) -> Option<Severity> {
    // Most lines have none, which a loop without branches finds out sooner.
    let slots = line
        .array_windows()
        .map(|window| slot(u32::from_le_bytes(*window)));
    if slots.fold(0, |found, slot| found | WORD_AT[slot]) == 0 {
        return None;
    }
    troubling_words(line).map(|(_, severity)| severity).max()
}

/// Whether such a word starts a word of the line, rather than lying inside a path or a name.
pub(crate) fn is_spoken(line: &[u8]) -> bool {
    troubling_words(line)
        .any(|(at, _)| !matches!(line[..at].last(), Some(b'a'..=b'z' | b'_' | b'-' | b'/')))
}

/// Whether such a word is set off, as in `FAILED` or `warning:`.
pub(crate) fn is_announced(line: &[u8]) -> bool {
    troubling_words(line).any(|(at, _)| {
        line[at + 1].is_ascii_uppercase()
            || line[at..].iter().find(|byte| !byte.is_ascii_alphabetic()) == Some(&b':')
    })
}

/// Each such word, with where it starts.
fn troubling_words(line: &[u8]) -> impl Iterator<Item = (usize, Severity)> {
    line.array_windows::<4>()
        .enumerate()
        .filter_map(|(at, window)| {
            let (word, severity) =
                WORDS[usize::from(WORD_AT[slot(u32::from_le_bytes(*window))].checked_sub(1)?)];
            let (before, onwards) = line.split_at(at);
            let found = onwards
                .get(..word.len())?
                .eq_ignore_ascii_case(word.as_bytes());
            (found && !counts_none(before, onwards)).then_some((at, severity))
        })
}

/// Whether the word is that of `0 errors`, `failed=0` or `"error":null`.
fn counts_none(before: &[u8], word_onwards: &[u8]) -> bool {
    let word = word_onwards
        .iter()
        .take(16)
        .take_while(|byte| byte.is_ascii_alphabetic())
        .count();
    let after = &word_onwards[word..];
    let is_zero = |value: &[u8]| {
        matches!(
            value,
            [b'0'] | [b'0', b' ' | b',' | b'}', ..] | [b'n', b'u', b'l', b'l', ..]
        )
    };
    before.ends_with(b" 0 ")
        || [&b"="[..], b"\":", b"\": "]
            .iter()
            .any(|link| after.strip_prefix(*link).is_some_and(is_zero))
}
