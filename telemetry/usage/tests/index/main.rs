//! Logs in, totals out.

mod calls;
mod claude;
mod codex;
mod files;
mod gemini;
mod live;
mod pieces;
mod privacy;
mod reports;
mod support;
