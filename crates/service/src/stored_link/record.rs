//! A link as it is stored. Its rows in `urls`, `user_urls` and `link_history` have these columns.

use std::{fmt, str::FromStr};

use model::{JobId, LinkId, Problem, ProblemCode, Timestamp, UserId, WorkspaceId};
use store::{Fields, Row, Version};

use super::{
    code::Code,
    details::{Details, Extras},
};

/// What never changes about a link, and outlives its deletion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub id: LinkId,
    pub owner: WorkspaceId,
    /// The code whose row this is: for a link, its first.
    pub code: Code,
    pub created_at: Timestamp,
    /// How many links had this row before it, and were deleted.
    pub generation: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub link: Identity,
    pub version: Version,
    pub updated_at: Timestamp,
    /// A [signature](crate::roles::Actor::signature), or words such as "an admin".
    pub updated_by: String,
    pub created_by: UserId,
    /// `None` once it is deleted, and for a pointer. The row stays, to keep the code reserved.
    pub details: Option<Details>,
    /// An admin's reason. It stands apart from the details, so no edit or delete lifts it.
    pub blocked: Option<String>,
    pub pointer: Option<Pointer>,
    pub job_mark: Option<JobMark>,
}

/// The last job that changed a link. It is written with the change, so a job that is resumed
/// changes no link twice, and an undo sees whether an edit has followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobMark {
    pub job: JobId,
    /// The version that is as the job left the link, and the one that it found.
    pub version: Version,
    pub earlier: Version,
    /// The undo of a later job, which has brought the link back to this one's result.
    pub undo: Option<JobId>,
}

impl fmt::Display for JobMark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.job, self.version, self.earlier)?;
        self.undo.iter().try_for_each(|undo| write!(f, " {undo}"))
    }
}

impl FromStr for JobMark {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let mut parts = text.split(' ');
        let mut read = || {
            let (job, version, earlier) = (
                parts.next()?.parse().ok()?,
                parts.next()?.parse().ok()?,
                parts.next()?.parse().ok()?,
            );
            Some(Self {
                job,
                version,
                earlier,
                undo: parts.next().map(str::parse).transpose().ok()?,
            })
        };
        read().ok_or(())
    }
}

/// What the row of a further code holds. The code works only while the link lists it, so adding
/// or removing one takes effect in a single write, that of the link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// The link's key.
    pub key: String,
    /// The version of the link that was to list it. Until the link has reached that, it may yet.
    pub listed_from: Version,
}

impl Identity {
    pub fn read(row: &Row) -> store::Result<Self> {
        Ok(Self {
            id: row.required("link_id")?,
            owner: row.required("owner_user_id")?,
            code: Code {
                text: row.required("code")?,
                domain: row.optional("domain")?,
                is_caseless: row.required("is_caseless")?,
            },
            created_at: row.required("created_at")?,
            generation: row.required("generation")?,
        })
    }

    pub fn fields(&self) -> Fields {
        Fields::new()
            .text("link_id", self.id)
            .text("owner_user_id", self.owner)
            .text("code", &self.code.text)
            .optional("domain", self.code.domain.as_ref())
            .text("is_caseless", self.code.is_caseless)
            .text("created_at", self.created_at)
            .text("generation", self.generation)
    }

    /// Its key in `urls`.
    pub fn key(&self) -> String {
        self.code.key()
    }

    /// Its key in `user_urls`, where the newest comes first.
    pub fn index_key(&self) -> String {
        format!("{}#{}", self.owner, self.position())
    }

    /// What follows the owner in that key.
    pub fn position(&self) -> String {
        format!("{}#{}", reverse_time(self.created_at), self.code.name())
    }
}

