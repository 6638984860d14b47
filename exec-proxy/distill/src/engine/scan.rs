//! Small readers for the words and numbers in a line.

pub(super) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
}

/// Each number with the text before and after it.
pub(super) fn numbers(text: &[u8]) -> impl Iterator<Item = (&[u8], f64, &[u8])> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text[at..].iter().position(u8::is_ascii_digit)?;
        let (value, length) = leading_number(&text[start..]);
        at = start + length;
        Some((&text[..start], value, &text[at..]))
    })
}

pub(super) fn leading_number(text: &[u8]) -> (f64, usize) {
    let (mut value, mut scale, mut length) = (0.0, 0.0, 0);
    loop {
        match text[length..] {
            [digit @ b'0'..=b'9', ..] => {
                (value, scale) = (value * 10.0 + f64::from(digit - b'0'), scale * 10.0)
            }
            [b'.', b'0'..=b'9', ..] if scale == 0.0 => scale = 1.0,
            _ => return (value / f64::max(scale, 1.0), length),
        }
        length += 1;
    }
}

pub(super) fn contains(text: &[u8], part: &[u8]) -> bool {
    memchr::memchr_iter(part[part.len() / 2], text).any(|at| {
        at.checked_sub(part.len() / 2)
            .is_some_and(|start| text[start..].starts_with(part))
    })
}

/// Where `12:34:56` starts.
pub(super) fn clock_time(text: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b':', text)
        .filter_map(|colon| colon.checked_sub(1))
        .find(|&start| {
            matches!(
                text[start..],
                [
                    b'0'..=b'9',
                    b':',
                    b'0'..=b'5',
                    b'0'..=b'9',
                    b':',
                    b'0'..=b'6',
                    b'0'..=b'9',
                    ..
                ]
            )
        })
}

/// Hashes of a line less its numbers, which is less every word that holds a digit.
pub(crate) struct Wording {
    pub exact: u64,
    /// Also less the values that vary by request: `key=value`, paths, quoted words, `for NAME`.
    pub template: u64,
    /// Those values, in order. The last place takes all that are left.
    values: [u64; MOST_VALUES],
    last_value: usize,
}

const MOST_VALUES: usize = 16;

impl Wording {
    /// The whole wording, then each value in it.
    pub(super) fn values(&self) -> impl Iterator<Item = u64> {
        [self.exact]
            .into_iter()
            .chain(self.values[1..=self.last_value].iter().copied())
    }
}

pub(crate) fn wording(text: &[u8]) -> Wording {
    let mix = |hash: u64, value: u64| (hash ^ value).wrapping_mul(0x0100_0000_01b3);
    let (mut exact, mut template, mut word) = (0, 0, 0);
    let (mut has_digit, mut in_value, mut symbol_bytes) = (false, false, 0);
    let (mut values, mut last_value) = ([0; MOST_VALUES], 0);
    for (at, &byte) in text.iter().chain(b" ").enumerate() {
        // Bars and spinners are drawn with three-byte characters that start like this.
        if byte == 0xe2 || symbol_bytes > 0 {
            symbol_bytes = if byte == 0xe2 { 2 } else { symbol_bytes - 1 };
        } else if byte.is_ascii_alphanumeric() || byte >= 0x80 {
            has_digit |= byte.is_ascii_digit();
            word = mix(word, byte.into());
        } else {
            if word != 0 && !has_digit && !(byte == b'-' && ends_in_hex_group(&text[..at])) {
                exact = mix(exact, word);
                let part = if in_value {
                    &mut values[last_value]
                } else {
                    &mut template
                };
                *part = mix(*part, word);
            }
            (word, has_digit) = (0, false);
            let was_in_value = in_value;
            in_value = match byte {
                b'=' | b'/' | b'\'' => true,
                b'"' => in_value || text[..at].ends_with(b":") || text[..at].ends_with(b": "),
                b' ' => introduces_name(&text[..at]),
                _ => in_value && byte != b',',
            };
            if in_value && !was_in_value {
                last_value = (last_value + 1).min(MOST_VALUES - 1);
            }
        }
    }
    Wording {
        exact,
        template,
        values,
        last_value,
    }
}

/// One group in fifty of a UUID has no digit, as in `2df74eb8-afac`.
fn ends_in_hex_group(text: &[u8]) -> bool {
    text.last_chunk::<9>().is_some_and(|end| {
        end[4] == b'-' && end[..4].iter().chain(&end[5..]).all(u8::is_ascii_hexdigit)
    })
}

fn introduces_name(before: &[u8]) -> bool {
    matches!(
        before,
        [.., b' ', b't', b'o']
            | [.., b' ', b'b', b'y']
            | [.., b' ', b'f', b'o', b'r']
            | [.., b' ', b'f', b'r', b'o', b'm']
    ) || before.ends_with(b" user")
}
