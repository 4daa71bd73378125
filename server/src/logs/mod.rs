//! Logs, on standard error: text for a person, and JSON for a collector.

mod json;
mod output;
mod request;
mod tasks;
#[cfg_attr(not(feature = "traces"), path = "traces/absent.rs")]
mod traces;

use std::{
    backtrace::{Backtrace, BacktraceStatus},
    io::{IsTerminal, stderr},
};

use clap::ValueEnum;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{
    EnvFilter, Layer, Registry, fmt::format::JsonFields, layer::SubscriberExt,
    util::SubscriberInitExt,
};

use self::{json::Json, output::Output};
pub use self::{
    json::fatal,
    output::dropped,
    request::{follow_request, redirect_spans},
    traces::Traces,
};
use crate::cli::options::variable;

const OUR_CRATES: [&str; 5] = ["yourl", "app", "service", "clicks", "store"];

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Text at a terminal, and JSON elsewhere
    Auto,
    Text,
    Json,
}

impl Format {
    pub fn is_json(self) -> bool {
        self == Self::Json || self == Self::Auto && !stderr().is_terminal()
    }
}

type BoxedLayer = Box<dyn Layer<Registry> + Send + Sync>;

/// With `traces`, spans go to that layer too.
pub fn start(wanted: &str, format: Format, traces: Option<BoxedLayer>) {
    let logs = tracing_subscriber::fmt::layer().with_writer(|| Output);
    let logs = match format.is_json() {
        true => logs.fmt_fields(JsonFields::new()).event_format(Json).boxed(),
        false => logs.with_ansi(stderr().is_terminal()).with_target(false).boxed(),
    };
    let layers: Vec<_> =
        [logs.with_filter(filter(wanted)).boxed()].into_iter().chain(traces).collect();
    Registry::default().with(layers).init();
    tasks::keep_spans();
    std::panic::set_hook(Box::new(|panic| {
        let trace = Backtrace::capture();
        let backtrace = (trace.status() == BacktraceStatus::Captured).then(|| trace.to_string());
        tracing::error!(backtrace, "{panic}");
    }));
}

fn filter(wanted: &str) -> EnvFilter {
    let directives = match wanted.parse::<LevelFilter>() {
        // Libraries' debug lines hold URLs and headers, and so credentials.
        Ok(level) if level > LevelFilter::INFO => {
            format!("info,{}", OUR_CRATES.map(|name| format!("{name}={level}")).join(","))
        }
        _ => wanted.to_owned(),
    };
    // Whichever lines are wanted, they keep their request's id. The databases' clients would tell
    // of an outage for each connection, and the store tells of it once.
    let (request, traced) = (request::SPAN, store::TRACED);
    let clients = "deadpool.postgres=off,scylla=off";
    EnvFilter::new(format!("{directives},{request}=error,{traced}=off,{clients}"))
}

/// The variable that says where traces go, with its value, unless they are switched off.
fn trace_endpoint() -> Option<(&'static str, String)> {
    let is = |name, value| variable(name).is_some_and(|it| it.eq_ignore_ascii_case(value));
    let names = ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT"];
    let endpoint = names.into_iter().find_map(|name| Some((name, variable(name)?)));
    endpoint.filter(|_| !is("OTEL_SDK_DISABLED", "true") && !is("OTEL_TRACES_EXPORTER", "none"))
}
