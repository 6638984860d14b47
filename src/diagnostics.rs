//! Diagnostics go to stderr, never to stdout. `REINS_LOG` sets the level.

use tracing::level_filters::LevelFilter;

/// For commands that people run: warnings show unasked.
pub fn start() {
    start_at(asked_level().unwrap_or(LevelFilter::WARN));
}

/// For hot paths, whose stderr is the agent's or the command's.
pub fn start_if_asked() {
    if let Some(level) = asked_level() {
        start_at(level);
    }
}

fn asked_level() -> Option<LevelFilter> {
    std::env::var("REINS_LOG").ok()?.parse().ok()
}

fn start_at(level: LevelFilter) {
    let subscriber = tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(level);
    let _ = subscriber
        .without_time()
        .with_target(false)
        .log_internal_errors(false)
        .try_init();
}
