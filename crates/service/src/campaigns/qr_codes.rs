//! Links' QR codes: one, or many in a zip file.

use std::{
    collections::HashSet,
    io::{Cursor, Write},
    sync::Arc,
};

use image::RgbaImage;
use model::{Link, LinkQuery, Problem, QrOptions, QrStyle, limits};
use use_case::use_case;
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{
    Error, Result, images::Images, links::LinkFinder, pictures, qr_code::QrCode,
    redirects::QR_MARK, roles::Member, settings::Settings, stored_link::StoredLinks,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QrFormat {
    Svg,
    Png,
}

pub struct QrCodes {
    pub(crate) settings: Arc<Settings>,
    pub(crate) stored_links: Arc<StoredLinks>,
    pub(crate) link_finder: Arc<LinkFinder>,
    pub(crate) images: Arc<Images>,
}

struct Painter {
    style: QrStyle,
    logo: Option<RgbaImage>,
    format: QrFormat,
}

impl QrCodes {
    #[use_case]
    pub async fn of_link(
        &self,
        caller: &Member,
        code: &str,
        options: &QrOptions,
        format: QrFormat,
    ) -> Result<Vec<u8>> {
        let (_, record) = self.stored_links.own(caller.workspace(), code).await?;
        let url = record.shown_code().short_url(&self.settings.base_url);
        let painter = self.painter(caller, options, format).await?;
        painter.paint(&url).await
    }

    /// A file for each link that passes the filter, named after its code.
    #[use_case]
    pub async fn zip(
        &self,
        caller: &Member,
        filter: LinkQuery,
        options: &QrOptions,
        format: QrFormat,
    ) -> Result<Vec<u8>> {
        let (painter, most) =
            (self.painter(caller, options, format).await?, limits::QR_CODES_IN_A_ZIP);
        let mut query =
            LinkQuery { limit: Some(limits::LARGEST_PAGE), cursor: None, ..filter.or_all_states() };
        let mut links = Vec::new();
        loop {
            let page = self.link_finder.list(caller, &query).await?;
            links.extend(page.links);
            query.cursor = page.next_cursor;
            if links.len() > most {
                let detail = format!("A zip file holds up to {most} QR codes. Choose fewer links.");
                return Err(Problem::invalid("q", detail).into());
            }
            if query.cursor.is_none() {
                return painter.zip(&links).await;
            }
        }
    }

    async fn painter(
        &self,
        caller: &Member,
        options: &QrOptions,
        format: QrFormat,
    ) -> Result<Arc<Painter>> {
        let (style, mut logo) = (options.style()?, None);
        if options.logo == Some(true) {
            let none =
                || Problem::invalid("logo", "This workspace has no logo. An owner can upload one.");
            let png = self.images.logo(caller).await?.ok_or_else(none)?;
            logo = Some(pictures::read(&png, limits::IMAGE_PIXELS)?.0);
        }
        Ok(Arc::new(Painter { style, logo, format }))
    }
}

impl Painter {
    /// Each code is a task of its own, so that a zip file makes way for others and ends with its request.
    async fn paint(self: &Arc<Self>, short_url: &str) -> Result<Vec<u8>> {
        let (this, url) = (self.clone(), format!("{short_url}?{QR_MARK}"));
        let paint = move || {
            let code = QrCode::of(&url, this.style, this.logo.clone())?;
            match this.format {
                QrFormat::Svg => code.svg().map(String::into_bytes),
                QrFormat::Png => code.png(),
            }
        };
        clicks::spawn_scan(paint).await.map_err(Error::internal)?
    }

    async fn zip(self: &Arc<Self>, links: &[Link]) -> Result<Vec<u8>> {
        let (mut zip, mut taken) = (ZipWriter::new(Cursor::new(Vec::new())), HashSet::new());
        let extension = if self.format == QrFormat::Svg { "svg" } else { "png" };
        for (number, link) in (1..).zip(links) {
            let plain = |c: char| if c.is_alphanumeric() || c == '_' { c } else { '-' };
            let mut name: String = link.name().chars().take(60).map(plain).collect();
            // Most file systems ignore letter case.
            if !taken.insert(name.to_lowercase()) {
                name = format!("{name} ({number})");
            }
            let file = format!("{name}.{extension}");
            zip.start_file(file, SimpleFileOptions::default()).map_err(Error::internal)?;
            zip.write_all(&self.paint(&link.short_url).await?).map_err(Error::internal)?;
        }
        Ok(zip.finish().map_err(Error::internal)?.into_inner())
    }
}
