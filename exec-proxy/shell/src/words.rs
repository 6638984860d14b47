//! Words and what lies between them: quotes, expansions, comments and here-documents.

use crate::command::Sink;
use crate::grammar::Parser;

fn ends_word(c: char) -> bool {
    matches!(
        c,
        ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>'
    )
}

impl<'a> Parser<'a> {
    pub fn eat(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn next_char(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn read_since(&self, earlier: &'a str) -> &'a str {
        &earlier[..earlier.len() - self.rest.len()]
    }

    pub fn at_keyword(&self, keyword: &str) -> bool {
        self.rest
            .strip_prefix(keyword)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(ends_word))
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        let found = self.at_keyword(keyword) && self.eat(keyword);
        self.skip_blanks();
        found
    }

    pub fn at_word(&mut self) -> bool {
        self.skip_blanks();
        self.rest.starts_with(|c| !ends_word(c)) || self.at_process_substitution()
    }

    fn at_process_substitution(&self) -> bool {
        self.rest.starts_with("<(") || self.rest.starts_with(">(")
    }

    /// Skips spaces, line continuations and a comment, but no newline.
    pub fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t']);
            if !self.eat("\\\n") {
                break;
            }
        }
        if self.rest.starts_with('#') {
            self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
        }
    }

    pub fn skip_newlines(&mut self) -> Option<()> {
        loop {
            self.skip_blanks();
            if !self.eat("\n") {
                return Some(());
            }
            self.heredoc_bodies()?;
        }
    }

