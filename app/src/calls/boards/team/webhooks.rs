//! A workspace's webhooks, and the recent deliveries of each.

use model::{
    Change, Delivery, NewWebhook, Problem, ProblemCode, Webhook, WebhookEvent, WebhookFormat,
    WebhookPatch, count, limits, with_parameter,
};
use service::{Member, Result, Service, WebhookOwner};

use crate::{
    Outcome,
    calls::boards::{Board, Form, Input, Row, Sent, no_such_form},
    paths,
};

const ADD: &str = "webhooks-add";
const SAVE: &str = "webhooks-save";
const TEST: &str = "webhooks-test";
const RESEND: &str = "webhooks-resend";
const ROTATE: &str = "webhooks-rotate";
const SWITCH_ON: &str = "webhooks-on";
const SWITCH_OFF: &str = "webhooks-off";
const DELETE: &str = "webhooks-delete";

/// With the id of a webhook, its deliveries.
pub async fn board(service: &Service, caller: &Member, id: &str) -> Result<Board> {
    let owner = caller.webhook_owner()?;
    if !id.is_empty() {
        return deliveries(service, &owner, id).await;
    }
    let blank = NewWebhook { events: vec![WebhookEvent::Created], ..NewWebhook::default() };
    let add = Form::new(ADD, "", "Add a webhook")
        .asking("Add a webhook", "Each event is posted to its URL, and retried for a day.");
    Ok(Board {
        label: "Webhooks".into(),
        about: "Open one to see its recent deliveries.".into(),
        see_also: Some((paths::page(paths::SETTINGS), "Back to Settings".into())),
        forms: vec![with_fields(add, &blank)],
        rows: service.webhooks.list(&owner).await?.into_iter().map(row).collect(),
        empty: "Add the address of a server of yours, or of one of Slack's incoming webhooks."
            .into(),
        ..Board::default()
    })
}

pub async fn act(service: &Service, caller: &Member, sent: Sent<'_>) -> Result<Outcome> {
    let (owner, hooks, id) = (&caller.webhook_owner()?, &service.webhooks, sent.subject);
    let switch = |is_on| WebhookPatch { is_active: Some(is_on), ..WebhookPatch::default() };
    Ok(match sent.verb {
        ADD => with_secret("Webhook added.", hooks.create(owner, settings(sent)).await?),
        SAVE => hooks.edit(owner, id, changes(sent)?).await.map(|_| "Webhook saved")?.into(),
        TEST => match hooks.send_test(owner, id).await?.error {
            None => "The test was delivered".into(),
            Some(error) => {
                return Err(Problem::new(
                    ProblemCode::InvalidInput,
                    format!("The test was not delivered. {error}"),
                )
                .into());
            }
        },
        RESEND => {
            let (id, delivery) = id.split_once(' ').ok_or_else(no_such_form)?;
            match hooks.resend(owner, id, delivery).await?.error {
                None => "The message was delivered".into(),
                Some(error) => Outcome::error(format!("The message was not delivered. {error}")),
            }
        }
        ROTATE => with_secret(
            "The old secret signs too, for 24 hours.",
            hooks.rotate_secret(owner, id).await?,
        ),
        SWITCH_ON => {
            hooks.edit(owner, id, switch(true)).await.map(|_| "Webhook switched on")?.into()
        }
        SWITCH_OFF => {
            hooks.edit(owner, id, switch(false)).await.map(|_| "Webhook switched off")?.into()
        }
        DELETE => {
            let hook = hooks.get(owner, id).await?;
            hooks.delete(owner, id).await?;
            Outcome { subject: Some(secret_label(&hook)), .."Webhook deleted".into() }
        }
        _ => return Err(no_such_form()),
    })
}

pub fn summary(hooks: &[Webhook]) -> String {
    let troubled = hooks.iter().filter(|it| it.why_off.is_some() || it.failing_since.is_some());
    match (hooks.len() as u64, troubled.map(name).collect::<Vec<_>>().join(", ")) {
        (0, _) => {
            "Tell a server of yours, or Slack, when links are made, changed or clicked.".into()
        }
        (hooks, troubled) if troubled.is_empty() => {
            format!("This workspace has {}.", count(hooks, "webhook"))
        }
        (_, troubled) => format!("Deliveries to {troubled} are failing."),
    }
}

fn settings(sent: Sent<'_>) -> NewWebhook {
    let is_slack = sent.text("format") == "slack";
    NewWebhook {
        url: sent.text("url").into(),
        events: WebhookEvent::ALL
            .into_iter()
            .filter(|it| sent.optional(it.name()).is_some())
            .collect(),
        format: Some(if is_slack { WebhookFormat::Slack } else { WebhookFormat::Json }),
        tag: sent.optional("tag").map(String::from),
    }
}

/// Only what differs from the form as it was shown, so that an old page undoes no newer change.
fn changes(sent: Sent<'_>) -> Result<WebhookPatch> {
    let was: NewWebhook = serde_json::from_str(sent.text("was")).map_err(|_| no_such_form())?;
    let NewWebhook { url, events, format, tag } = settings(sent);
    Ok(WebhookPatch {
        url: (url != was.url).then_some(url),
        events: (events != was.events).then_some(events),
        format: format.filter(|_| format != was.format),
        tag: if tag == was.tag { Change::Keep } else { Change::To(tag) },
        is_active: None,
    })
}

fn test_form(hook: &Webhook) -> Form {
    let about = "It has the type webhook.test, and is not retried. The answer may take 10 seconds.";
    Form::new(TEST, &hook.id, "Send test").asking(format!("Send a test to {}", name(hook)), about)
}

