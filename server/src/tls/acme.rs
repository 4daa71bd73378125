//! One order from a certificate authority, by ACME and its HTTP-01 challenge.

use std::{pin::Pin, time::Duration};

use bytes::Bytes;
use http::Request;
use http_body_util::{BodyExt, Limited};
use instant_acme::{
    Account, AuthorizationStatus, BodyWrapper, BytesResponse, ChallengeType, Error, HttpClient,
    Identifier, NewAccount, NewOrder, Order, OrderStatus, Problem, RetryPolicy,
};
use service::{Certificates, Issued, OrderFailure, Service};
use tokio::time::timeout;

use super::Certificate;

const POLLING: RetryPolicy = RetryPolicy::new().backoff(1.3).timeout(Duration::from_secs(60));
const REQUEST_TIME: Duration = Duration::from_secs(20);
const REPLY_BYTES: usize = 1 << 20;
const CAUSE_CHARS: usize = 500;

pub struct Authority {
    pub directory: String,
    contact: Option<String>,
    client: Client,
}

/// The client that the rest of the program has, which also heeds `HTTPS_PROXY`.
#[derive(Clone)]
struct Client(reqwest::Client);

impl Authority {
    /// `roots`, in PEM, take the place of the system's.
    pub fn new(
        directory: String,
        email: Option<&str>,
        roots: Option<&[u8]>,
    ) -> anyhow::Result<Self> {
        let mut client = reqwest::Client::builder()
            .timeout(REQUEST_TIME)
            .pool_idle_timeout(service::outbound::LONGEST_IDLE)
            .https_only(true);
        if let Some(roots) = roots {
            let roots = reqwest::Certificate::from_pem_bundle(roots)?;
            anyhow::ensure!(!roots.is_empty(), "it holds no certificate in PEM");
            client = client.tls_certs_only(roots);
        }
        Ok(Self {
            directory,
            contact: email.map(|email| format!("mailto:{email}")),
            client: Client(client.build()?),
        })
    }

    pub(super) async fn order(
        &self,
        service: &Service,
        host: &str,
    ) -> Result<Issued, OrderFailure> {
        let ordered =
            timeout(Certificates::LEASE.unsigned_abs() * 2 / 3, self.try_order(service, host))
                .await;
        ordered.unwrap_or_else(|_| Err(OrderFailure::Other("The CA took too long.".into())))
    }

    async fn try_order(&self, service: &Service, host: &str) -> Result<Issued, OrderFailure> {
        let names = [Identifier::Dns(host.to_owned())];
        let mut order =
            match self.account(service).await?.new_order(&NewOrder::new(&names)).await {
                Err(Error::Api(problem)) if kind(&problem) == "accountDoesNotExist" => {
                    service
                        .certificates
                        .set_account(&self.directory, None)
                        .await
                        .map_err(store_failure)?;
                    self.account(service).await?.new_order(&NewOrder::new(&names)).await
                }
                order => order,
            }
            .map_err(before_an_order)?;

        let mut authorizations = order.authorizations();
        while let Some(authorization) = authorizations.next().await {
            let mut authorization = authorization.map_err(failure)?;
            if authorization.status != AuthorizationStatus::Valid {
                let no_challenge =
                    || OrderFailure::Other("The CA offers no challenge by HTTP.".into());
                let mut challenge =
                    authorization.challenge(ChallengeType::Http01).ok_or_else(no_challenge)?;
                let answer = challenge.key_authorization();
                service
                    .challenges
                    .offer(&challenge.token, answer.as_str())
                    .await
                    .map_err(store_failure)?;
                challenge.set_ready().await.map_err(failure)?;
            }
        }
        match order.poll_ready(&POLLING).await {
            Ok(OrderStatus::Ready) => {}
            Ok(_) | Err(Error::Api(_)) => return Err(why_invalid(&mut order).await),
            Err(error) => return Err(failure(error)),
        }

        let key = order.finalize().await.map_err(failure)?;
        let chain = order.poll_certificate(&POLLING).await.map_err(failure)?;
        let certificate = Certificate::read(chain.as_bytes(), key.as_bytes());
        let Certificate { valid_from, expires_at, .. } =
            certificate.map_err(|error| OrderFailure::Other(format!("{error:#}")))?;
        // With a third of its life left, as Let's Encrypt advises.
        Ok(Issued {
            chain,
            key,
            expires_at,
            renew_at: expires_at - expires_at.duration_since(valid_from) / 3,
        })
    }

