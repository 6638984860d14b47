//! What each colour means. Ordinary text and the background stay the terminal's own.

use std::str::FromStr;

use ratatui::style::{Color, Modifier, Style};
use serde::{Deserialize, Serialize};

use crate::layout::Panel;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ThemeName {
    #[default]
    Dark,
    Light,
    #[serde(alias = "colourblind")]
    Colorblind,
}

impl ThemeName {
    pub(crate) fn next(self) -> Self {
        match self {
            Self::Dark => Self::Light,
            Self::Light => Self::Colorblind,
            Self::Colorblind => Self::Dark,
        }
    }
}

impl FromStr for ThemeName {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        serde_json::from_value(name.into()).map_err(|_| "expected dark, light or colorblind")
    }
}

/// How many colours the terminal shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    None,
    Basic,
    Indexed,
    True,
}

impl Depth {
    /// `variable` gives an empty string for one that is not set.
    pub fn detect(variable: impl Fn(&str) -> String) -> Self {
        let term = variable("TERM");
        if !variable("NO_COLOR").is_empty() || term == "dumb" || term.starts_with("vt") {
            Self::None
        } else if matches!(&*variable("COLORTERM"), "truecolor" | "24bit")
            || term.ends_with("-direct")
        {
            Self::True
        } else if matches!(
            &*term,
            "linux" | "ansi" | "xterm" | "screen" | "xterm-color" | ""
        ) {
            Self::Basic
        } else {
            Self::Indexed
        }
    }

    fn color(self, [red, green, blue]: Rgb) -> Color {
        match self {
            Self::None => Color::Reset,
            Self::Basic => basic([red, green, blue]),
            Self::Indexed => indexed([red, green, blue]),
            Self::True => Color::Rgb(red, green, blue),
        }
    }
}

type Rgb = [u8; 3];

fn rgb(hex: u32) -> Rgb {
    let [_, red, green, blue] = hex.to_be_bytes();
    [red, green, blue]
}

/// The nearest of xterm's colour cube and grey ramp.
fn indexed(color: Rgb) -> Color {
    let value = |index: u8| match index {
        ..232 => [36, 6, 1]
            .map(|place| (index - 16) / place % 6)
            .map(|n| n * 40 + 55 * n.min(1)),
        _ => [8 + 10 * (index - 232); 3],
    };
    let distance = |index: &u8| -> u32 {
        value(*index)
            .iter()
            .zip(color)
            .map(|(a, b)| u32::from(a.abs_diff(b)).pow(2))
            .sum()
    };
    Color::Indexed((16..=255).min_by_key(distance).unwrap_or_default())
}

/// By hue, since the nearest of sixteen colours to any soft one is grey.
fn basic(color: Rgb) -> Color {
    let (low, high) = color
        .iter()
        .fold((255, 0), |(low, high), &c| (c.min(low), c.max(high)));
    if high - low < 48 {
        return Color::DarkGray;
    }
    match color.map(|channel| channel > low.midpoint(high)) {
        [true, false, false] => Color::Red,
        [true, true, _] => Color::Yellow,
        [true, false, true] => Color::Magenta,
        [false, true, false] => Color::Green,
        [false, true, true] => Color::Cyan,
        [false, false, _] => Color::Blue,
    }
}

struct Palette {
    faint: u32,
    track: u32,
    selection: u32,
    key: u32,
    accent: u32,
    /// Good, warning and bad.
    levels: [u32; 3],
    /// Claude, Codex, Gemini and Antigravity.
    agents: [u32; 4],
    /// Towards which borders and the feet of graphs fade.
    paper: u32,
}

const DARK: Palette = Palette {
    faint: 0x8690a2,
    track: 0x363c48,
    selection: 0x2f3b54,
    key: 0xf2a06b,
    accent: 0x6cc5f0,
    levels: [0x5fd38d, 0xf0cf65, 0xf2606e],
    agents: [0xf5926b, 0x52d6bd, 0x7aa7ff, 0xc792f5],
    paper: 0x1c2028,
};

const LIGHT: Palette = Palette {
    faint: 0x687080,
    track: 0xd0d4dc,
    selection: 0xd5e2f7,
    key: 0xb8490f,
    accent: 0x0b6fae,
    levels: [0x168a45, 0xa87400, 0xcc2438],
    agents: [0xc2491d, 0x08806c, 0x2458d0, 0x8438c4],
    paper: 0xffffff,
};

/// Okabe and Ito's colours: blue is good and vermilion is bad.
const COLORBLIND: Palette = Palette {
    key: 0xe69f00,
    accent: 0x56b4e9,
    levels: [0x56b4e9, 0xf0e442, 0xe8660a],
    agents: [0xe69f00, 0x19b98c, 0x56b4e9, 0xcc79a7],
    ..DARK
};

