//! Finds YOURLS's links in a MySQL or MariaDB dump. Its other tables are passed over.

mod tokens;

use model::transfer::{COLUMNS, ROW_BYTES};
use sqlparser::tokenizer::Token;

use crate::{
    Result,
    error::unreadable,
    json::Keys,
    record::{OnRecord, Record, quoted},
    text::Text,
};

/// For a dump that has only data.
const USUAL_COLUMNS: [&str; 6] = ["keyword", "url", "title", "timestamp", "ip", "clicks"];
/// Of a statement, before its rows.
const TOKENS_KEPT: usize = 4000;
const LONGEST_NAME: usize = 200;
/// The first word kept of any statement that adds rows.
const INSERT: &str = "insert";

pub fn starts_like_sql(start: &str) -> bool {
    const STATEMENTS: [&str; 8] = [
        "create table ",
        "create database ",
        "drop table ",
        "insert into ",
        "insert ignore ",
        "replace into ",
        "lock tables ",
        "set names ",
    ];
    const PREAMBLES: [&str; 11] = [
        "--",
        "/*",
        "#",
        "set ",
        "use ",
        "begin",
        "start ",
        "pragma ",
        "```",
        // Their messages end up in a dump that is made with `2>&1`.
        "mysqldump:",
        "mariadb-dump:",
    ];
    let start = start.trim_start().to_lowercase();
    // A list's title may start with the same words.
    let is_a_statement = |line: &str| {
        STATEMENTS.iter().any(|words| line.starts_with(words))
            && (line.contains(['(', ';', '`', '_']) || line.trim_end().ends_with(" values"))
    };
    let has_a_preamble = PREAMBLES.iter().any(|mark| start.starts_with(mark));
    start.lines().next().is_some_and(is_a_statement)
        || (has_a_preamble
            && start.lines().any(|line| is_a_statement(line) || line.starts_with("/*!")))
}

pub fn read(text: &Text, keys: &mut Keys, on_record: OnRecord<'_>) -> Result<()> {
    let mut dump = Dump::default();
    let flow = tokens::read(text, |token, line| match dump.take(token, line, keys) {
        Some(record) => on_record(text.checked(record)),
        None => std::ops::ControlFlow::Continue(()),
    })?;
    let is_whole = dump.statement.is_empty();
    match (dump.row, dump.links) {
        _ if flow.is_break() => Ok(()),
        (Some(row), _) => {
            Err(unreadable(format!("The SQL dump ends inside the row on line {}.", row.line)))
        }
        (None, None) => Err(unreadable(
            "The file is an SQL dump, but has no rows of YOURLS's table, with the columns keyword \
             and url. Export its table of links as CSV.",
        )),
        (None, Some(_)) if is_whole => Ok(()),
        (None, Some(_)) => Err(unreadable(
            "The SQL dump's last statement has no semicolon, so the dump may be cut short. If it \
             is whole, add one.",
        )),
    }
}

#[derive(Default)]
struct Dump {
    /// Up to `VALUES`. Empty text stands for a literal or an operator.
    statement: Vec<String>,
    /// The latest table of links that was defined, with its columns.
    defined: Option<(String, Vec<String>)>,
    /// The table that is imported: the first with links.
    links: Option<String>,
    state: State,
    row: Option<Row>,
}

#[derive(Default)]
enum State {
    #[default]
    Statement,
    /// In the rows of links, which have these columns.
    Rows(Vec<String>),
    Skipping,
}

#[derive(Default)]
struct Row {
    line: u64,
    values: Vec<String>,
    value: String,
    bytes: usize,
    depth: usize,
    has_an_expression: bool,
}

impl Dump {
    fn take(&mut self, token: Token, line: u64, keys: &mut Keys) -> Option<Record> {
        match (&self.state, &mut self.row, token) {
            (State::Rows(columns), Some(row), Token::RParen) if row.depth == 0 => {
                let record = std::mem::take(row).finish(columns, keys);
                self.row = None;
                return Some(record);
            }
            (_, Some(row), token) => row.take(token),
            (_, None, Token::SemiColon) => return self.end_statement(line),
            // The semicolon before it may be missing.
            (_, None, token)
                if is_one_of(&token, &["insert", "replace", "into"])
                    && self.statement != ["create", "or"] =>
            {
                let record = self.end_statement(line);
                self.statement.push(INSERT.into());
                return record;
            }
            (State::Rows(_), None, Token::LParen) => {
                self.row = Some(Row { line, ..Row::default() })
            }
            (State::Rows(_), None, Token::Comma) | (State::Skipping, ..) => {}
            (State::Rows(_), None, token) => {
                self.state = State::Skipping;
                // `ON DUPLICATE KEY UPDATE` and the like.
                let is_the_end = is_one_of(&token, &["on", "as", "returning"]);
                return (!is_the_end).then(|| unread(line));
            }
            (State::Statement, None, token)
                if is_one_of(&token, &["values", "value"]) && awaits_rows(&self.statement) =>
            {
                return self.start_rows(line);
            }
            (State::Statement, None, token) if self.statement.len() < TOKENS_KEPT => {
                self.statement.push(match token {
                    Token::Word(word) if word.value.len() <= LONGEST_NAME => {
                        word.value.to_lowercase()
                    }
                    Token::DoubleQuotedString(name) if name.len() <= LONGEST_NAME => {
                        name.to_lowercase()
                    }
                    Token::LParen | Token::RParen | Token::Comma => token.to_string(),
                    _ => String::new(),
                });
            }
            (State::Statement, ..) => {}
        }
        None
    }

