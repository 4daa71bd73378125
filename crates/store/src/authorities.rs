//! Whom a database's certificate must be signed by.

use rustls::{
    RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};

/// Those in the file that `parameter` names, or else the system's.
pub fn roots(parameter: &str, file: Option<&str>) -> Result<RootCertStore, String> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match file {
        Some(file) => certificates(parameter, file)?,
        None => rustls_native_certs::load_native_certs().certs,
    });
    Ok(roots)
}

pub fn certificates(parameter: &str, file: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(all) if all.is_empty() => Err(format!("{parameter} {file} holds no certificate")),
        read => read.map_err(|error| format!("{parameter} {file}: {error}")),
    }
}
