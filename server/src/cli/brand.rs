//! The options of `yourl serve` for the operator's own name and logo.

use std::{ffi::OsString, fs::File, io::Read, path::Path};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use model::limits::NAME_CHARS;

use super::options::given;
use crate::web::assets::Logo;

const LOGO_BYTES: u64 = 256 << 10;

#[derive(Args)]
#[command(next_help_heading = "Your own name")]
pub struct Branding {
    /// The name that pages show in place of YouRL
    #[arg(long, env = "YOURL_BRAND_NAME", value_name = "NAME")]
    brand_name: Option<String>,

    /// A PNG, JPEG or SVG file of up to 256 KiB, shown beside that name
    #[arg(long, env = "YOURL_BRAND_LOGO", value_name = "FILE")]
    brand_logo: Option<OsString>,
}

impl Branding {
    /// Has every page of this process show them. Returns the logo, to be served.
    pub fn adopt(&self) -> Result<Option<Logo>> {
        let read = |path: &Path| {
            read_logo(path).with_context(|| format!("--brand-logo {}", path.display()))
        };
        let logo = given(&self.brand_logo).map(read).transpose()?;
        let Some(name) = self.brand_name.as_deref().map(str::trim).filter(|name| !name.is_empty())
        else {
            ensure!(logo.is_none(), "--brand-logo needs --brand-name");
            return Ok(None);
        };
        let is_a_line = name.chars().count() <= NAME_CHARS && !name.contains(char::is_control);
        ensure!(is_a_line, "--brand-name is one line of up to {NAME_CHARS} characters");
        app::Brand { name: name.to_owned(), logo: logo.as_ref().map(|_| Logo::PATH.to_owned()) }
            .adopt();
        Ok(logo)
    }
}

fn read_logo(path: &Path) -> Result<Logo> {
    let mut content = Vec::new();
    File::open(path)?.take(LOGO_BYTES + 1).read_to_end(&mut content)?;
    ensure!(content.len() as u64 <= LOGO_BYTES, "it has more than {} KiB", LOGO_BYTES >> 10);
    let media_type = match &content[..] {
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xFF, 0xD8, 0xFF, ..] => "image/jpeg",
        text if str::from_utf8(text).is_ok_and(|text| text.contains("<svg")) => "image/svg+xml",
        _ => bail!("it is not a PNG, a JPEG or an SVG"),
    };
    Ok(Logo { media_type, content: content.into() })
}
