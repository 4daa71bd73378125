//! A code with its domain, checked as it is typed.

use icondata_lu::LuCheck;
use leptos::prelude::*;
use model::{BulkAction, Link, link_name};

use crate::{
    Boot,
    calls::{
        bulk::{Target, change_links},
        links::{Choices, check_alias},
    },
    components::{Choice, Field, FieldError, FormState, Icon, ask_while_typing},
    format::bare_url,
    ui::Ui,
};

#[component]
pub fn AliasField(
    form: FormState,
    /// As the code and the domain are sent.
    #[prop(default = ["link[alias]", "link[domain]"])]
    names: [&'static str; 2],
    #[prop(default = ["Alias", "Domain"])] labels: [&'static str; 2],
    placeholder: &'static str,
    alias: RwSignal<String>,
    domain: RwSignal<String>,
    choices: Memo<Choices>,
    /// The link that is to get the code, if it exists already.
    link: Option<Memo<Link>>,
) -> impl IntoView {
    let default = StoredValue::new(format!("{}/", bare_url(&Boot::get().base_url)));
    let options = Signal::derive(move || {
        let mut hosts = choices.read().domains.clone();
        // A link stays on a domain that its owner may no longer choose.
        let own = link.and_then(|link| link.read().domain.clone());
        hosts.extend(own.filter(|own| !hosts.contains(own)));
        let mut options = vec![(String::new(), default.get_value())];
        options.extend(hosts.into_iter().map(|host| (host.clone(), format!("{host}/"))));
        options
    });
    let has_choice = Memo::new(move |_| options.read().len() > 1);
    let prefix = move || match has_choice.get() {
        true => {
            view! { <Choice form name=names[1] label=labels[1] options text=domain is_bare=true /> }
                .into_any()
        }
        false => view! { <span class="input-prefix">{default.get_value()}</span> }.into_any(),
    };

    let asked = RwSignal::new(String::new());
    Effect::new(move || {
        let (alias, domain) = (alias.get(), domain.get());
        let name = link_name(&alias, Some(domain.as_str()).filter(|domain| !domain.is_empty()));
        let is_it = |code: &model::ShortCode| code.name().eq_ignore_ascii_case(&name);
        let is_own = link.is_some_and(|link| link.read().codes.iter().any(is_it));
        asked.set(if alias.is_empty() || is_own { String::new() } else { name });
    });
    let verdict = ask_while_typing(asked, check_alias);
    let (ui, is_sure) = (Ui::get(), RwSignal::new(false));
    let settle = move |action| {
        let target = Target::Links(vec![asked.get_untracked()]);
        ui.change_links(async move {
            let changed = change_links(target, action, None).await;
            form.failure.try_set(None);
            asked.try_update(|_| ());
            changed
        });
    };
    let in_trash = move || {
        verdict.get().flatten().filter(|(_, is_trashed)| *is_trashed)?;
        // In two steps, since a dialog's form cannot stand inside this one.
        let step = move || {
            match is_sure.get() {
            false => view! {
                <button type="button" class="button h-8" on:click=move |_| settle(BulkAction::Restore)>"Restore that link"</button>
                <button type="button" class="button h-8 text-danger" on:click=move |_| is_sure.set(true)>"Delete it for good"</button>
            }.into_any(),
            true => view! {
                <button type="button" class="button h-8" on:click=move |_| is_sure.set(false)>"Keep it in the trash"</button>
                <button type="button" class="button button-danger h-8" on:click=move |event| if event.detail() < 2 { settle(BulkAction::Erase) }>"Erase it with its statistics"</button>
            }.into_any(),
        }
        };
        Some(view! { <div class="mt-2 flex flex-wrap gap-2">{step}</div> })
    };
    Effect::watch(move || asked.get(), move |_, _, _| is_sure.set(false), false);
    let verdict = move || {
        Some(match verdict.get()? {
            Some((reason, _)) => view! { <span class="text-sm text-danger">{reason}</span> }.into_any(),
            None => view! { <span class="flex items-center gap-1 text-sm text-success"><Icon icon=LuCheck /> "Available"</span> }.into_any(),
        })
    };
    let (required, prefix) = (link.is_some(), prefix.into_any());
    let input = format!("{}-domain", form.id);
    view! {
        <div class="alias field">
            <Field form name=names[0] label=labels[0] text=alias placeholder required prefix>{verdict}</Field>
            <FieldError form field="domain" input />
            {in_trash}
        </div>
    }
}
