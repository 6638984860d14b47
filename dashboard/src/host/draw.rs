//! The host panel, and the gauges that nodes share with it.

use std::fmt;

use reins_reports::format::{bar, span_seconds};

use super::Machine;
use super::reading::{Cpu, Gpu, Host, Memory};
use crate::layout::{Height, Panel};
use crate::ui::table::{Table, column, widest};
use crate::ui::{Canvas, Frame, plain, span};

const UNKNOWN: &str = "n/a";
/// A core's number, meter and percentage, with the gap before it.
const CORE_WIDTH: u16 = 16;
const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// One row: a label, a meter, its percentage and a few words.
pub struct Gauge {
    label: String,
    percent: Option<f64>,
    detail: String,
}

impl Gauge {
    fn cpu(cpu: &Cpu) -> Self {
        let load = cpu
            .load_average
            .map_or(UNKNOWN.into(), |[minute, ..]| format!("{minute:.2}"));
        let detail = format!("{} · load {load}", degrees(cpu.temperature_c));
        Self {
            label: "cpu".into(),
            percent: cpu.used_percent,
            detail,
        }
    }

    fn memory(label: &str, memory: Option<Memory>) -> Self {
        let detail = memory.map_or_else(String::new, |memory| {
            let (unit, size) = if memory.total_bytes < 1 << 30 {
                ("MiB", 1 << 20)
            } else {
                ("GiB", 1 << 30)
            };
            let [used, total] =
                [memory.used_bytes, memory.total_bytes].map(|n| n as f64 / f64::from(size));
            let decimals = usize::from(total < 100.0);
            format!("{used:.decimals$} / {total:.decimals$} {unit}")
        });
        Self {
            label: label.into(),
            percent: memory.map(Memory::percent),
            detail,
        }
    }

    fn gpu(index: usize, gpu: &Gpu) -> Self {
        let watts = gpu
            .power_w
            .map_or(format!("{UNKNOWN} W"), |watts| format!("{watts:.0} W"));
        let name = gpu
            .name
            .trim_start_matches("NVIDIA ")
            .trim_start_matches("GeForce ");
        let state = if gpu.asleep {
            "asleep".into()
        } else {
            format!("{} · {watts}", degrees(gpu.temperature_c))
        };
        Self {
            label: format!("gpu{index}"),
            percent: gpu.used_percent,
            detail: format!("{state} · {name}"),
        }
    }

    fn draw(&self, mut row: Canvas<'_>, detail: u16) {
        let theme = row.theme;
        let columns = [
            column("", 4, 0),
            column("", 4, 0),
            column("", 4, 0),
            column("", detail, 1),
        ];
        let table = Table::fit(columns, 1, row.width());
        table.cell(&mut row, 0, 0).write(0, &[plain(&self.label)]);
        table
            .cell(&mut row, 1, 0)
            .meter(self.percent.unwrap_or(0.0) / 100.0);
        table
            .cell(&mut row, 2, 0)
            .write_right(&[match self.percent {
                Some(percent) => span(format!("{percent:.0}%"), theme.percent(percent)),
                None => span(UNKNOWN, theme.faint),
            }]);
        table
            .cell(&mut row, 3, 0)
            .write(0, &[span(&self.detail, theme.faint)]);
    }
}

impl fmt::Display for Gauge {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = self
            .percent
            .map_or(UNKNOWN.into(), |percent| format!("{percent:.0}%"));
        let meter = bar(self.percent.unwrap_or(0.0) / 100.0, 10);
        write!(
            formatter,
            "{:5} {meter} {percent:>4}  {}",
            self.label, self.detail
        )
    }
}

/// One to a row, with their meters lined up.
pub fn draw_gauges(mut canvas: Canvas<'_>, gauges: &[Gauge]) {
    let detail = widest(
        "",
        gauges.iter().map(|gauge| &*gauge.detail),
        canvas.width() / 2,
    );
    for (y, gauge) in (0..).zip(gauges) {
        gauge.draw(canvas.row(y), detail);
    }
}

fn degrees(celsius: Option<f64>) -> String {
    celsius.map_or(format!("{UNKNOWN} °C"), |celsius| {
        format!("{celsius:.0}°C")
    })
}

