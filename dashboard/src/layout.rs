//! Where each panel goes. A layout is bands from top to bottom, each split into columns, each a
//! stack of panels. A new panel needs a [`Panel`] and a place in each plan.

use ratatui::layout::Rect;
use serde::{Deserialize, Serialize};

use self::Panel::{Calls, Host, Mic, Nodes, Quotas, Sessions, Tokens};

/// In the order of their keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Panel {
    Quotas,
    Tokens,
    Sessions,
    Calls,
    Host,
    Nodes,
    Mic,
}

impl Panel {
    pub const ALL: [Self; 7] = [Quotas, Tokens, Sessions, Calls, Host, Nodes, Mic];

    pub fn name(self) -> &'static str {
        [
            "quotas", "tokens", "sessions", "calls", "host", "nodes", "mic",
        ][self as usize]
    }
}

/// When rows run out, the last of these go first. Those that were asked for by a flag stay longest.
const KEPT_LONGEST: [Panel; 7] = [Mic, Nodes, Quotas, Calls, Sessions, Tokens, Host];

/// The rows that a panel asks for, borders included.
#[derive(Clone, Copy, Debug, Default)]
pub struct Height {
    pub least: u16,
    pub enough: u16,
    /// Its share of the rows that are left when all have enough.
    pub appetite: u16,
}

