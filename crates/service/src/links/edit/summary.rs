//! What an edit has changed.

use model::LinkChange;
use serde_json::{Value, json};

use crate::stored_link::{Details, Record};

/// In a few words, for a workspace's activity. The link's history has the values.
pub fn of(before: &Record, after: &Record) -> String {
    let (name, new_name) = (before.shown_code().name(), after.shown_code().name());
    let Some((old, new)) = before.details.as_ref().zip(after.details.as_ref()) else {
        return format!("Deleted {name}");
    };
    match &changed_parts(old, new)[..] {
        _ if after.is_trashed() => format!("Moved {name} to the trash"),
        _ if before.is_trashed() => format!("Restored {name}"),
        [only] if only == "archiving" && new.is_archived => format!("Archived {name}"),
        [only] if only == "archiving" => format!("Unarchived {name}"),
        [only] if only == "state" && new.is_active => format!("Resumed {name}"),
        [only] if only == "state" => format!("Paused {name}"),
        [only] if only == "codes" && name != new_name => format!("Renamed {name} to {new_name}"),
        [] => format!("Changed {name}"),
        [only] => format!("Changed the {only} of {name}"),
        [others @ .., last] => format!("Changed the {} and {last} of {name}", others.join(", ")),
    }
}

fn changed_parts(old: &Details, new: &Details) -> Vec<String> {
    let details = [
        ("destination", old.long_url != new.long_url),
        ("codes", old.codes != new.codes),
        ("title", old.title != new.title),
        ("note", old.note != new.note),
        ("tags", old.tags != new.tags),
        ("expiry", old.expires_at != new.expires_at),
        ("state", old.is_active != new.is_active),
        ("archiving", old.is_archived != new.is_archived),
        ("password", old.extras.password_hash != new.extras.password_hash),
    ];
    let details = details.into_iter().filter(|(_, differs)| *differs).map(|(part, _)| part.into());
    let (old, new) = (json!(old.extras.options), json!(new.extras.options));
    let options =
        new.as_object().into_iter().flatten().filter(|(name, value)| old[name] != **value);
    details.chain(options.map(|(name, _)| format!("“{}” option", name.replace('_', " ")))).collect()
}

/// Each field that differs, with its values. It leaves out codes and the password.
pub fn changes(before: &Record, after: &Record) -> Vec<LinkChange> {
    let fields = |record: &Record| {
        let Some(it) = &record.details else { return Value::Null };
        let mut fields = json!(it.extras.options);
        fields["long_url"] = json!(it.long_url);
        fields["title"] = json!(it.title);
        fields["note"] = json!(it.note);
        fields["tags"] = json!(it.tags.join(", "));
        fields["expires_at"] = json!(it.expires_at);
        fields["is_active"] = json!(it.is_active);
        fields["is_archived"] = json!(it.is_archived);
        fields["is_trashed"] = json!(it.trashed_at.is_some());
        fields
    };
    let mut changes = Vec::new();
    compare(String::new(), &fields(before), &fields(after), &mut |field, old, new| {
        changes.push(LinkChange {
            short_code: before.shown_code().name(),
            field,
            before: old,
            after: new,
        });
    });
    changes
}

fn compare(path: String, old: &Value, new: &Value, found: &mut dyn FnMut(String, String, String)) {
    let text = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    match (old, new) {
        _ if old == new => {}
        (Value::Object(fields), Value::Object(_))
        | (Value::Object(fields), Value::Null)
        | (Value::Null, Value::Object(fields)) => {
            // A rule leaves out what it does not set.
            let added = new
                .as_object()
                .into_iter()
                .flat_map(|it| it.keys())
                .filter(|it| !fields.contains_key(*it));
            for name in fields.keys().chain(added) {
                let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
                compare(path, &old[name], &new[name], found);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                compare(format!("{path}[{index}]"), old, new, found);
            }
        }
        _ => found(path, text(old), text(new)),
    }
}