/// Colours from a low value to a high one.
#[derive(Clone)]
pub struct Gradient([Color; 33]);

impl Gradient {
    fn new(depth: Depth, [low, middle, high]: [Rgb; 3]) -> Self {
        Self(std::array::from_fn(|step| {
            let along = step as f32 / 16.0;
            depth.color(if along < 1.0 {
                mix(low, middle, along)
            } else {
                mix(middle, high, along - 1.0)
            })
        }))
    }

    pub fn at(&self, fraction: f64) -> Style {
        Style::new().fg(self.0[(fraction.clamp(0.0, 1.0) * 32.0).round() as usize])
    }
}

fn mix(from: Rgb, to: Rgb, along: f32) -> Rgb {
    std::array::from_fn(|c| {
        (f32::from(from[c]) * (1.0 - along) + f32::from(to[c]) * along).round() as u8
    })
}

pub struct Theme {
    pub faint: Style,
    pub strong: Style,
    /// The empty part of a meter.
    pub track: Style,
    pub selected: Style,
    pub key: Style,
    pub accent: Style,
    pub good: Style,
    pub warning: Style,
    pub bad: Style,
    /// From good to bad.
    pub level: Gradient,
    /// Whether shapes must carry what colours otherwise do.
    pub shapes_only: bool,
    cool: Gradient,
    agents: [Gradient; 4],
    borders: [Style; 4],
}

impl Theme {
    pub fn new(name: ThemeName, depth: Depth, ascii: bool) -> Self {
        let palette = match name {
            ThemeName::Dark => DARK,
            ThemeName::Light => LIGHT,
            ThemeName::Colorblind => COLORBLIND,
        };
        let ink = |color| Style::new().fg(depth.color(color));
        let faded = |hex, by| mix(rgb(hex), rgb(palette.paper), by);
        let rising = |hex| Gradient::new(depth, [faded(hex, 0.45), faded(hex, 0.15), rgb(hex)]);
        let [good, warning, bad] = palette.levels.map(rgb).map(ink);
        let unlit = |hex| match depth {
            Depth::None => Style::new().add_modifier(Modifier::DIM),
            _ => ink(rgb(hex)),
        };
        Self {
            faint: unlit(palette.faint),
            strong: Style::new().bold(),
            track: unlit(palette.track),
            selected: match depth {
                Depth::None | Depth::Basic => Style::new().reversed(),
                _ => Style::new().bg(depth.color(rgb(palette.selection))),
            },
            key: ink(rgb(palette.key)).bold(),
            accent: ink(rgb(palette.accent)),
            good,
            warning,
            bad,
            level: Gradient::new(depth, palette.levels.map(rgb)),
            shapes_only: ascii || depth == Depth::None,
            cool: rising(palette.accent),
            agents: palette.agents.map(rising),
            borders: palette.agents.map(|hex| ink(faded(hex, 0.55))),
        }
    }

    pub fn agent_gradient(&self, agent: &str) -> &Gradient {
        let known = ["claude", "codex", "gemini", "agy"]
            .iter()
            .position(|name| *name == agent);
        known.map_or(&self.cool, |index| &self.agents[index])
    }

    pub fn agent(&self, agent: &str) -> Style {
        self.agent_gradient(agent).at(1.0)
    }

    /// Panels about the same thing share a colour.
    pub fn border(&self, panel: Panel) -> Style {
        self.borders[match panel {
            Panel::Quotas | Panel::Tokens => 0,
            Panel::Host | Panel::Nodes => 1,
            Panel::Sessions | Panel::Calls => 2,
            Panel::Mic => 3,
        }]
    }

    pub fn percent(&self, percent: f64) -> Style {
        self.level.at(percent / 100.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_environment_decides_the_depth() {
        let depth = |variables: &[(&str, &str)]| {
            Depth::detect(|name| {
                variables
                    .iter()
                    .find(|v| v.0 == name)
                    .map_or("", |v| v.1)
                    .into()
            })
        };
        assert_eq!(depth(&[("TERM", "xterm-256color")]), Depth::Indexed);
        assert_eq!(depth(&[("TERM", "linux")]), Depth::Basic);
        assert_eq!(
            depth(&[("TERM", "xterm"), ("COLORTERM", "truecolor")]),
            Depth::True
        );
        assert_eq!(
            depth(&[("COLORTERM", "truecolor"), ("NO_COLOR", "1")]),
            Depth::None
        );
    }

    #[test]
    fn fallbacks_keep_the_meaning() {
        assert_eq!(
            [0xff0000, 0x5f87af, 0x303030].map(rgb).map(indexed),
            [196, 67, 236].map(Color::Indexed)
        );
        for palette in [DARK, LIGHT] {
            assert_eq!(
                palette.levels.map(rgb).map(basic),
                [Color::Green, Color::Yellow, Color::Red]
            );
        }
    }
}
