//! Tells `echo` and `printf` of the command's own text from those that show something stored.

use reins_shell::Command;

pub(super) fn is_echo(command: &Command) -> bool {
    matches!(command.program(), "echo" | "printf")
}

/// Whether all that it prints is written in `script`, or is a count.
pub(super) fn prints_own_text(command: &Command, script: &str) -> bool {
    command.args().iter().all(|arg| {
        !arg.contains(['`', '*'])
            && arg
                .split('$')
                .skip(1)
                .all(|expansion| is_count(expansion, script))
    })
}

/// Judges the text after a `$`.
fn is_count(expansion: &str, script: &str) -> bool {
    let mut names = expansion
        .trim_start_matches('{')
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let name = names.next().unwrap_or_default();
    expansion.starts_with("((")
        || expansion.starts_with("(seq ")
        || [
            format!("for {name} in $(seq "),
            format!("for {name} in {{"),
            format!("for (({name}="),
        ]
        .iter()
        .any(|counting_loop| script.contains(counting_loop))
}
