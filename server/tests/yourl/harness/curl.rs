//! curl, as a real client of TLS and HTTP/2. Whatever host it names, it connects to loopback.

use std::process::Command;

use http::{HeaderName, HeaderValue};

use super::{BROWSER, PATIENCE, Reply};

#[derive(Clone)]
pub struct Curl {
    origin: String,
    options: Vec<String>,
}

impl Curl {
    /// It insists on HTTP/2, unless it is given `--http1.1`.
    pub fn new(origin: &str) -> Self {
        let version =
            if origin.starts_with("https:") { "--http2" } else { "--http2-prior-knowledge" };
        Self { origin: origin.to_owned(), options: vec![version.to_owned()] }
    }

    pub fn with(&self, options: &[&str]) -> Self {
        let mut curl = self.clone();
        curl.options.extend(options.iter().map(|option| option.to_string()));
        curl
    }

    #[track_caller]
    pub fn request(&self, path: &str) -> Reply {
        let request = format!("{}{path}", self.origin);
        let output = Command::new("curl")
            .args(["--disable", "--silent", "--show-error", "--include", "--user-agent", BROWSER])
            .args(["--noproxy", "*", "--connect-to", "::127.0.0.1:"])
            .args(["--max-time", &PATIENCE.as_secs().to_string()])
            .args(&self.options)
            .arg(&request)
            .output()
            .unwrap();
        assert!(output.status.success(), "{request}: {}", String::from_utf8_lossy(&output.stderr));

        let text = String::from_utf8_lossy(&output.stdout);
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        let start: Vec<_> = head.split_whitespace().take(2).collect();
        let is_old = self.options.iter().any(|option| option == "--http1.1");
        assert_eq!(start[0], if is_old { "HTTP/1.1" } else { "HTTP/2" });
        let header = |line: &str| -> (HeaderName, HeaderValue) {
            let (name, value) = line.split_once(':').unwrap();
            (name.parse().unwrap(), value.trim().parse().unwrap())
        };
        let headers = head.lines().skip(1).map(header).collect();
        Reply { request, status: start[1].parse().unwrap(), headers, body: body.into() }
    }
}