    fn heredoc_bodies(&mut self) -> Option<()> {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let start = self.rest;
            let mut body = "";
            // As in bash, the end of the text also ends the document.
            while !self.rest.is_empty() {
                let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
                self.rest = rest;
                if heredoc.delimiter
                    == if heredoc.strips_tabs {
                        line.trim_start_matches('\t')
                    } else {
                        line
                    }
                {
                    break;
                }
                body = self.read_since(start);
            }
            if heredoc.expands {
                let mut inner = Parser::new(body, self.depth + 1);
                inner.expanding_text(None, &mut String::new())?;
                self.commands.append(&mut inner.commands);
            }
        }
        Some(())
    }

    /// Reads one word and removes its quotes.
    pub fn word(&mut self) -> Option<String> {
        self.skip_blanks();
        let mut word = String::new();
        loop {
            let start = self.rest;
            if self.at_process_substitution() {
                self.rest = &self.rest[2..];
                self.substitution()?;
                word.push_str(self.read_since(start));
            } else if self.rest.starts_with('(') && word.ends_with(['=', '@', '!', '+', '*', '?']) {
                self.array_or_pattern()?;
                word.push_str(self.read_since(start));
            } else if self.rest.is_empty() || self.rest.starts_with(ends_word) {
                return Some(word);
            } else {
                self.word_part(&mut word)?;
            }
        }
    }

    fn word_part(&mut self, word: &mut String) -> Option<()> {
        if self.eat("$'") {
            return self.ansi_c_quoted(word);
        }
        if self.eat("\"") || self.eat("$\"") {
            return self.expanding_text(Some('"'), word);
        }
        if self.expansion(word)? {
            return Some(());
        }
        match self.next_char()? {
            '\'' => {
                let (quoted, rest) = self.rest.split_once('\'')?;
                word.push_str(quoted);
                self.rest = rest;
            }
            '\\' => word.extend(self.next_char().filter(|&c| c != '\n')),
            c => word.push(c),
        }
        Some(())
    }

    /// The brackets of `list=(a b)`, `@(a|b)` or zsh's `*(.)`.
    fn array_or_pattern(&mut self) -> Option<()> {
        self.eat("(");
        self.deeper(|parser| {
            loop {
                parser.skip_newlines()?;
                if parser.eat(")") {
                    return Some(());
                }
                if !parser.eat("|") {
                    parser.at_word().then_some(())?;
                    parser.word()?;
                }
            }
        })
    }

    /// Text in double quotes, or the whole of a here-document when there is no `closer`.
    fn expanding_text(&mut self, closer: Option<char>, word: &mut String) -> Option<()> {
        loop {
            if self.expansion(word)? {
                continue;
            }
            match self.next_char() {
                c if c == closer => return Some(()),
                Some('\\') if self.rest.starts_with(['$', '`', '"', '\\', '\n']) => {
                    word.extend(self.next_char().filter(|&c| c != '\n'));
                }
                c => word.push(c?),
            }
        }
    }

    fn ansi_c_quoted(&mut self, word: &mut String) -> Option<()> {
        loop {
            match self.next_char()? {
                '\'' => return Some(()),
                '\\' => word.push(self.ansi_c_escape()?),
                c => word.push(c),
            }
        }
    }

    fn ansi_c_escape(&mut self) -> Option<char> {
        let (radix, most_digits) = match self.rest.chars().next()? {
            '0'..='7' => (8, 3),
            _ => match self.next_char()? {
                'x' => (16, 2),
                'u' => (16, 4),
                'U' => (16, 8),
                'n' => return Some('\n'),
                't' => return Some('\t'),
                'r' => return Some('\r'),
                'e' | 'E' => return Some('\x1b'),
                other => return Some(other),
            },
        };
        let digits = self
            .rest
            .chars()
            .take(most_digits)
            .take_while(|c| c.is_digit(radix))
            .count();
        let (number, rest) = self.rest.split_at(digits);
        self.rest = rest;
        char::from_u32(u32::from_str_radix(number, radix).ok()?)
    }

    /// Reads a bracketed or backquoted expansion if one starts here, and adds its source to `word`.
    fn expansion(&mut self, word: &mut String) -> Option<bool> {
        let start = self.rest;
        if !start.starts_with(['$', '`']) {
            return Some(false);
        }
        if self.eat("`") {
            self.backquoted()?;
        } else if self.eat("${") {
            self.deeper(Self::parameter)?;
        } else if start.starts_with("$(") {
            self.eat("$");
            if !self.arithmetic()? {
                self.eat("(");
                self.substitution()?;
            }
        } else {
            return Some(false);
        }
        word.push_str(self.read_since(start));
        Some(true)
    }

    fn substitution(&mut self) -> Option<()> {
        let start = self.commands.len();
        self.list()?;
        self.send_stdout(start, Sink::Substitution);
        self.eat(")").then_some(())
    }

    fn backquoted(&mut self) -> Option<()> {
        let mut text = String::new();
        loop {
            match self.next_char()? {
                '`' => break,
                '\\' if self.rest.starts_with(['`', '$', '\\']) => text.push(self.next_char()?),
                c => text.push(c),
            }
        }
        let start = self.commands.len();
        self.nested_script(&text)?;
        self.send_stdout(start, Sink::Substitution);
        Some(())
    }

    fn parameter(&mut self) -> Option<()> {
        while !self.eat("}") {
            self.word_part(&mut String::new())?;
        }
        Some(())
    }

    /// Reads `(( ... ))` if one starts here. In `((a) | b)` the brackets do not close together: those are subshells.
    pub fn arithmetic(&mut self) -> Option<bool> {
        let Some((expression, rest)) = split_arithmetic(self.rest) else {
            return Some(false);
        };
        let mut inner = Parser::new(expression, self.depth);
        inner.deeper(|inner| inner.expanding_text(None, &mut String::new()))?;
        self.commands.append(&mut inner.commands);
        self.rest = rest;
        Some(true)
    }
}

fn split_arithmetic(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix("((")?;
    let mut open = 0_usize;
    let end = inside.bytes().position(|byte| {
        let closes = byte == b')' && open == 0;
        open = (open + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
        closes
    })?;
    Some((&inside[..end], inside[end..].strip_prefix("))")?))
}
