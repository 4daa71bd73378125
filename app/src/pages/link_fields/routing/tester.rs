//! Shows where a visitor would go, by the function that the redirect itself calls.

use leptos::prelude::*;
use model::{Device, Route, System, Visitor, route};

use super::{
    conditions::DEVICES,
    control::{Control, country_names, read_time},
    destinations::{Candidate, list, variant_candidates},
};
use crate::{
    calls::links::Choices,
    components::{FormState, Select},
    utm::Targets,
};

#[component]
pub fn Tester(form: FormState, targets: Memo<Targets>, choices: Memo<Choices>) -> impl IntoView {
    let [device, os, country, language, time, query] =
        [(); 6].map(|()| RwSignal::new(String::new()));
    device.set((Device::Mobile as usize).to_string());
    time.set(choices.read_untracked().clock.clone());
    let outcome = move || {
        let (country, languages, query) = (country.get(), language.get(), query.get());
        let index = |chosen: RwSignal<String>| chosen.get().parse::<usize>().unwrap_or(0);
        let visitor = Visitor {
            device: Device::ALL.get(index(device)).copied().unwrap_or_default(),
            os: System::ALL.get(index(os)).copied().unwrap_or_default(),
            country: country.trim().to_ascii_uppercase().as_bytes().try_into().ok(),
            languages: &languages,
            at: read_time(&time.get())
                .or_else(|| read_time(&choices.read().clock))
                .unwrap_or_default(),
            query: query.trim().trim_start_matches('?'),
            lot: 0,
        };
        list(candidates(targets.get(), &visitor))
    };

    let id = move |label: &str| format!("{}-tester-{label}", form.id);
    let select = |label: &'static str, labels: &[&str], chosen: RwSignal<String>| {
        let options: Vec<_> = labels
            .iter()
            .enumerate()
            .map(|(index, label)| (index.to_string(), (*label).to_owned()))
            .collect();
        let (target, id) = (id(label), id(label));
        view! {
            <div class="field">
                <label for=target class="label">{label}</label>
                <Select name="" id options value=chosen on_change=move |index| chosen.set(index) />
            </div>
        }
    };
    let input = |label: &'static str, kind, placeholder, text: RwSignal<String>, hint| {
        let (id, value) = (id(label), text.get_untracked());
        let on_input = move |typed: String| text.set(typed);
        view! { <Control id label kind placeholder value hint is_apart=true on_input /> }
    };
    let country_name =
        Signal::derive(move || country_names(&[country.get().trim().to_ascii_uppercase()]));
    let inputs = vec![
        input("Country", "text", "DE", country, country_name),
        input("Language", "text", "de-AT", language, Signal::default()),
        input("Query", "text", "ref=mail", query, Signal::default()),
        input("Time", "datetime-local", "", time, Signal::default()),
    ];
    let selects = vec![
        select("Device", &DEVICES, device),
        select("System", &System::ALL.map(System::label), os),
    ];
    view! {
        <div class="space-y-3" role="group" aria-label="Tester">
            <div class="tester">{selects} {inputs}</div>
            <div class="space-y-1.5 rounded-lg bg-accent-soft px-3 py-2.5" role="status">
                <p class="text-muted">"While the link is live, a visitor like this goes to"</p>
                {outcome}
            </div>
        </div>
    }
}

/// Which variant a visitor gets is a matter of chance.
fn candidates(
    Targets { long_url, rules, variants }: Targets,
    visitor: &Visitor<'_>,
) -> Vec<Candidate> {
    match route(&rules, &variants, visitor) {
        Route::Rule(index) => vec![(format!("Rule {}", index + 1), rules[index].long_url.clone())],
        Route::Variant(_) => variant_candidates(&variants),
        Route::Destination => vec![("Destination".into(), long_url)],
    }
}
