//! The dashboard as a whole: updates and keys in, screens and alerts out.

mod alerts;
mod keys;
mod scene;
mod screens;
