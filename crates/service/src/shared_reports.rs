//! Addresses at which anyone can read a report.

use std::{net::IpAddr, sync::Arc, time::Duration};

use model::{
    Change, LinkId, LinkPatch, NewSharedReport, Problem, ProblemCode, SharedReport, Timestamp,
    WorkspaceId, limits,
};
use store::{Fields, KeyRange, Row, Store, Table, Write};
use use_case::use_case;

use crate::{
    Error, Result,
    activity::Activity,
    context::Context,
    limits::{Rate, RateLimits, subscriber},
    links::{LinkValidator, checked_tag},
    passwords::Passwords,
    policy::Policies,
    roles::Editor,
    settings::Settings,
    stats::ReportAccess,
    stored_link::StoredLinks,
    text::digest,
    workspaces::Workspaces,
};

const PATH: &str = "/app/shared/";
const SECRET_CHARS: usize = 24;
const FOR_AN_ADDRESS: Rate = Rate { burst: 60, refill: Duration::from_secs(1) };
const FOR_A_REPORT: Rate = Rate { burst: 300, refill: Duration::from_millis(200) };

pub enum OpenedReport {
    /// With what to call it.
    Open(Box<ReportAccess>, String),
    NeedsPassword,
}

pub struct SharedReports {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) rate_limits: Arc<RateLimits>,
    pub(crate) passwords: Arc<Passwords>,
    pub(crate) activity: Arc<Activity>,
    pub(crate) stored_links: Arc<StoredLinks>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) workspaces: Arc<Workspaces>,
    pub(crate) link_validator: Arc<LinkValidator>,
}

impl SharedReports {
    #[use_case]
    pub async fn create(&self, caller: &Editor, new: NewSharedReport) -> Result<SharedReport> {
        let (workspace, now) = (caller.workspace(), self.context.stamp());
        if new.link.is_some() && new.tag.is_some() {
            return Err(Problem::invalid("tag", "Share a link or a tag, not both.").into());
        }
        if new.expires_at.is_some_and(|end| end <= now) {
            return Err(Problem::invalid("expires_at", "The expiry must be in the future.").into());
        }
        let tag = new.tag.as_deref().map(checked_tag).transpose().map_err(|why| why.at("tag"))?;
        let link = match &new.link {
            Some(name) => Some(self.stored_links.own(workspace, name).await?.1),
            None => None,
        };
        link.iter().try_for_each(|link| link.require_out_of_trash())?;
        if self.list(caller).await?.len() >= limits::SHARED_REPORTS {
            let detail = format!(
                "A workspace can share {} reports. Revoke one first.",
                limits::SHARED_REPORTS
            );
            return Err(Error::new(ProblemCode::InvalidInput, detail));
        }
        let mut protected =
            LinkPatch { password: Change::To(new.password), ..LinkPatch::default() };
        self.link_validator.hash_password(&mut protected).await?;

        let token = format!("{}{}", workspace.id, self.context.random.base62(SECRET_CHARS));
        let key = format!("{}#{}", workspace.id, digest(&token));
        let fields = Fields::new()
            .text("token", token)
            .optional("link", link.as_ref().map(|link| link.shown_code().name()))
            .optional("link_key", link.as_ref().map(|record| record.link.key()))
            .optional("link_id", link.as_ref().map(|record| record.link.id))
            .optional("tag", tag)
            .optional("password_hash", protected.password.value())
            .text("created_at", now)
            .optional("expires_at", new.expires_at);
        self.store.write(fields.put(Table::SharedReports, &key, 1)).await?;
        let report =
            self.read(&self.store.get(Table::SharedReports, &key).await?.ok_or_else(gone)?)?;
        self.activity.record(caller, || format!("Shared the report on {}", report.subject())).await;
        Ok(report)
    }

    /// Newest first. Not for viewers, who could pass an address on.
    #[use_case]
    pub async fn list(&self, caller: &Editor) -> Result<Vec<SharedReport>> {
        let rows = self.store.scan(
            Table::SharedReports,
            KeyRange::under(caller.workspace().id),
            usize::MAX,
        );
        let mut reports =
            rows.await?.iter().map(|row| self.read(row)).collect::<store::Result<Vec<_>>>()?;
        reports.sort_by_key(|report| std::cmp::Reverse(report.created_at));
        Ok(reports)
    }

