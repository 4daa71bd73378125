//! One object to a line, with the `time`, `severity` and `message` that Cloud Logging reads.

use std::{fmt, io::Write};

use model::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};
use tracing::{
    Event, Level, Subscriber,
    field::{Field, Visit},
};
use tracing_subscriber::{
    fmt::{
        FmtContext, FormatEvent, FormattedFields,
        format::{JsonFields, Writer},
    },
    registry::LookupSpan,
};

use super::{output::Output, request};

pub struct Json;

#[derive(Serialize)]
struct Line {
    time: Timestamp,
    severity: &'static str,
    message: Value,
    #[serde(flatten)]
    fields: Map<String, Value>,
}

/// Logs an error that ends the process, whatever the filter.
pub fn fatal(message: String) {
    let line = serde_json::to_string(&Line::new("CRITICAL", message.into())).unwrap_or_default();
    let _ = Output.write_all((line + "\n").as_bytes());
}

impl<S> FormatEvent<S, JsonFields> for Json
where
    S: Subscriber + for<'a> LookupSpan<'a>,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, JsonFields>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let mut line = Line::new(severity(*event.metadata().level()), Value::Null);
        let spans = context.event_scope().into_iter().flatten();
        for span in spans.filter(|span| span.metadata().target() == request::SPAN) {
            if let Some(stored) = span.extensions().get::<FormattedFields<JsonFields>>()
                && let Ok(fields) = serde_json::from_str::<Map<String, Value>>(&stored.fields)
            {
                line.fields.extend(fields);
            }
        }
        event.record(&mut line);
        writeln!(writer, "{}", serde_json::to_string(&line).map_err(|_| fmt::Error)?)
    }
}

fn severity(level: Level) -> &'static str {
    match level {
        Level::ERROR => "ERROR",
        Level::WARN => "WARNING",
        Level::INFO => "INFO",
        _ => "DEBUG",
    }
}

impl Line {
    fn new(severity: &'static str, message: Value) -> Self {
        Self { time: Timestamp::now(), severity, message, fields: Map::new() }
    }

    fn set(&mut self, field: &Field, value: impl Into<Value>) {
        match field.name() {
            "message" => self.message = value.into(),
            name => _ = self.fields.insert(name.to_owned(), value.into()),
        }
    }
}

impl Visit for Line {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.set(field, format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.set(field, value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.set(field, value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.set(field, value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.set(field, value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.set(field, value);
    }
}
