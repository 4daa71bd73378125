//! A running server, which hands out clients.

use super::{Client, Deployment, PASSWORD, Reply, process::Process};

const RUNNING: &str = "YouRL is running at ";

pub struct TestApp {
    // Declared first, so that the process ends before its folder goes.
    pub process: Process,
    pub deployment: Deployment,
    /// The `host:port` that it listens on.
    pub address: String,
    /// What it builds its URLs from.
    pub base_url: String,
}

impl TestApp {
    pub fn embedded(options: &[&str]) -> Self {
        Deployment::embedded().serve(options)
    }

    pub(super) fn new(deployment: Deployment, mut process: Process) -> Self {
        process.await_output(RUNNING);
        let word_after = |text: String, mark: &str| {
            text.split_once(mark).unwrap().1.split_whitespace().next().unwrap().to_owned()
        };
        // The line is text or JSON, as the test chose.
        let log = process.log();
        let after = log.split_once("listening").unwrap().1.split_once("address").unwrap().1;
        let address = after.trim_start_matches(['=', '"', ':']).split(['"', ' ', '\n']).next();
        let address = address.unwrap().to_owned();
        let base_url = word_after(process.stdout(), RUNNING);
        Self { process, deployment, address, base_url }
    }

    pub fn anonymous(&self) -> Client {
        Client::new(&self.address)
    }

    /// A browser on one of the server's own pages, with no cookie yet.
    pub fn browser(&self) -> Client {
        self.anonymous().with("origin", &self.base_url)
    }

    /// Where proxies are trusted it has an address of its own, and so shares no limit by address.
    pub fn bearer(&self, token: &str) -> Client {
        self.anonymous().elsewhere().with("authorization", format!("Bearer {token}"))
    }

    /// A new user, by API key.
    pub fn user(&self) -> Client {
        self.user_with(&[])
    }

    /// The same, with options for `yourl user add`.
    pub fn user_with(&self, options: &[&str]) -> Client {
        self.key(&self.deployment.add_user(options), &[])
    }

    pub fn admin(&self) -> Client {
        self.user_with(&["--admin"])
    }

    /// A user whom no quota or rate holds back.
    pub fn unlimited(&self) -> Client {
        self.user_with(&["--tier", "unlimited"])
    }

    pub fn key(&self, email: &str, options: &[&str]) -> Client {
        self.bearer(&self.deployment.create_key(email, options))
    }

    pub fn sign_in(&self, email: &str, password: &str) -> Reply {
        let form = [("email", email), ("password", password), ("next", "/app/links")];
        self.browser().submit("sign_in", &form)
    }

    /// A browser that has signed in with [`PASSWORD`].
    #[track_caller]
    pub fn cookie(&self, email: &str) -> Client {
        self.browser().with("cookie", self.sign_in(email, PASSWORD).is(200).cookie())
    }

    pub fn visit(&self, code: &str) -> Reply {
        self.anonymous().get(&format!("/{code}"))
    }
}
