//! The connection to a cluster, and what its errors mean.

use std::{sync::Arc, time::Duration};

use rustls::{ClientConfig, crypto::aws_lc_rs};
use scylla::{
    client::{caching_session::CachingSession, session_builder::SessionBuilder},
    deserialize::row::DeserializeRow,
    errors::{
        ConnectionError, ConnectionPoolError, ConnectionSetupRequestErrorKind, DbError,
        ExecutionError, MetadataError, NewSessionError, PrepareError, RequestAttemptError,
    },
    policies::retry::FallthroughRetryPolicy,
    response::query_result::QueryResult,
    serialize::row::SerializeRow,
    statement::{Consistency, SerialConsistency, unprepared::Statement},
    value::{CqlValue, Row},
};
use tokio::sync::OnceCell;

use crate::{ClusterUrl, Error, Result, authorities::roots, engine::unavailable, format};

/// So that a node that has vanished is noticed.
const SILENCE: Duration = Duration::from_secs(5);
const MORE_THAN_ALL_STATEMENTS: usize = 64;

/// In each statement, `{}` stands for the keyspace.
pub struct Session {
    pub keyspace: String,
    builder: SessionBuilder,
    connected: OnceCell<CachingSession>,
}

impl Session {
    pub fn new(url: &ClusterUrl) -> Result<Self> {
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        if url.name.len() > 48 || !url.name.chars().all(is_allowed) {
            return Err(Error::Refused("a keyspace's name is 1 to 48 of a-z, 0-9 and _".into()));
        }
        let mut builder = SessionBuilder::new()
            .known_nodes(&url.hosts)
            .keyspaces_to_fetch([&url.name])
            .keepalive_interval(SILENCE)
            .keepalive_timeout(SILENCE)
            .tls_context(url.uses_tls.then(|| tls(url)).transpose().map_err(Error::Refused)?);
        if let Some((user, password)) = &url.login {
            builder = builder.user(user, password);
        }
        if let Some(name) = url.parameter("datacenter") {
            builder = builder.prefer_datacenter(name.to_owned());
        }
        Ok(Self { keyspace: url.name.clone(), builder, connected: OnceCell::new() })
    }

    pub async fn driver(&self) -> Result<&CachingSession> {
        let connect = async || {
            let session = Box::pin(self.builder.build()).await.map_err(failed_to_connect)?;
            Ok(CachingSession::from(session, MORE_THAN_ALL_STATEMENTS))
        };
        self.connected.get_or_try_init(connect).await
    }

    pub async fn select<R>(
        &self,
        cql: &str,
        values: &(dyn SerializeRow + Sync),
        consistency: Consistency,
    ) -> Result<Vec<R>>
    where
        R: for<'a> DeserializeRow<'a, 'a>,
    {
        rows_of(self.execute(cql, values, consistency, true).await?)
    }

    /// A plain write, which is never to `yourl_rows`.
    pub async fn write(&self, cql: &str, values: &(dyn SerializeRow + Sync)) -> Result<()> {
        self.execute(cql, values, Consistency::Quorum, true).await.map(drop)
    }

    /// A lightweight transaction. Says whether it was applied.
    pub async fn transact(&self, cql: &str, values: &(dyn SerializeRow + Sync)) -> Result<bool> {
        let rows: Vec<Row> = rows_of(self.execute(cql, values, Consistency::Quorum, false).await?)?;
        match rows.first().and_then(|row| row.columns.first()) {
            Some(Some(CqlValue::Boolean(is_applied))) => Ok(*is_applied),
            _ => Err(unavailable("Cassandra did not say whether a write was applied")),
        }
    }

    pub async fn change_schema(&self, cql: &str) -> Result<()> {
        let session = self.driver().await?.get_session();
        session.query_unpaged(self.in_keyspace(cql), ()).await.map(drop).map_err(failed)
    }

    /// The driver sends a statement again, to another node, only if it may be repeated.
    async fn execute(
        &self,
        cql: &str,
        values: &(dyn SerializeRow + Sync),
        consistency: Consistency,
        may_repeat: bool,
    ) -> Result<QueryResult> {
        let mut statement = Statement::new(self.in_keyspace(cql));
        statement.set_consistency(consistency);
        // Across all data centres, or each could give a code to someone else.
        statement.set_serial_consistency(Some(SerialConsistency::Serial));
        statement.set_is_idempotent(may_repeat);
        if !may_repeat {
            // The usual policy sends it again after "unavailable", which a transaction can report
            // once it has been accepted. It would then seem to have lost, to itself.
            statement.set_retry_policy(Some(Arc::new(FallthroughRetryPolicy)));
        }
        Box::pin(self.driver().await?.execute_unpaged(statement, values)).await.map_err(failed)
    }

    fn in_keyspace(&self, cql: &str) -> String {
        cql.replace("{}", &format!("\"{}\"", self.keyspace))
    }
}

fn tls(url: &ClusterUrl) -> Result<Arc<ClientConfig>, String> {
    let builder = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().map_err(|it| it.to_string())?;
    Ok(Arc::new(
        builder.with_root_certificates(roots("ca", url.ca.as_deref())?).with_no_client_auth(),
    ))
}

fn rows_of<R: for<'a> DeserializeRow<'a, 'a>>(result: QueryResult) -> Result<Vec<R>> {
    let damaged = |cause: &dyn ToString| Error::Damaged(cause.to_string());
    let result = result.into_rows_result().map_err(|cause| damaged(&cause))?;
    let rows = result.rows::<R>().map_err(|cause| damaged(&cause))?;
    rows.map(|row| row.map_err(|cause| damaged(&cause))).collect()
}

fn failed(error: ExecutionError) -> Error {
    use RequestAttemptError::DbError as Answer;
    let (ExecutionError::LastAttemptError(Answer(kind, message))
    | ExecutionError::PrepareError(PrepareError::AllAttemptsFailed {
        first_attempt: Answer(kind, message),
    })) = &error
    else {
        return unavailable(error);
    };
    match kind {
        DbError::Invalid if message.contains("does not exist") => format::not_set_up(),
        DbError::Invalid | DbError::Unauthorized | DbError::ConfigError | DbError::SyntaxError => {
            Error::Refused(message.clone())
        }
        _ => unavailable(format!("Cassandra: {message}")),
    }
}

fn failed_to_connect(error: NewSessionError) -> Error {
    let NewSessionError::MetadataError(MetadataError::ConnectionPoolError(
        ConnectionPoolError::Broken { last_connection_error: cause },
    )) = &error
    else {
        return unavailable(format!("cannot connect to Cassandra: {error}"));
    };
    let is_lasting = match cause {
        ConnectionError::ConnectionSetupRequestError(setup) => matches!(
            setup.get_error(),
            ConnectionSetupRequestErrorKind::MissingAuthentication
                | ConnectionSetupRequestErrorKind::DbError(DbError::AuthenticationError, _)
        ),
        // Which is how rustls reports a certificate that it refuses.
        ConnectionError::IoError(io) => io.kind() == std::io::ErrorKind::InvalidData,
        _ => false,
    };
    let cause = format!("cannot connect to Cassandra: {cause}");
    if is_lasting { Error::Refused(cause) } else { unavailable(cause) }
}
