//! Redirect rules, as our routing rules and back.
//!
//! A condition of ours may list several values, where Shlink's has one. They are joined by commas,
//! so that a client which saves what it has read changes nothing.

use axum::Json;
use model::{Change, Device, Link, LinkPatch, Parameter, Problem, Rule, System, Timestamp};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Value, json};

use super::{failure::Answer, request::Call};
use crate::api::body::excerpt;

/// Shlink's `mobile` takes in tablets. It has no word for the last three.
const DEVICES: [(&str, &[Device]); 5] = [
    ("desktop", &[Device::Desktop]),
    ("mobile", &[Device::Mobile, Device::Tablet]),
    ("phone", &[Device::Mobile]),
    ("tablet", &[Device::Tablet]),
    ("other-device", &[Device::Other]),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct GivenRule {
    long_url: String,
    conditions: Vec<Condition>,
    /// Clients send back what they have read. As in Shlink, only the order counts.
    #[serde(rename = "priority")]
    _priority: Option<IgnoredAny>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Condition {
    #[serde(rename = "type")]
    kind: String,
    match_key: Option<String>,
    match_value: Option<String>,
}

pub async fn show(mut call: Call) -> Answer {
    let link = call.link().await?;
    call.finish()?;
    Ok(describe(&link))
}

pub async fn set(mut call: Call) -> Answer {
    let editor = call.caller.editor()?;
    let link = call.link().await?;
    let given: Vec<GivenRule> = call.body.take("redirectRules")?.unwrap_or_default();
    call.finish()?;
    let mut rules = Vec::new();
    for (at, GivenRule { long_url, conditions, .. }) in given.into_iter().enumerate() {
        let mut rule = Rule { long_url, ..Rule::default() };
        for condition in conditions {
            add_condition(&mut rule, condition).map_err(|cause| {
                Problem::invalid("redirectRules", format!("Rule {}: {cause}", at + 1))
            })?;
        }
        rules.push(rule);
    }
    let patch = LinkPatch { rules: Change::set(rules), ..LinkPatch::default() };
    let link = call.service.link_updater.edit(&editor, &link.name(), patch).await?;
    Ok(describe(&link))
}

pub fn add_condition(rule: &mut Rule, condition: Condition) -> Result<(), String> {
    let Condition { kind, match_key, match_value } = condition;
    let (name, value) = (match_key.unwrap_or_default(), match_value.unwrap_or_default());
    let values: Vec<String> = value.split(',').map(|part| part.trim().to_owned()).collect();
    let time = || {
        let time = value.parse::<Timestamp>();
        time.map_err(|_| format!("`{kind}` takes a time such as 2027-01-31T12:00:00+01:00."))
    };
    let parameter = |value| Some(Parameter { name, value });
    match kind.as_str() {
        "device" => {
            match values.iter().map(|name| system_named(name)).collect::<Option<Vec<_>>>() {
                Some(systems) => set_once(&mut rule.os, systems, &kind),
                None => set_once(&mut rule.device, devices_named(&values)?, &kind),
            }
        }
        "language" => {
            let tags = values.iter().map(|tag| tag.replace('_', "-")).collect();
            set_once(&mut rule.language, tags, &kind)
        }
        "geolocation-country-code" => set_once(&mut rule.country, values, &kind),
        "after-date" => set_once(&mut rule.starts_at, Some(time()?), &kind),
        "before-date" => set_once(&mut rule.ends_at, Some(time()?), &kind),
        "query-param" => set_once(&mut rule.query, parameter(Some(value.clone())), &kind),
        "valueless-query-param" => set_once(&mut rule.query, parameter(Some(String::new())), &kind),
        "any-value-query-param" => set_once(&mut rule.query, parameter(None), &kind),
        _ => Err(format!("this server has no `{}` condition.", excerpt(&kind))),
    }
}

fn set_once<T: Default + PartialEq>(slot: &mut T, value: T, kind: &str) -> Result<(), String> {
    if *slot != T::default() {
        return Err(format!("it can have only one condition such as `{kind}`."));
    }
    *slot = value;
    Ok(())
}

fn system_name(system: System) -> String {
    match system {
        System::Other => "other-system".to_owned(),
        _ => system.label().to_lowercase(),
    }
}

fn system_named(name: &str) -> Option<System> {
    System::ALL.into_iter().find(|system| system_name(*system) == name)
}

fn devices_named(names: &[String]) -> Result<Vec<Device>, String> {
    let mut devices = Vec::new();
    for name in names {
        let known = DEVICES.iter().find(|(known, _)| *known == name.as_str());
        let (_, named) = known.ok_or_else(|| {
            format!("“{}” is not a kind of device, or is listed with a system.", excerpt(name))
        })?;
        devices.extend_from_slice(named);
    }
    Ok(devices)
}

fn device_names(devices: &[Device]) -> Vec<String> {
    let (mut rest, mut names) = (devices.to_vec(), Vec::new());
    for (name, named) in DEVICES {
        if named.iter().all(|device| rest.contains(device)) {
            rest.retain(|device| !named.contains(device));
            names.push(name.to_owned());
        }
    }
    names
}

fn describe(link: &Link) -> Json<Value> {
    let rules = link.options.rules.iter().enumerate().map(|(at, rule)| {
        json!({ "longUrl": rule.long_url, "priority": at + 1, "conditions": conditions_of(rule) })
    });
    Json(json!({ "defaultLongUrl": link.long_url, "redirectRules": Vec::from_iter(rules) }))
}

fn conditions_of(rule: &Rule) -> Vec<Condition> {
    let times = |time: Option<Timestamp>| Vec::from_iter(time.map(|time| time.to_string()));
    let lists: [(&str, Vec<String>); 6] = [
        ("device", device_names(&rule.device)),
        ("device", rule.os.iter().copied().map(system_name).collect()),
        ("language", rule.language.clone()),
        ("geolocation-country-code", rule.country.clone()),
        ("after-date", times(rule.starts_at)),
        ("before-date", times(rule.ends_at)),
    ];
    let lists = lists.into_iter().filter(|(_, values)| !values.is_empty());
    let lists = lists.map(|(kind, values)| (kind, None, Some(values.join(","))));
    let query = rule.query.clone().map(|Parameter { name, value }| match value {
        None => ("any-value-query-param", Some(name), None),
        Some(value) if value.is_empty() => ("valueless-query-param", Some(name), None),
        Some(value) => ("query-param", Some(name), Some(value)),
    });
    let all = lists.chain(query);
    all.map(|(kind, match_key, match_value)| Condition {
        kind: kind.into(),
        match_key,
        match_value,
    })
    .collect()
}
