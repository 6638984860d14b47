//! One adapter per agent: its hook handlers, and the entries that `apply` puts in its settings.
//!
//! Handlers only observe. They give no decision, change no input and print nothing.

pub mod apply;
pub mod claude;
mod payload;
pub mod rewrite;

use std::path::Path;

use reins_config::Paths;
use reins_exec_proxy::Site;

/// Gives the site for the first folder, or `None` if reins is off or excluded in any of them.
pub type OpenSite<'a> = &'a dyn Fn(&Paths, &[&Path]) -> Option<Site>;

/// Quotes a path as one shell word.
fn shell_word(path: &Path) -> String {
    reins_exec_proxy::ShellCall::join([path.to_string_lossy().as_ref()])
}
