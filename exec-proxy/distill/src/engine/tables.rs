//! Tells rows of data from sentences, so that an unknown program's table is left alone.

/// What separates a row's fields.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Json,
    Delimited(u8),
    Columns,
}

fn layout(text: &[u8]) -> Option<Layout> {
    match text {
        [b'{' | b'}' | b']' | b'"', ..] | [b'['] | [b'[', b'{' | b'"', ..] => {
            return Some(Layout::Json);
        }
        [b'<', .., b'>'] => return Some(Layout::Delimited(b'<')),
        _ => {}
    }
    let (mut bars, mut commas, mut gaps) = (0, 0, 0);
    for &[byte, next] in text.array_windows() {
        match byte {
            b'\t' => return Some(Layout::Delimited(b'\t')),
            b'|' => bars += 1,
            // The last byte of `│`.
            0x94 if next == 0x82 => bars += 1,
            b',' | b';' if next != b' ' => commas += 1,
            b' ' if next == b' ' => gaps += 1,
            _ => {}
        }
    }
    match (bars, commas, gaps) {
        (1.., _, _) => Some(Layout::Delimited(b'|')),
        (_, 1.., _) => Some(Layout::Delimited(b',')),
        (_, _, 1..) => Some(Layout::Columns),
        _ => None,
    }
}

pub(super) fn is_delimited(text: &[u8]) -> bool {
    matches!(layout(text), Some(Layout::Json | Layout::Delimited(b'|')))
}

/// Whether gaps or tabs part three cells or more. Padding inside brackets, as in `[  OK  ]`, is no gap.
pub(super) fn has_cells(text: &[u8]) -> bool {
    let before_bracket = &text[..memchr::memrchr(b'[', text).unwrap_or(text.len())];
    let gaps = before_bracket
        .split(|byte| !b" \t".contains(byte))
        .filter(|gap| gap.len() >= 2 || gap == b"\t");
    gaps.count() >= 2
}

/// Whether a line has a letter, and nothing that separates fields.
pub(super) fn is_text(text: &[u8]) -> bool {
    layout(text).is_none()
        && text
            .iter()
            .any(|byte| byte.is_ascii_alphabetic() || *byte >= 0x80)
}

/// Whether a line reads as a message: words, and nothing that separates fields.
pub(super) fn is_message(text: &[u8]) -> bool {
    let words = text.split(|&byte| byte == b' ');
    let has_letters = |word: &&[u8]| {
        word.iter()
            .filter(|byte| byte.is_ascii_alphabetic())
            .count()
            >= 2
    };
    layout(text).is_none() && (words.filter(has_letters).count() >= 2 || text.ends_with(b"..."))
}

/// Whether a line is the rule under a table's header, such as `----+----` or `==== ====`.
fn is_rule(text: &[u8]) -> bool {
    let is_stroke =
        |byte: &u8| b"-=+|: ".contains(byte) || (0x80..=0xbf).contains(byte) || *byte == 0xe2;
    text.len() >= 7
        && text.iter().all(is_stroke)
        && text.iter().any(|byte| b"+| \xbc".contains(byte))
}

/// Watches the lines that stay for a run of rows.
#[derive(Default)]
pub(super) struct Tables {
    layout: Option<Layout>,
    rows: usize,
    run_bytes: usize,
    /// Bytes in runs long enough to be a table.
    pub bytes: usize,
    /// A header's rule has come, and only rows since.
    pub below_rule: bool,
}

impl Tables {
    const FEWEST_ROWS: usize = 5;

    pub fn see_rule(&mut self, text: &[u8]) {
        self.below_rule = is_rule(text) || self.below_rule && layout(text).is_some();
    }

    pub fn see_row(&mut self, text: &[u8]) {
        // A compiler quotes source beside a gutter, as in `12 | let x`.
        let after_gutter = text
            .iter()
            .position(|byte| !byte.is_ascii_digit() && *byte != b' ')
            .map(|at| &text[at..]);
        let quotes_source =
            after_gutter.is_some_and(|rest| rest.starts_with(b"|") && !rest[1..].contains(&b'|'));
        let layout = layout(text).filter(|_| !quotes_source);
        // Pretty-printed JSON has bare values between its keys and brackets.
        let continues_json =
            self.layout == Some(Layout::Json) && (text.ends_with(b",") || !text.contains(&b' '));
        if layout != self.layout && !continues_json {
            (self.layout, self.rows, self.run_bytes) = (layout, 0, 0);
        }
        if self.layout.is_some() {
            self.rows += 1;
            self.run_bytes += text.len();
            if self.rows >= Self::FEWEST_ROWS || self.layout == Some(Layout::Json) {
                self.bytes += std::mem::take(&mut self.run_bytes);
            }
        }
    }
}
