//! Images that members upload: for links' cards, and the workspace's logo.

use std::{ops::ControlFlow, sync::Arc};

use bytes::Bytes;
use image::{ImageFormat, RgbaImage};
use model::{LinkState, Problem, ProblemCode, Timestamp, WorkspaceId, limits};
use store::{Decision, Fields, KeyRange, Store, Table, Write, boxed};
use use_case::use_case;

use crate::{
    Error, Result,
    context::Context,
    limits::MemoryBudgets,
    links::{IMAGE, Indexes},
    pictures,
    policy::Policies,
    roles::{Actor, Editor, Member, Owner},
    settings::Settings,
    stored_link::{Details, ImageId, Record},
    text::digest,
    workspaces::Workspaces,
};

/// What the large previews of social networks ask for.
const CARD_PIXELS: u32 = 1200;
const LOGO_PIXELS: u32 = 512;
/// The largest image at eight bytes a pixel, and its copy at four.
const DECODING_BYTES: usize = 12 * (limits::IMAGE_PIXELS as usize).pow(2);
/// The time that an upload has to be put on a card.
const UNUSED_HOURS: i64 = 24;

pub struct Image {
    pub media_type: &'static str,
    pub content: Bytes,
}

pub struct Images {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) memory: Arc<MemoryBudgets>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) workspaces: Arc<Workspaces>,
    pub(crate) indexes: Arc<Indexes>,
}

impl Images {
    /// Gives the URL for a card's `image_url`.
    #[use_case]
    pub async fn upload(&self, caller: &Editor, file: Bytes) -> Result<String> {
        let (pixels, format) = self.decode(caller.member(), file, CARD_PIXELS).await?;
        let encode = move || {
            let png = (format == ImageFormat::Png).then(|| pictures::png(&pixels.clone().into()));
            match png.transpose()?.filter(|png| png.len() <= limits::IMAGE_BYTES) {
                Some(png) => Ok((png, "png")),
                None => pictures::jpeg(&pixels).map(|jpeg| (jpeg, "jpg")),
            }
        };
        let (content, extension) = clicks::spawn_scan(encode).await.map_err(Error::internal)??;
        let (workspace, most) = (caller.workspace().id, limits::IMAGES_OF_A_WORKSPACE);
        let id = ImageId { workspace, file: format!("{}.{extension}", digest(&content)) };

        let held = self.store.scan(Table::Images, KeyRange::under(workspace), most).await?;
        if held.len() >= most && held.iter().all(|row| row.key != id.key()) {
            let detail = format!(
                "A workspace can hold {most} images. One that no card uses is deleted after a day or two."
            );
            return Err(Problem::invalid("image", detail).into());
        }
        // This row comes first, since the clean-up finds the other by it.
        let listed = Fields::new().text("created_at", self.context.stamp());
        self.store.write(listed.put(Table::Images, id.key(), 1)).await?;
        self.store
            .write(Fields::new().bytes("data", content).put(Table::ImageData, id.key(), 1))
            .await?;
        Ok(id.url(&self.settings))
    }

    /// Members of its workspace always get it, and anyone else only while a live link's card has it.
    #[use_case]
    pub async fn get(&self, path: &str, actor: Option<Actor>) -> Result<Image> {
        let missing = || Error::new(ProblemCode::NotFound, "There is no such image.");
        let id = ImageId::parse(path).ok_or_else(missing)?;
        let (policy, now) = (self.policies.current().await?, self.context.now());
        let is_live = |link: &Record| {
            let shows_card = |it: &Details| {
                it.state(now) == LinkState::Active
                    || (it.is_active && it.extras.options.members_only)
            };
            link.details.as_ref().is_some_and(shows_card)
                && !link.is_trashed()
                && policy.why_blocked(link).is_none()
        };
        if !self.is_on_a_card(&id, &is_live).await? {
            let entered = self.workspaces.enter(actor.ok_or_else(missing)?, id.workspace).await;
            entered.map_err(
                |error| if matches!(error, Error::Refused(_)) { missing() } else { error },
            )?;
        }
        let row = self.store.get(Table::ImageData, &id.key()).await?;
        let content =
            row.as_ref().and_then(|row| row.cell("data")).ok_or_else(missing)?.value.clone();
        Ok(Image {
            media_type: if id.file.ends_with(".png") { "image/png" } else { "image/jpeg" },
            content,
        })
    }

    /// With no file, removes it.
    #[use_case]
    pub async fn set_logo(&self, caller: &Owner, file: Option<Bytes>) -> Result<()> {
        let png = match file {
            Some(file) => {
                pictures::png(&self.decode(caller.member(), file, LOGO_PIXELS).await?.0.into())?
            }
            None => Vec::new(),
        };
        let (key, fields) =
            (logo_key(caller.member().workspace().id), Fields::new().bytes("png", png));
        let write = |_: Option<&_>| Ok(Decision::Write(fields.clone(), ()));
        Ok(self.store.update(Table::WorkspaceSettings, &key, self.context.nonce(), write).await?)
    }

    /// As a PNG.
    #[use_case]
    pub async fn logo(&self, caller: &Member) -> Result<Option<Bytes>> {
        let row =
            self.store.get(Table::WorkspaceSettings, &logo_key(caller.workspace().id)).await?;
        let png = row.as_ref().and_then(|row| row.cell("png")).map(|cell| cell.value.clone());
        Ok(png.filter(|png| !png.is_empty()))
    }

    #[boxed]
    pub(crate) async fn delete_unused(&self) -> Result<()> {
        let mut pages = self.store.patient().pages(Table::Images, KeyRange::all(), 1000);
        while let Some(rows) = pages.next().await? {
            for row in rows {
                let id = ImageId::parse(&row.key).ok_or_else(|| row.damaged("key"))?;
                let age =
                    self.context.now().duration_since(row.required::<Timestamp>("created_at")?);
                if age.as_hours() >= UNUSED_HOURS && !self.is_on_a_card(&id, &|_| true).await? {
                    self.store.write(Write::delete(Table::ImageData, &row.key)).await?;
                    self.store.write(Write::delete(Table::Images, row.key)).await?;
                }
            }
        }
        Ok(())
    }

    async fn is_on_a_card(
        &self,
        id: &ImageId,
        counts: &(dyn Fn(&Record) -> bool + Sync),
    ) -> Result<bool> {
        let mut is_found = false;
        let mut look = |link: Record| {
            let image = link.details.as_ref().and_then(|details| details.card_image());
            is_found = image.is_some_and(|url| url.ends_with(&id.file)) && counts(&link);
            if is_found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        // A link that the workspace has inherited is filed under its first owner.
        let owners = match self.workspaces.describe(&self.workspaces.row(id.workspace).await?).await
        {
            Err(Error::Refused(_)) => return Ok(false),
            workspace => workspace?.owners(),
        };
        self.indexes.links_in_group(&owners, IMAGE, Some(&id.file), &mut look).await?;
        Ok(is_found)
    }

    async fn decode(
        &self,
        caller: &Member,
        file: Bytes,
        side: u32,
    ) -> Result<(RgbaImage, ImageFormat)> {
        let memory = self.memory.reserve_for_work(caller, DECODING_BYTES).await?;
        let read = move || (pictures::read(&file, side), memory).0;
        Ok(clicks::spawn_scan(read).await.map_err(Error::internal)??)
    }
}

fn logo_key(workspace: WorkspaceId) -> String {
    format!("{workspace}#logo")
}
