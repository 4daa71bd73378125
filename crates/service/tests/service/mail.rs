//! The outbox, over a controlled clock. The browser tests send real mail, to Mailpit.

use std::sync::Arc;

use model::{ProblemCode, Role};
use parking_lot::Mutex;
use serde_json::json;
use service::{Settings, Smtp};
use store::Table;
use testkit::{Page, Site};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

use crate::{
    checks::network::{LIMITS, OPEN, fetcher},
    people::{ANN, BOB, form},
    world::{PASSWORD, Roles, World, client, new_user, operator, refusal, settings},
};

/// What a mail server answers to each recipient, and what it has been sent.
#[derive(Default)]
pub struct Inbox {
    refusal: Option<&'static str>,
    tries: usize,
    pub mails: Vec<String>,
}

type Shared = Arc<Mutex<Inbox>>;

async fn with_mail() -> (World, Shared) {
    with_mail_under(settings()).await
}

pub async fn with_mail_under(base: Settings) -> (World, Shared) {
    let (listener, inbox) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Shared::default());
    let (url, shared) = (format!("smtp://{}", listener.local_addr().unwrap()), inbox.clone());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(converse(stream, shared.clone()));
        }
    });
    let smtp = Smtp::new(&url, "links@example.net", &settings().base_url).ok();
    let settings = Settings { smtp, invitations: true, owners_invite_new_users: true, ..base };
    (World::new(settings).await, inbox)
}

async fn converse(mut stream: TcpStream, inbox: Shared) -> std::io::Result<()> {
    let (reader, mut writer) = stream.split();
    let mut lines = BufReader::new(reader).lines();
    writer.write_all(b"220 ready\r\n").await?;
    while let Some(line) = lines.next_line().await? {
        let mut reply = "250 ok";
        if line.starts_with("RCPT") {
            inbox.lock().tries += 1;
            reply = inbox.lock().refusal.unwrap_or(reply);
        } else if line == "DATA" {
            writer.write_all(b"354 go on\r\n").await?;
            let mut mail = String::new();
            while let Some(line) = lines.next_line().await?.filter(|line| line != ".") {
                mail += &(line + "\n");
            }
            inbox.lock().mails.push(mail.replace("=\n", "").replace("=3D", "="));
        }
        writer.write_all(format!("{reply}\r\n").as_bytes()).await?;
    }
    Ok(())
}

fn token_of(inbox: &Shared, number: usize) -> String {
    inbox.lock().mails[number].split_once("?token=").unwrap().1.lines().next().unwrap().to_owned()
}

#[tokio::test]
async fn a_reset_is_answered_alike_for_any_address_and_mailed_once_only_to_an_account() {
    let (world, inbox) = with_mail().await;
    let (service, other) = (&world.service, world.instance());
    world.signed_up(new_user(ANN)).await;
    let mut calls = Vec::new();
    for email in [ANN, BOB] {
        world.take_calls().await;
        service.reset_links.request(email, &client(1)).await.unwrap();
        calls.push(Vec::from_iter(
            world.take_calls().await.iter().map(|call| (call.kind, call.table)),
        ));
    }
    assert_eq!(calls[0], calls[1]);

    let (first, second) = tokio::join!(service.mailer.send_due(), other.mailer.send_due());
    first.and(second).unwrap();
    assert!(world.rows(Table::MailOutbox).await.is_empty());
    assert_eq!(inbox.lock().mails.len(), 1);
    let token = token_of(&inbox, 0);
    assert!(!world.stores(&token[24..]).await);
    service.reset_links.redeem(&token, "a new password", "", &client(1)).await.unwrap();
    refusal(service.sign_in.with_password(ANN, PASSWORD, "", &client(1)).await);

    for email in [ANN, BOB] {
        for host in 2..4 {
            service.reset_links.request(email, &client(host)).await.unwrap();
        }
        assert_eq!(
            refusal(service.reset_links.request(email, &client(4)).await).code,
            ProblemCode::RateLimited
        );
    }
}

#[tokio::test]
async fn a_mail_is_tried_again_ever_less_often_for_a_day_unless_its_mailbox_is_refused() {
    for (reply, tries) in [("451 later", 90..110), ("550 no such user", 1..2)] {
        let (world, inbox) = with_mail().await;
        world.user(ANN).await;
        inbox.lock().refusal = Some(reply);
        world.service.reset_links.request(ANN, &client(1)).await.unwrap();
        for _ in 0..25 * 12 {
            world.service.mailer.send_due().await.unwrap();
            world.wait(300);
        }
        assert!(tries.contains(&inbox.lock().tries), "{reply}");
        assert_eq!(world.rows(Table::MailOutbox).await, []);
    }
}

