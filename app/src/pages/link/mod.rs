//! The page of one link.

mod codes;
mod editor;
mod heading;
mod history;

use std::sync::LazyLock;

use icondata_lu::{LuChartLine, LuSlidersHorizontal};
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::{use_location, use_params_map};
use model::Variant;

use self::{codes::Codes, editor::Editor, heading::Heading, history::History};
use super::stats::{PARAMETERS, Report};
use crate::{
    address::Address,
    browser,
    calls::links::{LinkView, view_link},
    components::{Icon, QrCode, Section, live},
    paths,
    ui::Ui,
    utm,
};

/// The report keeps its range and filters while the other tab is shown.
static ADDRESS_PARAMETERS: LazyLock<Vec<&str>> = LazyLock::new(|| [PARAMETERS, &["tab"]].concat());

#[component]
pub fn LinkPage() -> impl IntoView {
    let parameters = use_params_map();
    let asked = Memo::new(move |_| parameters.read().get("code").unwrap_or_default());
    let (opened, names) = (RwSignal::new(asked.get_untracked()), RwSignal::new(Vec::new()));
    let open_another = move || {
        let is_another = |code: &String| !code.is_empty() && !names.read_untracked().contains(code);
        if let Some(code) = asked.try_get_untracked().filter(is_another) {
            opened.set(code);
        }
    };
    // A frame later, since the page that ends may have updates due from the same change of
    // address, and those would read signals that are gone.
    Effect::watch(move || asked.get(), move |_, _, _| request_animation_frame(open_another), false);
    let page = move |code: String| {
        names.set(vec![code.clone()]);
        let (address, name) = (Address::new(&ADDRESS_PARAMETERS), RwSignal::new(code));
        let page = Page { ui: Ui::get(), address, asked, name, names };
        let show = move |view| view! { <Details view page /> }.into_any();
        live(move || name.get(), view_link, None, show)
    };
    view! {
        <Title text="Link" />
        // Keyed, so that another link's page starts with fresh fields.
        <For each=move || [opened.get()] key=String::clone children=page />
    }
}

/// Any of a link's codes opens its page, which stays as it is through a rename.
#[derive(Clone, Copy)]
pub struct Page {
    ui: Ui,
    address: Address,
    /// The name in the address.
    asked: Memo<String>,
    /// The one that the link is loaded by.
    name: RwSignal<String>,
    /// All that it has had on this page.
    names: RwSignal<Vec<String>>,
}

impl Page {
    /// Says that a change has been made, and shows the link under the name that it now has.
    fn done(self, text: &str, name: &str) {
        self.know(name.to_owned());
        self.name.set(name.to_owned());
        if *self.asked.read_untracked() != name {
            self.address.rename(&paths::link(name));
        }
        self.ui.done(text);
    }

    fn know(self, name: String) {
        if !self.names.read_untracked().contains(&name) {
            self.names.write().push(name);
        }
    }

    fn paths(self) -> Vec<String> {
        self.names.read().iter().map(|name| paths::link(name)).collect()
    }
}

/// Says that the destination has changed, and if so that this moves nobody.
fn destination_changed(done: &str, long_url: &str, variants: &[Variant]) -> String {
    let page = utm::without_values(long_url.trim());
    let is_reached =
        |variant: &Variant| variant.weight > 0 && utm::without_values(&variant.long_url) == page;
    match variants.is_empty() || variants.iter().any(is_reached) {
        true => done.to_owned(),
        false => format!("{done}. Visitors still go to the variants, not to the destination."),
    }
}

#[component]
fn Details(view: Memo<LinkView>, page: Page) -> impl IntoView {
    let ui = Ui::get();
    Effect::new(move || ui.now.set(view.read().now));
    let (address, hash) = (page.address, use_location().hash);
    let is_settings = Memo::new(move |_| address.get("tab").as_deref() == Some("settings"));
    // The router looks for the target before this has loaded. An older address names no tab.
    Effect::new(move || {
        if hash.read().trim_start_matches('#') == "edit" {
            if !is_settings.get_untracked() {
                address.change(&[("tab", Some("settings"))], true);
            }
            browser::focus_soon("#editor-long_url");
        }
    });
    let link = Memo::new(move |_| view.read().link.clone());
    let choices = Memo::new(move |_| view.read().choices.clone());
    let name = Memo::new(move |_| link.read().name());
    Effect::new(move || link.read().codes.iter().for_each(|code| page.know(code.name())));
    let code = Some(page.name);
    view! {
        <Title text=move || name.get() />
        <Heading view link />
        <nav aria-label="Link" class="mb-5 flex gap-6 border-b border-line print:hidden">
            <a class="tab" href=move || address.with(&[("tab", None)]) data-noscroll="" aria-current=move || (!is_settings.get()).then_some("page")>
                <Icon icon=LuChartLine /> "Statistics"
            </a>
            <a class="tab" href=move || address.with(&[("tab", Some("settings"))]) data-noscroll="" aria-current=move || is_settings.get().then_some("page")>
                <Icon icon=LuSlidersHorizontal /> "Settings"
            </a>
            <Show when=move || !is_settings.get()>
                <a hidden href=move || address.with(&[("tab", Some("settings"))]) + "#edit" data-key="e"></a>
            </Show>
        </nav>
        <Editor view link choices page is_shown=is_settings>
            <Section title="QR code">
                {move || view! { <QrCode code=name.get() /> }}
            </Section>
            <Codes link choices page />
            <History view />
        </Editor>
        <Show when=move || !is_settings.get()>
            <Report code />
        </Show>
    }
}
