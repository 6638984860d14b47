//! Lists, pipelines and compound commands, flattened into simple commands as they are read.

use crate::command::{Command, Sink, starts_with_assignment};
use crate::redirects::{Heredoc, follow_redirects};
use crate::{MAX_BYTES, MAX_DEPTH, Script, wrappers};

pub(crate) fn parse(text: &str) -> Option<Script> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let mut parser = Parser::new(text, 0);
    parser.whole_text()?;
    Some(Script {
        commands: parser.commands,
        is_compound: parser.is_compound,
    })
}

const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

pub(crate) struct Parser<'a> {
    pub rest: &'a str,
    pub commands: Vec<Command>,
    pub depth: usize,
    /// Here-documents whose bodies start after the next newline.
    pub heredocs: Vec<Heredoc>,
    is_compound: bool,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, depth: usize) -> Self {
        Parser {
            rest: text,
            commands: Vec::new(),
            depth,
            heredocs: Vec::new(),
            is_compound: false,
        }
    }

    fn whole_text(&mut self) -> Option<()> {
        self.list()?;
        self.rest.is_empty().then_some(())
    }

    /// Adds the commands of a script that was quoted inside this one.
    pub fn nested_script(&mut self, text: &str) -> Option<()> {
        let mut inner = Parser::new(text, self.depth + 1);
        inner.whole_text()?;
        self.commands.append(&mut inner.commands);
        Some(())
    }

    pub fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth >= MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads commands up to a closing word or bracket, which it leaves unread.
    pub fn list(&mut self) -> Option<()> {
        self.deeper(|parser| {
            let mut previous = parser.commands.len();
            loop {
                parser.skip_newlines()?;
                if parser.at_end_of_list() {
                    return Some(());
                }
                parser.ignore_status(previous);
                previous = parser.commands.len();
                parser.and_or()?;
                if parser.eat("&") {
                    // zsh also spells "in the background and disowned" as `&!` and `&|`.
                    let _ = parser.eat("!") || parser.eat("|");
                    parser.is_compound = true;
                    parser.ignore_status(previous);
                } else if !parser.at_end_of_list()
                    && !parser.eat(";")
                    && !parser.rest.starts_with('\n')
                {
                    return None;
                }
            }
        })
    }

    fn at_end_of_list(&self) -> bool {
        self.rest.is_empty()
            || [")", ";;", ";&"]
                .iter()
                .any(|closer| self.rest.starts_with(closer))
            || CLOSERS.iter().any(|closer| self.at_keyword(closer))
    }

    fn and_or(&mut self) -> Option<()> {
        let mut start = self.commands.len();
        loop {
            self.pipeline()?;
            if self.eat("||") {
                self.ignore_status(start);
                start = self.commands.len();
            } else if !self.eat("&&") {
                return Some(());
            }
            self.skip_newlines()?;
        }
    }

    fn pipeline(&mut self) -> Option<()> {
        let negated = self.eat_keyword("!");
        let mut reads_pipe = false;
        loop {
            let start = self.commands.len();
            self.command()?;
            self.skip_blanks();
            let piped = !self.rest.starts_with("||") && (self.eat("|&") || self.eat("|"));
            for command in &mut self.commands[start..] {
                command.reads_pipe |= reads_pipe;
                command.negated |= negated;
            }
            if !piped {
                self.is_compound |= negated;
                return Some(());
            }
            self.send_stdout(start, Sink::Pipe);
            self.ignore_status(start);
            reads_pipe = true;
            self.skip_newlines()?;
        }
    }

    fn command(&mut self) -> Option<()> {
        self.skip_blanks();
        let start = self.commands.len();
        if !self.compound()? {
            return self.simple();
        }
        self.is_compound = true;
        let end = self.commands.len();
        let mut redirects = Vec::new();
        while let Some(redirect) = self.redirect()? {
            // Each is copied to every command inside, so an absurd number would cost their product.
            (redirects.len() < MAX_DEPTH).then(|| redirects.push(redirect))?;
        }
        for command in &mut self.commands[start..end] {
            command.redirects.extend_from_slice(&redirects);
            follow_redirects(command);
        }
        Some(())
    }

    /// Reads a compound command if one starts here.
    fn compound(&mut self) -> Option<bool> {
        if self.arithmetic()? {
            self.commands.push(Command {
                words: vec!["((".to_owned()],
                decides_status: true,
                ..Command::default()
            });
        } else if self.eat("(") {
            self.list()?;
            self.eat(")").then_some(())?;
        } else if self.eat_keyword("{") {
            self.list_until("}")?;
        } else if self.eat_keyword("[[") {
            self.conditional()?;
        } else if self.eat_keyword("if") {
            self.if_clause()?;
        } else if self.eat_keyword("while") || self.eat_keyword("until") {
            self.condition_until("do")?;
            self.list_until("done")?;
        } else if self.eat_keyword("for") || self.eat_keyword("select") {
            self.for_clause()?;
        } else if self.eat_keyword("case") {
            self.case_clause()?;
        } else if self.eat_keyword("function") {
            self.word()?;
            self.function_body()?;
        } else if self.at_timed_compound() {
            self.eat_keyword("time");
            return self.deeper(Self::compound);
        } else {
            return Some(false);
        }
        Some(true)
    }

    fn at_timed_compound(&self) -> bool {
        self.rest.strip_prefix("time ").is_some_and(|rest| {
            ["(", "{ ", "for ", "while ", "if "]
                .iter()
                .any(|opener| rest.trim_start().starts_with(opener))
        })
    }

    fn list_until(&mut self, closer: &str) -> Option<()> {
        self.list()?;
        self.eat_keyword(closer).then_some(())
    }

    fn condition_until(&mut self, closer: &str) -> Option<()> {
        let start = self.commands.len();
        self.list_until(closer)?;
        self.ignore_status(start);
        Some(())
    }

    fn if_clause(&mut self) -> Option<()> {
        loop {
            self.condition_until("then")?;
            self.list()?;
            if self.eat_keyword("else") {
                return self.list_until("fi");
            }
            if !self.eat_keyword("elif") {
                return self.eat_keyword("fi").then_some(());
            }
        }
    }

    fn for_clause(&mut self) -> Option<()> {
        self.arithmetic()?;
        while self.at_word() {
            if self.eat_keyword("do") {
                return self.list_until("done");
            }
            self.word()?;
        }
        self.eat(";");
        self.skip_newlines()?;
        self.eat_keyword("do").then_some(())?;
        self.list_until("done")
    }

    fn case_clause(&mut self) -> Option<()> {
        self.word()?;
        self.skip_newlines()?;
        self.eat_keyword("in").then_some(())?;
        loop {
            self.skip_newlines()?;
            if self.eat_keyword("esac") {
                return Some(());
            }
            self.eat("(");
            while self.at_word() || self.eat("|") {
                self.word()?;
            }
            self.eat(")").then_some(())?;
            self.list()?;
            let _ = self.eat(";;&") || self.eat(";;") || self.eat(";&");
        }
    }

    /// Inside `[[ ]]`, brackets and comparison signs are operands rather than syntax.
    fn conditional(&mut self) -> Option<()> {
        let mut words = vec!["[[".to_owned()];
        loop {
            self.skip_newlines()?;
            if self.eat_keyword("]]") {
                self.commands.push(Command {
                    words,
                    decides_status: true,
                    ..Command::default()
                });
                return Some(());
            }
            if self.at_word() {
                words.push(self.word()?);
            } else {
                self.rest = self.rest.get(1..)?;
            }
        }
    }

    fn function_body(&mut self) -> Option<()> {
        self.skip_blanks();
        self.eat("()");
        self.skip_newlines()?;
        let start = self.commands.len();
        self.deeper(Self::command)?;
        self.ignore_status(start);
        self.is_compound = true;
        Some(())
    }

    fn simple(&mut self) -> Option<()> {
        let start = self.commands.len();
        let mut command = Command {
            decides_status: true,
            ..Command::default()
        };
        loop {
            if let Some(redirect) = self.redirect()? {
                command.redirects.push(redirect);
            } else if !self.at_word() {
                break;
            } else if command.words.is_empty() && starts_with_assignment(self.rest) {
                command.assignments.push(self.word()?);
            } else {
                command.words.push(self.word()?);
            }
        }
        if command.words.len() == 1 && self.rest.starts_with("()") {
            return self.function_body();
        }
        if command.words.is_empty()
            && command.assignments.is_empty()
            && command.redirects.is_empty()
        {
            return None;
        }
        // A bare assignment takes the status of its substitution.
        if !command.words.is_empty() {
            self.ignore_status(start);
        }
        command.wrapper_words = wrappers::count_wrapper_words(&command.words);
        follow_redirects(&mut command);
        self.push_with_nested_script(command)
    }

    fn push_with_nested_script(&mut self, mut command: Command) -> Option<()> {
        let Some(text) = wrappers::nested_script(&command) else {
            self.commands.push(command);
            return Some(());
        };
        command.runs_nested_script = true;
        command.decides_status = false;
        let stdout = command.stdout;
        self.commands.push(command);
        let start = self.commands.len();
        self.nested_script(&text)?;
        self.send_stdout(start, stdout);
        Some(())
    }

    pub fn send_stdout(&mut self, start: usize, sink: Sink) {
        for command in self.commands[start..]
            .iter_mut()
            .filter(|command| command.stdout == Sink::Shown)
        {
            command.stdout = sink;
        }
    }

    fn ignore_status(&mut self, start: usize) {
        for command in &mut self.commands[start..] {
            command.decides_status = false;
        }
    }
}