impl Record {
    pub fn read(row: &Row) -> store::Result<Self> {
        let link = Identity::read(row)?;
        let details = |long_url| -> store::Result<Details> {
            let tags: Option<String> = row.optional("tags")?;
            Ok(Details {
                long_url,
                codes: row.json("codes")?.unwrap_or_else(|| vec![link.code.clone()]),
                title: row.optional("title")?,
                note: row.optional("note")?,
                tags: tags.iter().flat_map(|tags| tags.split(',')).map(String::from).collect(),
                expires_at: row.optional("expires_at")?,
                is_active: row.required("is_active")?,
                is_archived: row.optional("is_archived")?.unwrap_or(false),
                trashed_at: row.optional("trashed_at")?,
                earlier_clicks: earlier_clicks(row)?,
                extras: row.json("options")?.unwrap_or_default(),
            })
        };
        let pointer = |text: String| {
            let (version, key) = text.split_once(' ')?;
            Some(Pointer { key: key.to_owned(), listed_from: version.parse().ok()? })
        };
        let pointer = row.optional("points_to")?.map(pointer);
        Ok(Self {
            version: row.version(),
            updated_at: row.required("updated_at")?,
            updated_by: row.optional("updated_by")?.unwrap_or_default(),
            created_by: row.optional("created_by")?.unwrap_or(link.owner.creator()),
            details: row.optional("long_url")?.map(details).transpose()?,
            blocked: row.optional("blocked")?,
            job_mark: row.optional("job")?,
            pointer: pointer
                .map(|read| read.ok_or_else(|| row.damaged("points_to")))
                .transpose()?,
            link,
        })
    }

    /// Every column, so that nothing of an earlier version shows through.
    pub fn fields(&self) -> Fields {
        let blank = Details::default();
        let Details {
            long_url,
            codes,
            title,
            note,
            tags,
            expires_at,
            is_active,
            is_archived,
            trashed_at,
            earlier_clicks,
            extras,
        } = self.details.as_ref().unwrap_or(&blank);
        let has_other_codes = codes.iter().any(|code| *code != self.link.code);
        let pointer = self.pointer.as_ref().map(|to| format!("{} {}", to.listed_from, to.key));
        (self.link.fields())
            .text("updated_at", self.updated_at)
            .text("updated_by", &self.updated_by)
            .optional(
                "created_by",
                Some(self.created_by).filter(|by| *by != self.link.owner.creator()),
            )
            .text("long_url", long_url)
            .optional("title", title.as_ref())
            .optional("note", note.as_ref())
            .text("tags", tags.join(","))
            .optional("expires_at", *expires_at)
            .text("is_active", is_active)
            .optional("is_archived", is_archived.then_some(true))
            .optional("trashed_at", *trashed_at)
            .json("codes", has_other_codes.then_some(codes))
            .json("options", (*extras != Extras::default()).then_some(extras))
            .optional("earlier_clicks", Some(*earlier_clicks).filter(|clicks| *clicks > 0))
            .optional("blocked", self.blocked.as_ref())
            .optional("points_to", pointer)
            .optional("job", self.job_mark)
    }

    /// The codes that lead to it, the one that it is shown under first.
    pub fn codes(&self) -> &[Code] {
        self.details.as_ref().map_or(&[], |details| &details.codes)
    }

    pub fn tags(&self) -> &[String] {
        self.details.as_ref().map_or(&[], |details| &details.tags)
    }

    pub fn shown_code(&self) -> &Code {
        self.codes().first().unwrap_or(&self.link.code)
    }

    pub fn is_trashed(&self) -> bool {
        self.details.as_ref().is_some_and(|details| details.trashed_at.is_some())
    }

    pub fn require_out_of_trash(&self) -> Result<(), Problem> {
        let detail = "This link is in the trash. Restore it first.";
        if self.is_trashed() {
            Err(Problem::new(ProblemCode::EditConflict, detail))
        } else {
            Ok(())
        }
    }

    pub fn max_clicks(&self) -> Option<u64> {
        self.details.as_ref()?.extras.options.max_clicks
    }

    /// Whether the row with this key leads here.
    pub fn answers_to(&self, key: &str) -> bool {
        self.codes().iter().any(|code| code.key() == key)
    }
}

/// The latest time sorts first.
pub fn reverse_time(time: Timestamp) -> String {
    format!("{:019}", i64::MAX - time.as_millisecond().max(0))
}

pub fn earlier_clicks(row: &Row) -> store::Result<u64> {
    Ok(row.optional("earlier_clicks")?.unwrap_or(0))
}