/// A machine's gauges. Where there is no `room` for all, the lesser ones are left out.
pub fn gauges(host: &Host, room: usize) -> Vec<Gauge> {
    let mut ranked = vec![
        (0, Gauge::cpu(&host.cpu)),
        (0, Gauge::memory("ram", host.memory)),
    ];
    ranked.extend(host.swap.map(|swap| (4, Gauge::memory("swap", Some(swap)))));
    for (index, gpu) in host.gpus.iter().enumerate() {
        ranked.push((1, Gauge::gpu(index, gpu)));
        ranked.extend((!gpu.asleep).then(|| (2, Gauge::memory("vram", gpu.vram))));
        ranked.extend(gpu.gtt.map(|gtt| (3, Gauge::memory("gtt", Some(gtt)))));
    }
    for rank in [4, 3, 2] {
        if ranked.len() > room {
            ranked.retain(|gauge| gauge.0 < rank);
        }
    }
    ranked
        .into_iter()
        .map(|(_, gauge)| gauge)
        .take(room)
        .collect()
}

impl Machine {
    pub fn height(&self) -> Option<Height> {
        Some(Height::inside(
            2,
            gauges(&self.host, usize::MAX).len() + 4,
            1,
        ))
    }

    pub fn draw(&self, canvas: Canvas<'_>) {
        let (theme, host) = (canvas.theme, &self.host);
        let mut frame = Frame::of(Panel::Host, canvas);
        frame.top(&[span(host.name.as_deref().unwrap_or_default(), theme.accent)]);
        frame.top_right(&[span(
            host.cpu.model.as_deref().unwrap_or_default(),
            theme.faint,
        )]);
        let room = usize::from(frame.inside().height()).saturating_sub(2);
        if host.gpus.len() > room {
            frame.bottom_right(&[span(
                format!("{} more gpu", host.gpus.len() - room),
                theme.faint,
            )]);
        }
        if let Some(seconds) = host.uptime_s {
            frame.bottom_right(&[span(format!("up {}", span_seconds(seconds)), theme.faint)]);
        }
        if let Some([one, five, fifteen]) = host.cpu.load_average {
            frame.bottom(&[span(
                format!("load {one:.2} {five:.2} {fifteen:.2}"),
                theme.faint,
            )]);
        }

        let mut inside = frame.inside();
        let gauges = gauges(host, inside.height().into());
        let above = inside.height() - gauges.len() as u16;
        draw_gauges(inside.rows(above, u16::MAX), &gauges);
        let mut graph = inside.rows(0, above);
        let left = draw_cores(&mut graph, &host.cpu.cores_percent);
        graph
            .columns(0, left)
            .graph(&theme.level, self.load.fractions());
    }
}

/// Draws at the right, in at most half the width, and returns how much width is left.
fn draw_cores(canvas: &mut Canvas<'_>, cores: &[f64]) -> u16 {
    let (theme, rows) = (canvas.theme, usize::from(canvas.height()));
    if rows == 0 || cores.is_empty() {
        return canvas.width();
    }
    let (needed, room) = (cores.len().div_ceil(rows), canvas.width() * 11 / 20);
    if needed <= usize::from(room / CORE_WIDTH) {
        let left = canvas.width() - needed as u16 * CORE_WIDTH;
        let rows = cores.len().div_ceil(needed);
        for (index, &percent) in cores.iter().enumerate() {
            let (x, y) = (
                left + (index / rows) as u16 * CORE_WIDTH,
                (index % rows) as u16,
            );
            let mut core = canvas.part(x, y, CORE_WIDTH, 1);
            core.columns(1, 3)
                .write_right(&[span(index.to_string(), theme.faint)]);
            core.columns(5, 6).meter(percent / 100.0);
            core.write_right(&[span(format!("{percent:.0}%"), theme.percent(percent))]);
        }
        return left;
    }
    // Too many for a meter each: a cell per core, or failing that for the busiest of a few.
    let across = needed.max(cores.len().min(8)).min(room.max(1).into());
    let left = canvas.width().saturating_sub(across as u16);
    for (index, group) in cores
        .chunks(cores.len().div_ceil(across * rows))
        .enumerate()
    {
        let percent = group.iter().copied().fold(0.0, f64::max);
        let level = LEVELS[((percent / 100.0 * 8.0) as usize).min(7)];
        canvas.put(
            left + (index % across) as u16,
            (index / across) as u16,
            level,
            theme.percent(percent),
        );
    }
    left.saturating_sub(1)
}