#[tokio::test]
async fn a_mailed_invitation_outlasts_an_outage_is_shown_to_nobody_and_proves_its_address() {
    let (world, inbox) = with_mail().await;
    let (service, ann) = (&world.service, world.user(ANN).await);
    inbox.lock().refusal = Some("451 later");
    let invitations = &service.member_invitations;
    let made = invitations
        .invite(ann.as_owner(), &format!("{BOB} revoked@example.com"), Role::Editor)
        .await
        .unwrap();
    assert!(made.invited.iter().all(|(_, url)| url.is_none()));
    service.mailer.send_due().await.unwrap();
    invitations.revoke(ann.as_owner(), "revoked@example.com").await.unwrap();

    inbox.lock().refusal = None;
    world.wait(5);
    world.instance().mailer.send_due().await.unwrap();
    assert_eq!(inbox.lock().mails.len(), 1);
    service.joining.accept_invitation(&token_of(&inbox, 0), form(BOB), &client(1)).await.unwrap();
    let bob = world.member(ANN, BOB).await.user().id;
    assert!(service.users.get(operator().user_admin(), bob).await.unwrap().is_address_proved);
}

#[tokio::test]
async fn a_password_never_travels_in_the_clear_or_into_a_message() {
    let new = |url| Smtp::new(url, "links@example.net", &settings().base_url);
    for url in [
        "smtps://u:hunter2@mail.example",
        "smtp://u:hunter2@mail.example?tls=required",
        "smtp://mail.example:25",
    ] {
        assert!(!format!("{:?}", new(url).unwrap()).contains("hunter2"));
    }
    for url in [
        "smtp://u:hunter2@mail.example",
        "smtp://u:hunter2@mail.example?tls=opportunistic",
        "http://u:hunter2@mail.example",
        "u:hunter2",
    ] {
        let fault = new(url).unwrap_err();
        assert!(fault.starts_with("--smtp") && !fault.contains("hunter2"), "{fault}");
    }
}

#[tokio::test]
async fn a_weekly_summary_goes_once_to_each_member_who_asked_on_their_own_monday() {
    let (world, inbox) = with_mail().await;
    let ann = world.user(ANN).await;
    world.user(BOB).await;
    world.add_workspace("acme", ANN).await;
    world.set_member("acme", BOB, Some(Role::Viewer)).await.unwrap();
    let (owner, bob) = (world.member("acme", ANN).await, world.member("acme", BOB).await);
    let tokyo = jiff::tz::TimeZone::get("Asia/Tokyo").unwrap();
    for member in [&owner, &bob, &ann] {
        world.service.weekly_summaries.set(member, Some(&tokyo)).await.unwrap();
    }
    world.service.weekly_summaries.set(&ann, None).await.unwrap();
    let link =
        serde_json::json!({ "alias": "menu", "long_url": "https://example.com/?utm_source=a%0Ab" });
    world.create(&owner, link).await.unwrap();
    world.click(&[("menu", 4)]).await;

    let instances = [world.instance(), world.instance(), world.instance()];
    let sent_after = async |hours: u64| {
        world.wait(hours * 3600);
        futures::future::try_join_all(instances.iter().map(|it| it.weekly_summaries.post_due()))
            .await
            .unwrap();
        futures::future::try_join_all(instances.iter().map(|it| it.mailer.send_due()))
            .await
            .unwrap();
        std::mem::take(&mut inbox.lock().mails)
    };
    // From Tuesday 19:00 in Tokyo to Monday 07:00.
    assert_eq!(sent_after(5 * 24 + 12).await.len(), 0);
    assert_eq!(sent_after(1).await.len(), 2);
    assert_eq!(sent_after(1).await.len(), 0);

    world.click(&[("menu", 5)]).await;
    world.set_member("acme", BOB, None).await.unwrap();
    let [mail] = &sent_after(7 * 24).await[..] else { panic!("not one mail") };
    for part in
        [ANN, "11 January", "Clicks: 5 (+25%)", "- menu: 5 (+25%)", "- a b: 5", "/app/w/acme/stats"]
    {
        assert!(mail.contains(part), "{part} is not in {mail}");
    }
    assert_eq!(world.rows(Table::WeeklySummaries).await.len(), 1);
}

#[tokio::test]
async fn a_broken_link_is_mailed_once_and_only_to_those_who_ask() {
    let checking =
        Settings { check_destinations: true, allow_private_destinations: true, ..settings() };
    let ((world, inbox), site) = (with_mail_under(checking).await, Site::at(OPEN).await);
    let (ann, bob, service) = (world.user(ANN).await, world.user(BOB).await, &world.service);
    site.set("/gone", Page::Status(404));
    let links = [(&ann, "menu", "/gone"), (&ann, "sound", "/"), (&bob, "bobs", "/gone")];
    for (owner, alias, path) in links {
        world.create(owner, json!({ "alias": alias, "long_url": site.url(path) })).await.unwrap();
        world.click(&[(alias, 1)]).await;
    }
    service.broken_link_mails.set(&ann, true).await.unwrap();

    for _ in 0..2 {
        world.wait(86_400);
        service.checks.recheck(&fetcher(LIMITS)).await.unwrap();
        service.mailer.send_due().await.unwrap();
        assert_eq!(inbox.lock().mails.len(), 1);
    }
    let mail = inbox.lock().mails.remove(0);
    assert!(mail.contains(ANN), "{mail}");
    assert!(mail.contains("- menu: The destination answers with status 404."), "{mail}");
    assert!(!mail.contains("- sound") && !mail.contains("- bobs"), "{mail}");
}