fn with_fields(form: Form, hook: &NewWebhook) -> Form {
    let form =
        form.with(Input::new("hidden", "was", "").holding(serde_json::json!(hook).to_string()));
    let form = form.with(Input::new("text", "url", "URL").holding(&hook.url).required());
    let form = WebhookEvent::ALL.into_iter().fold(form, |form, event| {
        let label = match event {
            WebhookEvent::Created => "A link is created",
            WebhookEvent::Updated => "A link is changed",
            WebhookEvent::Deleted => "A link is deleted",
            WebhookEvent::Broken => "A link is found broken",
            WebhookEvent::Clicked => "People click",
        };
        let value = if hook.events.contains(&event) { "on" } else { "" };
        form.with(Input::new("checkbox", event.name(), label).holding(value).hint(event.name()))
    });
    let formats = [("json", "JSON, signed"), ("slack", "Slack: a line of text")];
    let format = if hook.format == Some(WebhookFormat::Slack) { "slack" } else { "json" };
    form.with(
        Input::new("text", "tag", "Only links with this tag (optional)")
            .holding(hook.tag.clone().unwrap_or_default()),
    )
    .with(Input::select("format", "Format", &formats).holding(format))
}

fn with_secret(text: &str, hook: Webhook) -> Outcome {
    let secrets = vec![(secret_label(&hook), hook.secret.unwrap_or_default())];
    Outcome { secrets, ..format!("{text} Copy its secret now: it is not shown again.").into() }
}

fn secret_label(hook: &Webhook) -> String {
    format!("Secret for {}", name(hook))
}

/// Its host and the end of its path, which is what tells two of Slack's apart.
fn name(hook: &Webhook) -> String {
    let mut parts = hook.url.splitn(4, '/').skip(2);
    let host = parts.next().and_then(|it| it.rsplit('@').next()).unwrap_or_default();
    match parts.next().unwrap_or_default() {
        "" => host.into(),
        // A stored URL is ASCII.
        path if path.len() > 20 => format!("{host}/…{}", &path[path.len() - 8..]),
        path => format!("{host}/{path}"),
    }
}

fn row(hook: Webhook) -> Row {
    let (title, id) = (name(&hook), &hook.id);
    let Webhook { url, events, format, tag, .. } = hook.clone();
    let names = events.iter().map(|it| it.name()).collect::<Vec<_>>().join(", ");
    let scope = tag.as_ref().map(|tag| format!(", of links tagged “{tag}”")).unwrap_or_default();
    let edit = Form::new(SAVE, id, "Edit").asking(
        format!("Edit the webhook to {title}"),
        "Messages that are waiting go to the new URL, as they are.",
    );
    let rotate = Form::new(ROTATE, id, "Rotate the secret").asking(
        format!("Rotate the secret for {title}?"),
        "For 24 hours, requests are signed with both the new secret and the present one.",
    );
    let switch = match hook.is_active {
        true => Form::new(SWITCH_OFF, id, "Switch off").asking(
            format!("Switch off the webhook to {title}?"),
            "It will not be told of what happens while it is off.",
        ),
        false => Form::new(SWITCH_ON, id, "Switch on"),
    };
    let delete = Form::new(DELETE, id, "Delete").asking(
        format!("Delete the webhook to {title}?"),
        "Its log, and the messages that are waiting, are erased.",
    );
    let failing_since = hook.failing_since.filter(|_| hook.is_active);
    Row {
        href: Some(with_parameter(&paths::page(paths::WEBHOOKS), "q", id)),
        badges: (format == WebhookFormat::Slack).then(|| "Slack".into()).into_iter().collect(),
        alarm: if hook.is_active {
            failing_since.map(|_| "Failing".into())
        } else {
            Some("Off".into())
        },
        lines: [url.clone(), format!("{names}{scope}")]
            .into_iter()
            .chain(hook.why_off.clone())
            .collect(),
        note: if failing_since.is_some() { "It began to fail" } else { "Added" }.into(),
        time: failing_since.or(Some(hook.created_at)),
        forms: vec![
            test_form(&hook),
            with_fields(edit, &NewWebhook { url, events, format: Some(format), tag }),
            rotate,
            switch,
            delete.destructive(),
        ],
        id: hook.id,
        title,
        ..Row::default()
    }
}

async fn deliveries(service: &Service, owner: &WebhookOwner, id: &str) -> Result<Board> {
    let hook = service.webhooks.get(owner, id).await?;
    let row = |it: Delivery| Row {
        forms: vec![Form::new(RESEND, format!("{id} {}", it.id), "Resend")],
        title: if it.subject.is_empty() { it.kind } else { format!("{}: {}", it.kind, it.subject) },
        badges: it
            .status
            .filter(|_| it.error.is_none())
            .map(|status| format!("Delivered: {status}"))
            .into_iter()
            .collect(),
        alarm: it.error.is_some().then(|| "Failed".into()),
        lines: it.error.into_iter().collect(),
        note: format!(
            "{} · {} ·",
            it.id,
            if it.tries == 1 {
                "Sent once".into()
            } else {
                format!("Sent {}", count(it.tries.into(), "time"))
            }
        ),
        time: Some(it.tried_at),
        id: it.id,
        ..Row::default()
    };
    let state = if hook.is_active { "" } else { " It is switched off." };
    Ok(Board {
        label: "Deliveries".into(),
        about: format!(
            "The last {} messages to {}, newest first.{state}",
            limits::DELIVERIES_KEPT,
            name(&hook)
        ),
        see_also: Some((paths::page(paths::WEBHOOKS), "All webhooks".into())),
        forms: vec![test_form(&hook)],
        rows: service.webhooks.deliveries(owner, id).await?.into_iter().map(row).collect(),
        empty: format!("Nothing was sent in the last {} days.", limits::DELIVERY_DAYS),
        ..Board::default()
    })
}
