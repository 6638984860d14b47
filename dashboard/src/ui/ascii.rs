//! The fallback for terminals without Unicode: a finished frame, translated cell by cell.

use ratatui::buffer::Buffer;

/// `variable` gives an empty string for one that is not set.
pub fn is_needed(variable: impl Fn(&str) -> String) -> bool {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .map(&variable)
        .find(|v| !v.is_empty());
    // No locale at all is usually a container, seen through a modern terminal.
    let other_encoding = locale.is_some_and(|locale| !locale.to_lowercase().contains("utf"));
    other_encoding || matches!(&*variable("TERM"), "linux" | "dumb" | "vt100" | "vt220")
}

pub fn translate(buffer: &mut Buffer) {
    for cell in buffer
        .content
        .iter_mut()
        .filter(|cell| !cell.symbol().is_ascii())
    {
        cell.set_char(cell.symbol().chars().next().map_or(' ', nearest));
    }
}

fn nearest(symbol: char) -> char {
    match symbol {
        ' '..='~' => symbol,
        '⠀'..='⣿' => {
            [' ', '_', '_', '.', ':', ':', '#', '#', '#'][(symbol as u8).count_ones() as usize]
        }
        '╭' | '╮' | '╰' | '╯' | '✓' | '✦' => '+',
        '─' => '-',
        '│' | '┃' => '|',
        '■' | '▆'..='█' => '#',
        '▁'..='▂' => '_',
        '▃'..='▅' => ':',
        '·' => '.',
        '…' => '~',
        '✱' => '*',
        '●' | '○' => 'o',
        'Λ' | '↑' => '^',
        '↓' => 'v',
        '✗' => 'x',
        '▶' => '>',
        '◆' => '!',
        '↵' => ';',
        '°' => ' ',
        '¹' => '1',
        '²' => '2',
        '³' => '3',
        '⁴'..='⁹' => char::from(symbol as u8 & 0xf | b'0'),
        _ => '?',
    }
}