    /// The one that all instances share, or else a new one, which accepts the CA's terms.
    async fn account(&self, service: &Service) -> Result<Account, OrderFailure> {
        let builder = Account::builder_with_http(Box::new(self.client.clone()));
        let stored = service.certificates.account(&self.directory).await.map_err(store_failure)?;
        if let Some(credentials) = stored.and_then(|text| serde_json::from_str(&text).ok()) {
            return builder.from_credentials(credentials).await.map_err(before_an_order);
        }
        let contact = Vec::from_iter(self.contact.as_deref());
        let new = NewAccount {
            contact: &contact,
            terms_of_service_agreed: true,
            only_return_existing: false,
        };
        let (account, credentials) =
            builder.create(&new, self.directory.clone(), None).await.map_err(before_an_order)?;
        let text = serde_json::to_string(&credentials).map_err(|error| failure(error.into()))?;
        service
            .certificates
            .set_account(&self.directory, Some(&text))
            .await
            .map_err(store_failure)?;
        Ok(account)
    }
}

/// The order only says that it failed. Its challenge says what the CA found.
async fn why_invalid(order: &mut Order) -> OrderFailure {
    let (mut authorizations, mut found) = (order.authorizations(), None);
    if let Some(Ok(mut authorization)) = authorizations.next().await
        && let Ok(state) = authorization.refresh().await
    {
        found = state.challenges.iter().find_map(|challenge| challenge.error.clone());
    }
    let no_reason = || OrderFailure::Other("The CA refused the order, and gave no reason.".into());
    found.map_or_else(no_reason, |problem| failure(Error::Api(problem)))
}

fn kind(problem: &Problem) -> &str {
    problem.r#type.as_deref().and_then(|name| name.rsplit(':').next()).unwrap_or_default()
}

fn failure(error: Error) -> OrderFailure {
    let Error::Api(problem) = error else { return OrderFailure::Other(cannot_reach(error)) };
    let detail: String =
        problem.detail.as_deref().unwrap_or(kind(&problem)).chars().take(CAUSE_CHARS).collect();
    let cause = format!("The CA says: {detail}");
    match kind(&problem) {
        "rateLimited" => OrderFailure::RateLimited(cause),
        "dns" | "connection" | "unauthorized" | "incorrectResponse" | "tls" => {
            OrderFailure::NotValidated(cause)
        }
        _ => OrderFailure::Other(cause),
    }
}

fn before_an_order(error: Error) -> OrderFailure {
    match error {
        Error::Api(ref problem) if problem.status < Some(500) => match failure(error) {
            OrderFailure::NotValidated(cause) => OrderFailure::Other(cause),
            other => other,
        },
        error => OrderFailure::Unreachable(cannot_reach(error)),
    }
}

fn cannot_reach(error: Error) -> String {
    format!("The CA cannot be reached: {:#}", anyhow::Error::from(error))
        .chars()
        .take(CAUSE_CHARS)
        .collect()
}

fn store_failure(error: service::Error) -> OrderFailure {
    OrderFailure::Other(format!("The store failed: {error}"))
}

impl HttpClient for Client {
    fn request(
        &self,
        request: Request<BodyWrapper<Bytes>>,
    ) -> Pin<Box<dyn Future<Output = Result<BytesResponse, Error>> + Send>> {
        let client = self.0.clone();
        let send = async move {
            let (head, body) = request.into_parts();
            let Ok(body) = body.collect().await;
            let response =
                client.execute(Request::from_parts(head, body.to_bytes()).try_into()?).await?;
            let (head, body) = http::Response::from(response).into_parts();
            let body = Limited::new(body, REPLY_BYTES).collect().await?.to_bytes();
            Ok(BytesResponse { parts: head, body: Box::new(body) })
        };
        Box::pin(async { send.await.map_err(Error::Other) })
    }
}
