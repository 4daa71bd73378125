//! Who may follow a members-only link.
//!
//! On the default domain the session's cookie says so. No other domain gets that cookie, so a
//! member comes back to one with a *pass*: a token in the query that opens one link, once.

use std::{sync::Arc, time::Duration};

use model::{ProblemCode, Timestamp, UserId, WorkspaceId};
use store::{Decision, Fields, Row, Store, Table, boxed};
use url::Url;
use use_case::use_case;

use super::{cache::Redirects, entry::Target};
use crate::{
    Error, Result,
    auth::Sessions,
    context::Context,
    limits::{Rate, RateLimits},
    policy::Policies,
    roles::Actor,
    settings::Settings,
    text::digest,
    users::Users,
    workspaces::Workspaces,
};

const PASS_PARAMETER: &str = "yourl_pass=";
/// Long enough to type the link's password, if it has one too.
const PASS_SECONDS: i64 = 300;
const PASSES_OF_A_USER: Rate = Rate { burst: 300, refill: Duration::from_secs(2) };

/// What a visitor has to show that they are a member.
#[derive(Clone, Copy, Default)]
pub struct MemberProof<'a> {
    pub session: Option<&'a str>,
    pub pass: Option<&'a str>,
}

pub struct MembersOnly {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) rate_limits: Arc<RateLimits>,
    pub(crate) users: Arc<Users>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) workspaces: Arc<Workspaces>,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) redirects: Arc<Redirects>,
}

impl MembersOnly {
    /// The way back to a members-only link, with a pass. `path` has no first slash, and may have
    /// a query. It only ever leads to that link, on a domain that is served here.
    #[use_case]
    pub async fn way_back(&self, caller: &Actor, domain: &str, path: &str) -> Result<String> {
        let missing =
            || Error::new(ProblemCode::NotFound, "There is no members-only link at that address.");
        let (mut url, policy) = (self.settings.base_url.clone(), self.policies.current().await?);
        let domain = match self.policies.other_domain(domain) {
            Some(host) => Some(policy.site(&host).filter(|it| !it.is_removed).ok_or_else(missing)?),
            None => None,
        };
        let domain = domain.map(|site| site.host.as_str());
        if domain.is_some() {
            url.set_host(domain).map_err(|_| missing())?;
        }
        let mut url = Url::parse(&format!("{url}{path}")).map_err(|_| missing())?;
        let link = self.redirects.link_at(&url.path()[1..], domain).await?;
        let link = link.filter(|it| {
            !it.is_trashed() && it.details.as_ref().is_some_and(|it| it.extras.options.members_only)
        });
        let link = link.ok_or_else(missing)?.link;
        if !self.is_member(caller.user().id, link.owner).await? {
            let detail = "This link is for the members of a workspace that you are not in. \
                          Ask whoever gave it to you.";
            return Err(Error::new(ProblemCode::Forbidden, detail));
        }
        let why = || "You have opened too many links.".into();
        self.rate_limits
            .take_token(&format!("passes {}", caller.user().id), PASSES_OF_A_USER, why)
            .await?;
        let pass = self.context.random.base62(32);
        let fields = Fields::new()
            .text("link_id", link.id)
            .text("user_id", caller.user().id)
            .text("created_at", self.context.stamp());
        self.store.write(fields.put(Table::MemberPasses, digest(&pass), 1)).await?;
        let query = split_pass(url.query()).0.map(|query| query + "&").unwrap_or_default();
        url.set_query(Some(&format!("{query}{PASS_PARAMETER}{pass}")));
        Ok(url.into())
    }

    /// Whether they are a member now, whatever they were when their pass was made.
    pub(super) async fn admits(&self, link: &Target, proof: MemberProof<'_>) -> Result<bool> {
        let user = match proof {
            MemberProof { pass: Some(pass), .. } => {
                let row = self.store.get(Table::MemberPasses, &digest(pass)).await?;
                let Some(user) = self.holder(row.as_ref(), link)? else { return Ok(false) };
                self.users.account(user).await?.filter(|it| !it.is_suspended).map(|it| it.user.id)
            }
            MemberProof { session: Some(token), .. } => {
                match self.sessions.authenticate(token).await {
                    Err(Error::Refused(problem)) if problem.code != ProblemCode::Unavailable => {
                        None
                    }
                    actor => Some(actor?.user().id),
                }
            }
            _ => None,
        };
        match user {
            Some(user) => self.is_member(user, link.owner).await,
            None => Ok(false),
        }
    }

    /// Says whether it was this visit that spent the pass.
    #[boxed]
    pub(super) async fn spend(&self, link: &Target, pass: &str) -> Result<bool> {
        let spend = |row: Option<&Row>| {
            Ok(match self.holder(row, link)? {
                Some(_) => Decision::Write(Fields::new().text("user_id", ""), true),
                None => Decision::Leave(false),
            })
        };
        Ok(self
            .store
            .update(Table::MemberPasses, &digest(pass), self.context.nonce(), spend)
            .await?)
    }

    /// Whose pass it is, if it still opens this link.
    fn holder(&self, pass: Option<&Row>, link: &Target) -> store::Result<Option<UserId>> {
        let Some(pass) = pass else { return Ok(None) };
        let age = self.context.now().duration_since(pass.required::<Timestamp>("created_at")?);
        let opens = age.as_secs() < PASS_SECONDS && link.link == pass.required("link_id")?;
        Ok(pass.optional("user_id")?.filter(|_| opens))
    }

    async fn is_member(&self, user: UserId, owner: WorkspaceId) -> Result<bool> {
        Ok(self.workspaces.holding(owner).await?.role_of(user).is_some())
    }
}

/// A query without its pass, which must not reach the destination, and the pass.
pub fn split_pass(query: Option<&str>) -> (Option<String>, Option<&str>) {
    let pairs = query.into_iter().flat_map(|query| query.split('&'));
    let (passes, others): (Vec<_>, Vec<_>) = pairs.partition(|it| it.starts_with(PASS_PARAMETER));
    let pass = passes.last().and_then(|pair| pair.strip_prefix(PASS_PARAMETER));
    (Some(others.join("&")).filter(|query| !query.is_empty()), pass)
}