    /// Gives a record only to refuse links that are not given as rows, as in `INSERT ... SET`.
    fn end_statement(&mut self, line: u64) -> Option<Record> {
        let statement = std::mem::take(&mut self.statement);
        self.defined = defined_table(&statement).or(self.defined.take());
        let had_no_rows = matches!(std::mem::take(&mut self.state), State::Statement);
        (had_no_rows && is_an_insert(&statement) && has_links(&statement)).then(|| unread(line))
    }

    /// Gives a record only to refuse a second table of links, which may be an old copy.
    fn start_rows(&mut self, line: u64) -> Option<Record> {
        self.state = State::Skipping;
        let (table, listed) = table_and_columns(&self.statement)?;
        let columns = match &self.defined {
            _ if !listed.is_empty() => listed,
            Some((name, columns)) if *name == table => columns.clone(),
            _ if table == "url" || table.ends_with("_url") => {
                USUAL_COLUMNS.map(String::from).into()
            }
            _ => return None,
        };
        if !has_links(&columns) {
            return None;
        }
        let first = self.links.get_or_insert_with(|| table.clone());
        if *first != table {
            let (first, table) = (quoted(first), quoted(&table));
            let detail = format!(
                "The table {table} has links too, but only {first} is read. Dump it by itself."
            );
            return Some(Record::new(line, Vec::new()).with_problem(detail));
        }
        self.state = State::Rows(columns);
        None
    }
}

impl Row {
    fn take(&mut self, token: Token) {
        let text = match token {
            Token::Comma if self.depth == 0 => {
                let value = std::mem::take(&mut self.value);
                self.values.extend((self.values.len() <= COLUMNS).then_some(value));
                return;
            }
            Token::SingleQuotedString(text)
            | Token::DoubleQuotedString(text)
            | Token::NationalStringLiteral(text)
            | Token::Number(text, _) => text,
            Token::Minus => "-".to_owned(),
            // `_utf8mb4'text'` names its character set.
            Token::Word(word)
                if word.value.eq_ignore_ascii_case("null") || word.value.starts_with('_') =>
            {
                return;
            }
            other => {
                self.depth = (self.depth + usize::from(other == Token::LParen))
                    .saturating_sub(usize::from(other == Token::RParen));
                self.has_an_expression = true;
                return;
            }
        };
        self.bytes += text.len();
        if self.bytes <= ROW_BYTES {
            self.value += &text;
        }
    }

    fn finish(mut self, columns: &[String], keys: &mut Keys) -> Record {
        if self.bytes > ROW_BYTES {
            return Record::too_large(self.line);
        }
        self.values.push(self.value);
        let (width, mut cells) = (self.values.len(), Vec::new());
        for (column, value) in columns.iter().zip(self.values) {
            keys.put(&mut cells, column, value.into());
        }
        let record = Record::new(self.line, cells);
        if width != columns.len() {
            return record.with_problem(format!(
                "The row has {width} values, and the table {} columns.",
                columns.len()
            ));
        }
        if self.has_an_expression {
            return record.with_problem("The row has a value that is neither text nor a number.");
        }
        record
    }
}

fn is_one_of(token: &Token, keywords: &[&str]) -> bool {
    matches!(token, Token::Word(word) if word.quote_style.is_none()
        && keywords.iter().any(|keyword| word.value.eq_ignore_ascii_case(keyword)))
}

fn is_an_insert(statement: &[String]) -> bool {
    statement.first().is_some_and(|word| word == INSERT)
}

/// Inside the list of columns, `value` is a name.
fn awaits_rows(statement: &[String]) -> bool {
    is_an_insert(statement) && !statement.last().is_some_and(|word| word == "(" || word == ",")
}

fn unread(line: u64) -> Record {
    Record::new(line, Vec::new())
        .with_problem("The statement has links that are not rows in brackets after VALUES.")
}

fn has_links(columns: &[String]) -> bool {
    ["keyword", "url"].iter().all(|name| columns.iter().any(|column| column == name))
}

fn defined_table(statement: &[String]) -> Option<(String, Vec<String>)> {
    statement.first().filter(|word| *word == "create")?;
    table_and_columns(statement).filter(|(_, columns)| has_links(columns))
}

/// The name before the first bracket, and the first word of each item inside it.
fn table_and_columns(statement: &[String]) -> Option<(String, Vec<String>)> {
    const NO_COLUMNS: [&str; 8] =
        ["primary", "unique", "key", "index", "fulltext", "constraint", "foreign", "check"];
    let (name, list) = statement
        .split_at(statement.iter().position(|word| word == "(").unwrap_or(statement.len()));
    let (mut columns, mut depth) = (Vec::new(), 0);
    for pair in list.windows(2) {
        depth += i32::from(pair[0] == "(") - i32::from(pair[0] == ")");
        if depth == 0 {
            break;
        }
        if depth == 1
            && matches!(pair[0].as_str(), "(" | ",")
            && !NO_COLUMNS.contains(&pair[1].as_str())
        {
            columns.push(pair[1].clone());
        }
    }
    Some((name.last()?.clone(), columns))
}
