//! The callers of the walk, and the things that it acts on.

use std::cell::OnceCell;

use serde_json::{Value, json};

use crate::harness::{Client, PASSWORD, TestApp, becomes, text};

/// The owner comes last, and shows that the request was sound and its target still there.
pub const ROLES: [&str; 6] = ["anonymous", "suspended", "read-only", "other", "admin", "owner"];
/// The callers of the second walk, with the owner last again.
pub const TEAM_ROLES: [&str; 5] = ["stranger", "removed", "viewer", "editor", "owner"];
/// In the destination of each of the owner's links.
pub const SECRET: &str = "owners-secret";

#[derive(Clone)]
pub struct Actor {
    pub id: String,
    pub key: String,
    pub script: Client,
    pub browser: Client,
}

pub struct Cast {
    /// In the order of [`ROLES`].
    pub actors: [Actor; 6],
    owner_email: String,
    /// The id of a second owner, or else of someone who is no member.
    colleague: String,
}

impl Actor {
    fn new(app: &TestApp, email: &str, key_options: &[&str]) -> Self {
        let key = app.deployment.create_key(email, key_options);
        let script = app.bearer(&key);
        Self { id: text(&script.read("/me")["id"]), script, browser: app.cookie(email), key }
    }
}

impl Cast {
    pub fn new(app: &TestApp) -> Self {
        let run = |arguments: &[&str]| app.deployment.run(arguments).ok();
        let [suspended, other, admin, owner] = [(); 4].map(|()| app.deployment.add_member());
        run(&["user", "set", &admin, "--admin", "true"]);
        let member = |email: &str| Actor::new(app, email, &[]);
        let read_only = Actor::new(app, &owner, &["--read-only"]);
        let actors = [
            Actor {
                id: String::new(),
                key: String::new(),
                script: app.anonymous(),
                browser: app.browser(),
            },
            member(&suspended),
            Actor { browser: read_only.script.with("origin", &app.base_url), ..read_only },
            member(&other),
            member(&admin),
            member(&owner),
        ];
        run(&["user", "set", &suspended, "--suspended", "true"]);
        Self { colleague: actors[1].id.clone(), actors, owner_email: owner }
    }

    /// Shares the owner's workspace, and gives the callers in the order of [`TEAM_ROLES`].
    pub fn share(&mut self, app: &TestApp) -> [Actor; 5] {
        let (run, slug) =
            (|arguments: &[&str]| app.deployment.run(arguments).ok(), self.owner_email.clone());
        let [colleague, removed, viewer, editor] =
            ["owner", "owner", "viewer", "editor"].map(|role| {
                let email = app.deployment.add_member();
                run(&["member", "set", &slug, &email, "--role", role]);
                (Actor::new(app, &email, &["--workspace", &slug]), email)
            });
        run(&["member", "remove", &slug, &removed.1]);
        self.colleague = colleague.0.id;
        [self.actors[3].clone(), removed.0, viewer.0, editor.0, self.owner().clone()]
    }

    fn admin(&self) -> &Actor {
        &self.actors[4]
    }

    pub fn owner(&self) -> &Actor {
        &self.actors[5]
    }
}

