//! Holds an upload on disk, since an import reads its file more than once.

use std::{fmt::Display, fs::File, io, pin::pin, time::Duration};

use bytes::Bytes;
use futures::{Stream, StreamExt};
use model::{ProblemCode, transfer::UPLOAD_BYTES};
use tokio::{
    io::{AsyncWriteExt, BufWriter},
    time::timeout,
};

use super::{disk::disk_failure, import::Importer};
use crate::{Error, Result, roles::Editor};

/// An upload that sends nothing for this long gives up its permit.
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

impl Importer {
    /// The file has no name, so it is gone once it is dropped or the process ends. `declared` is
    /// the size that the sender gives, which lets one that is too large be refused unread.
    pub async fn spool_upload<E: Display>(
        &self,
        caller: &Editor,
        declared: Option<u64>,
        body: impl Stream<Item = Result<Bytes, E>>,
    ) -> Result<File> {
        check_size(declared.unwrap_or(0))?;
        let _permit = self.permits.take(caller.member().user().id)?;
        let folder = &self.settings.spool_dir;
        let failed = |error: io::Error| disk_failure(folder, &error);
        tokio::fs::create_dir_all(folder).await.map_err(failed)?;
        let file = tokio::fs::File::from_std(tempfile::tempfile_in(folder).map_err(failed)?);
        let mut file = BufWriter::with_capacity(256 << 10, file);

        let mut body = pin!(body.map(|chunk| chunk.map_err(broken_off)));
        let mut size = 0;
        while let Some(chunk) = timeout(LONGEST_SILENCE, body.next()).await.map_err(|_| silent())? {
            let chunk = chunk?;
            size += chunk.len() as u64;
            check_size(size)?;
            file.write_all(&chunk).await.map_err(failed)?;
        }
        file.flush().await.map_err(failed)?;
        Ok(file.into_inner().into_std().await)
    }
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes > UPLOAD_BYTES {
        let most = UPLOAD_BYTES >> 20;
        let detail = format!(
            "An upload can have at most {most} MiB. Split the file, or use `yourl import`."
        );
        return Err(Error::new(ProblemCode::TooLarge, detail));
    }
    Ok(())
}

fn broken_off(cause: impl Display) -> Error {
    Error::new(ProblemCode::BadRequest, format!("The upload broke off: {cause}."))
}

fn silent() -> Error {
    let detail = format!("The upload sent nothing for {} seconds.", LONGEST_SILENCE.as_secs());
    Error::new(ProblemCode::RequestTimeout, detail)
}
