//! Redirection operators and their targets.

use crate::command::{Command, Redirect, Sink};
use crate::grammar::Parser;

pub(crate) struct Heredoc {
    pub delimiter: String,
    pub strips_tabs: bool,
    pub expands: bool,
}

impl Parser<'_> {
    /// `Some(None)` when no redirection starts here.
    pub fn redirect(&mut self) -> Option<Option<Redirect>> {
        const OPERATORS: [&str; 12] = [
            "<<<", "<<-", "&>>", "<<", "&>", ">>", ">|", ">&", "<&", "<>", "<", ">",
        ];
        self.skip_blanks();
        let after_number = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = &self.rest[..self.rest.len() - after_number.len()];
        let operator = OPERATORS
            .into_iter()
            .find(|operator| after_number.starts_with(operator));
        let Some(operator) =
            operator.filter(|_| !after_number.starts_with("<(") && !after_number.starts_with(">("))
        else {
            return Some(None);
        };
        self.rest = &after_number[operator.len()..];
        self.at_word().then_some(())?;
        let source = self.rest;
        let mut target = self.word()?;
        if matches!(operator, "<<" | "<<-") {
            let expands =
                source.starts_with(&target) && source.len() - self.rest.len() == target.len();
            self.heredocs.push(Heredoc {
                delimiter: target.clone(),
                strips_tabs: operator == "<<-",
                expands,
            });
        } else if operator.ends_with('&')
            && target
                .bytes()
                .all(|byte| byte.is_ascii_digit() || byte == b'-')
        {
            target.insert(0, '&');
        }
        let writes = operator.contains('>');
        Some(Some(Redirect {
            writes,
            moves_stdout: writes && matches!(number, "" | "1"),
            target,
        }))
    }
}

pub(crate) fn follow_redirects(command: &mut Command) {
    let to_file = command
        .redirects
        .iter()
        .any(|redirect| redirect.moves_stdout && !redirect.is_copy());
    if to_file && command.stdout == Sink::Shown {
        command.stdout = Sink::File;
    }
}