/// What one row's placeholders stand for. Each row has its own, since it may use them up.
pub struct Props {
    values: Vec<(&'static str, String)>,
    code: String,
    link: Value,
}

impl Props {
    /// Makes the slower ones only if `row` names them.
    pub fn new(app: &TestApp, cast: &Cast, number: usize, row: &str) -> Self {
        let (owner, admin) = (cast.owner(), &cast.admin().script);
        let [code, other, alias, tag] =
            ["code", "other", "alias", "tag"].map(|what| format!("{what}{number}"));
        let host = format!("host{number}.example");
        let long_url = format!("https://example.com/{SECRET}");
        owner.script.create(json!({ "long_url": long_url, "alias": code, "tags": [tag] }));
        let codes = format!("/api/v1/links/{code}/codes");
        let link = owner.script.post(&codes, json!({ "alias": other })).is(200).json();

        let mut values = vec![
            ("{code}", code.clone()),
            ("*code", code.clone()),
            ("{other}", other),
            ("{alias}", alias),
            ("{link_id}", text(&link["id"])),
            ("{tag_id}", tag.bytes().fold("tag_".to_owned(), |id, byte| format!("{id}{byte:02x}"))),
            ("{tag}", tag),
            ("{host}", host.clone()),
            ("{workspace}", owner.id.clone()),
            ("{colleague}", cast.colleague.clone()),
            ("{version}", link["version"].to_string()),
            ("{password}", PASSWORD.replace(' ', "+")),
            ("*tab", "links".to_owned()),
            ("{file}", "swagger-ui.css".to_owned()),
            ("{*page}", "unknown".to_owned()),
            ("{*other}", "unknown".to_owned()),
            ("{name}", "unknown".to_owned()),
        ];
        let mut make = |name: &'static str, value: &dyn Fn() -> String| {
            if row.contains(name) {
                values.push((name, value()));
            }
        };
        make("{ASSETS_PATH}/{}", &|| {
            let page = app.visit("").text();
            let is_sheet = |part: &&str| part.ends_with("/app.css");
            page.split('"').find(is_sheet).unwrap().to_owned()
        });
        let job = || {
            let (path, file) = ("/api/v1/import?background=true", "https://example.com/job");
            let accepted = owner.script.send(http::Method::POST, path, file);
            let id = text(&accepted.is(202).json()["job"]["id"]);
            becomes(json!("done"), || owner.script.read(&format!("/jobs/{id}"))["state"].clone());
            id
        };
        make("{job}", &job);
        // Of another link, since the row's own must stay untouched.
        let replace = || {
            let link = owner.script.create(json!({ "long_url": long_url }));
            let body = json!({ "find": "example.com", "replace": "example.org", "codes": link });
            text(&owner.script.post("/api/v1/replace", body).is(200).json()["id"])
        };
        make("{change}", &replace);
        let share = || owner.script.post("/api/v1/shares", json!({})).is(201).json();
        let token = || text(&share()["url"]).rsplit('/').next().unwrap().to_owned();
        make(":token", &token);
        make("{token}", &token);
        make("{private}", &|| {
            owner.script.create(json!({ "long_url": long_url, "members_only": true }))
        });
        // Nothing happens that it is told of, and its tests go to the server itself.
        let webhook = OnceCell::new();
        let webhook = || {
            let add = || {
                let hooks = owner.script.read("/webhooks");
                for old in hooks["webhooks"].as_array().unwrap() {
                    owner.script.delete(&format!("/api/v1/webhooks/{}", text(&old["id"]))).is(204);
                }
                let new = json!({ "url": format!("{}/api/health", app.base_url), "events": ["link.broken"] });
                text(&owner.script.post("/api/v1/webhooks", new).is(201).json()["id"])
            };
            webhook.get_or_init(add).clone()
        };
        make("{webhook}", &webhook);
        make("{delivery}", &|| {
            let test = format!("/api/v1/webhooks/{}/test", webhook());
            text(&owner.script.post(&test, json!({})).is(200).json()["id"])
        });
        make("{id}", &|| {
            if row.contains("/webhooks/") {
                return webhook();
            }
            if row.contains("/shares/") {
                return text(&share()["id"]);
            }
            if row.contains("/jobs/") {
                return job();
            }
            if row.contains("/replace/") {
                return replace();
            }
            let report = [("link", code.as_str()), ("reason", "spam")];
            app.browser().elsewhere().submit("report_link", &report).is(200);
            text(&admin.read("/admin/reports")["reports"][0]["id"])
        });
        make("{key}", &|| {
            let key = owner.browser.submit("create_key", &[("name", "Spare"), ("access", "full")]);
            text(&key.is(200).json()["key"]["id"])
        });
        make("{session}", &|| {
            let account = app.cookie(&cast.owner_email).post("/api/fn/view_account", json!({}));
            let account = account.is(200).json();
            let mut sessions = account["sessions"].as_array().unwrap().iter();
            text(&sessions.find(|session| session["is_current"] == true).unwrap()["id"])
        });
        if row.contains("/domains/{host}") {
            admin.put(&format!("/api/v1/admin/domains/{host}"), json!({})).is(200);
        } else if row.contains("/blocklist/{host}") {
            admin.send(http::Method::POST, "/api/v1/admin/blocklist", &host).is(200);
        }
        Self { values, code, link }
    }

    pub fn fill(&self, template: &str) -> String {
        let replace = |text: String, (name, value): &(&str, String)| text.replace(*name, value);
        self.values.iter().fold(template.to_owned(), replace)
    }

    pub fn is_untouched(&self, cast: &Cast) -> bool {
        let now = cast.owner().script.get(&format!("/api/v1/links/{}", self.code)).json();
        ["version", "blocked"].iter().all(|field| now[*field] == self.link[*field])
    }
}