    #[use_case]
    pub async fn revoke(&self, caller: &Editor, id: &str) -> Result<()> {
        let key = format!("{}#{id}", caller.workspace().id);
        let report =
            self.read(&self.store.get(Table::SharedReports, &key).await?.ok_or_else(gone)?)?;
        self.store.write(Write::delete(Table::SharedReports, key)).await?;
        self.activity
            .record(caller, || format!("Revoked a shared report on {}", report.subject()))
            .await;
        Ok(())
    }

    /// `proof` is what [`Self::unlock`] gave.
    #[use_case]
    pub async fn open(
        &self,
        token: &str,
        proof: Option<&str>,
        from: IpAddr,
    ) -> Result<OpenedReport> {
        let (id, row) = self.find(token, from).await?;
        let expected = row.optional::<String>("password_hash")?.map(|hash| digest(&hash));
        // Digests of both, so that the time which comparing takes tells nothing.
        if expected.is_some_and(|expected| proof.map(digest) != Some(digest(&expected))) {
            return Ok(OpenedReport::NeedsPassword);
        }
        let why = || "This report is being read too often.".into();
        self.rate_limits.take_token(&format!("report {}", row.key), FOR_A_REPORT, why).await?;

        let stored = self.workspaces.row(id).await?;
        if stored.is_deleted || stored.is_suspended || self.policies.current().await?.is_stopped(id)
        {
            return Err(gone());
        }
        let (workspace, mut link) = (self.workspaces.describe(&stored).await?, None);
        if let Some(key) = row.optional::<String>("link_key")? {
            let ((_, record), id) =
                (self.stored_links.at(&key).await?, row.required::<LinkId>("link_id")?);
            link = Some(
                Some(record)
                    .filter(|it| it.link.id == id && it.details.is_some() && !it.is_trashed())
                    .ok_or_else(gone)?,
            );
        }
        let tag: Option<String> = row.optional("tag")?;
        // A workspace that has not been named is called after its creator's address.
        let title = match (&link, &tag) {
            (Some(link), _) if link.max_clicks().is_some() => "A link".to_owned(),
            (Some(link), _) => link.shown_code().short_url(&self.settings.base_url),
            (None, Some(tag)) => format!("Links tagged “{tag}”"),
            (None, None) => stored.name.unwrap_or_else(|| "All links".into()),
        };
        Ok(OpenedReport::Open(
            Box::new(ReportAccess { workspace, link, tag, is_public: true }),
            title,
        ))
    }

    /// Gives a proof that the reader knew the password.
    #[use_case]
    pub async fn unlock(&self, token: &str, password: &str, from: IpAddr) -> Result<String> {
        let (_, row) = self.find(token, from).await?;
        let Some(hash) = row.optional::<String>("password_hash")? else { return Ok(String::new()) };
        let guess = async {
            match self.passwords.visitors.verify(password, Some(hash.clone())).await? {
                true => Ok(digest(&hash)),
                false => Err(Problem::invalid("password", "That password is wrong.").into()),
            }
        };
        self.rate_limits.guess_link_password(&format!("report {}", row.key), from, guess).await
    }

    async fn find(&self, token: &str, from: IpAddr) -> Result<(WorkspaceId, Row)> {
        let why = || "Too many reports have been asked for from your address.".into();
        self.rate_limits
            .take_token(&format!("reports {}", subscriber(from)), FOR_AN_ADDRESS, why)
            .await?;
        let id =
            token.get(..token.len().saturating_sub(SECRET_CHARS)).and_then(|id| id.parse().ok());
        let id: WorkspaceId = id.ok_or_else(gone)?;
        let row = self
            .store
            .get(Table::SharedReports, &format!("{id}#{}", digest(token)))
            .await?
            .ok_or_else(gone)?;
        match row.optional::<Timestamp>("expires_at")? {
            Some(end) if end <= self.context.now() => Err(Error::new(
                ProblemCode::LinkExpired,
                "This report has expired. Ask whoever shared it for a new address.",
            )),
            _ => Ok((id, row)),
        }
    }

    fn read(&self, row: &Row) -> store::Result<SharedReport> {
        Ok(SharedReport {
            id: crate::paging::id_of(row),
            url: self.settings.url(&format!("{PATH}{}", row.required::<String>("token")?)),
            link: row.optional("link")?,
            tag: row.optional("tag")?,
            has_password: !row.bytes("password_hash").is_empty(),
            created_at: row.required("created_at")?,
            expires_at: row.optional("expires_at")?,
        })
    }
}

fn gone() -> Error {
    Error::new(ProblemCode::NotFound, "There is no such report. It may have been revoked.")
}