impl Height {
    /// For contents of `least` to `enough` rows.
    pub fn inside(least: u16, enough: usize, appetite: u16) -> Self {
        Self {
            least: least + 2,
            enough: (enough.min(200) as u16).max(least) + 2,
            appetite,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    #[default]
    Overview,
    Agents,
    Machines,
}

/// A column's share of the width, and its panels.
type Column = (u16, &'static [Panel]);
type Plan = &'static [&'static [Column]];

impl Layout {
    pub fn next(self) -> Self {
        match self {
            Self::Overview => Self::Agents,
            Self::Agents => Self::Machines,
            Self::Machines => Self::Overview,
        }
    }

    pub fn name(self) -> &'static str {
        ["overview", "agents", "machines"][self as usize]
    }

    pub fn has(self, panel: Panel) -> bool {
        self.plan(0)
            .iter()
            .copied()
            .flatten()
            .any(|(_, panels)| panels.contains(&panel))
    }

    fn plan(self, width: u16) -> Plan {
        match (self, width) {
            (Self::Overview, 120..) => &[
                &[(3, &[Tokens]), (2, &[Quotas])],
                &[(1, &[Sessions])],
                &[(3, &[Calls]), (2, &[Host, Nodes, Mic])],
            ],
            (Self::Overview, 76..) => &[
                &[(1, &[Quotas])],
                &[(1, &[Tokens]), (1, &[Host])],
                &[(1, &[Sessions, Calls, Nodes, Mic])],
            ],
            (Self::Overview, _) => &[&[(1, &Panel::ALL)]],
            (Self::Agents, _) => &[&[(1, &[Quotas, Sessions, Calls, Mic])]],
            (Self::Machines, _) => &[&[(1, &[Host, Nodes, Mic])]],
        }
    }

    /// Tiles `area` with the panels that have a `height` at a given width and that fit.
    pub fn arrange(
        self,
        area: Rect,
        height: impl Fn(Panel, u16) -> Option<Height>,
    ) -> Vec<(Panel, Rect)> {
        let mut wanted = KEPT_LONGEST.to_vec();
        loop {
            let height = |panel, width| height(panel, width).filter(|_| wanted.contains(&panel));
            let bands = self
                .plan(area.width)
                .iter()
                .map(|band| stacks(band, area, &height));
            let bands: Vec<_> = bands.filter(|band| !band.is_empty()).collect();
            let heights: Vec<_> = bands.iter().map(|band| tallest(band)).collect();
            if heights.iter().map(|height| height.least).sum::<u16>() > area.height {
                wanted.pop();
                continue;
            }
            let mut places = Vec::new();
            for (band, rows) in bands.iter().zip(share(area, &heights)) {
                for stack in band {
                    let column = Rect {
                        x: stack.x,
                        width: stack.width,
                        ..rows
                    };
                    places.extend(
                        stack
                            .panels
                            .iter()
                            .copied()
                            .zip(share(column, &stack.heights)),
                    );
                }
            }
            return places;
        }
    }
}

struct Stack {
    x: u16,
    width: u16,
    panels: Vec<Panel>,
    heights: Vec<Height>,
}

/// The columns of `band` that have something to show, spread over the whole width.
fn stacks(
    band: &[Column],
    area: Rect,
    height: &impl Fn(Panel, u16) -> Option<Height>,
) -> Vec<Stack> {
    let is_shown = |column: &&Column| {
        column
            .1
            .iter()
            .any(|&panel| height(panel, area.width).is_some())
    };
    let mut shares: u16 = band.iter().filter(is_shown).map(|column| column.0).sum();
    let mut x = area.x;
    let stack = |&(share, panels): &Column| {
        let width = (area.right() - x) * share / shares;
        (x, shares) = (x + width, shares - share);
        let (panels, heights) = panels
            .iter()
            .filter_map(|&p| Some((p, height(p, width)?)))
            .unzip();
        Stack {
            x: x - width,
            width,
            panels,
            heights,
        }
    };
    band.iter().filter(is_shown).map(stack).collect()
}

fn tallest(band: &[Stack]) -> Height {
    let most = |of: fn(&Height) -> u16| {
        band.iter()
            .map(|stack| stack.heights.iter().map(of).sum())
            .max()
            .unwrap_or(0)
    };
    Height {
        least: most(|h| h.least),
        enough: most(|h| h.enough),
        appetite: most(|h| h.appetite),
    }
}

/// Cuts `area` into rows. Each gets its least; then, a row at a time, enough; then by appetite.
fn share(area: Rect, heights: &[Height]) -> Vec<Rect> {
    let mut rows: Vec<_> = heights.iter().map(|height| height.least).collect();
    for _ in rows.iter().sum()..area.height {
        let all = || (0..heights.len()).map(|index| (index, heights[index], rows[index]));
        let short = all().filter(|(_, height, has)| *has < height.enough);
        // Lists that end have first call, since a row less hides an entry.
        let short =
            short.min_by_key(|(_, h, has)| (has - h.least) * if h.appetite > 0 { 3 } else { 1 });
        let hungry = all().filter(|(_, height, _)| height.appetite > 0);
        let hungry = || hungry.min_by_key(|(_, h, has)| (has - h.enough + 1) * 12 / h.appetite);
        let Some((index, ..)) = short.or_else(hungry).or_else(|| all().next()) else {
            break;
        };
        rows[index] += 1;
    }
    let mut y = area.y;
    let place = |height| {
        y += height;
        Rect {
            y: y - height,
            height,
            ..area
        }
    };
    rows.into_iter().map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn panels_tile_the_screen_without_gap_or_overlap() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let area = Rect::new(0, 1, random.u16(..300), random.u16(..90));
            let heights = Panel::ALL.map(|_| {
                let height = Height::inside(random.u16(1..4), random.usize(..20), random.u16(..4));
                (random.u8(..4) > 0).then_some(height)
            });
            let layout = [Layout::Overview, Layout::Agents, Layout::Machines][random.usize(..3)];
            let places = layout.arrange(area, |panel, _| heights[panel as usize]);
            for (index, (panel, place)) in places.iter().enumerate() {
                assert!(place.height >= heights[*panel as usize].unwrap().least);
                assert_eq!(area.union(*place), area);
                assert!(
                    places[..index]
                        .iter()
                        .all(|(_, other)| !other.intersects(*place))
                );
            }
            let covered: u32 = places.iter().map(|(_, place)| place.area()).sum();
            assert!(
                places.is_empty() || covered == area.area(),
                "{area} {places:?}"
            );
        }
    }
}
