//! librdkafka's clients. Making one reads files and starts threads, and dropping one waits for the
//! brokers, so neither happens on a thread that runs tasks.

use std::{
    ops::Deref,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rdkafka::{
    ClientConfig, ClientContext,
    config::{FromClientConfigAndContext, RDKafkaLogLevel},
    consumer::ConsumerContext,
    error::{KafkaError, RDKafkaErrorCode},
};
use tokio::{runtime::Handle, task::spawn_blocking};

use crate::{Result, queue::failed};

const BETWEEN_WARNINGS: Duration = Duration::from_secs(10);

pub(super) struct Client<T: Send + 'static>(Option<T>);

impl<T: FromClientConfigAndContext<Log> + Send + 'static> Client<T> {
    pub async fn open(config: ClientConfig) -> Result<Self> {
        spawn_blocking(move || Self::open_blocking(&config)).await?
    }

    pub fn open_blocking(config: &ClientConfig) -> Result<Self> {
        let client: T = config.create_with_context(Log).map_err(|it| failed("connecting", it))?;
        Ok(Self(Some(client)))
    }
}

impl<T: Send + 'static> Client<T> {
    /// Drops it, and waits for that.
    pub async fn close(mut self) {
        let client = self.0.take();
        _ = spawn_blocking(move || drop(client)).await;
    }
}

impl<T: Send + 'static> Deref for Client<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is taken only by what consumes it")
    }
}

impl<T: Send + 'static> Drop for Client<T> {
    fn drop(&mut self) {
        if let (Some(client), Ok(runtime)) = (self.0.take(), Handle::try_current()) {
            runtime.spawn_blocking(move || drop(client));
        }
    }
}

/// In an outage the library reports some twenty failures a second, and logs each as well.
pub(super) struct Log;

impl ClientContext for Log {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, line: &str) {
        tracing::debug!(facility, "{line}");
    }

    fn error(&self, error: KafkaError, reason: &str) {
        static LAST_WARNING: Mutex<Option<Instant>> = Mutex::new(None);

        // That one names no cause, and follows each broker's own error.
        if error.rdkafka_error_code() == Some(RDKafkaErrorCode::AllBrokersDown) {
            return;
        }
        let mut last = LAST_WARNING.lock();
        if last.is_none_or(|at| at.elapsed() >= BETWEEN_WARNINGS) {
            *last = Some(Instant::now());
            tracing::warn!(reason, "Kafka's client reports a failure");
        }
    }
}

impl ConsumerContext for Log {}
