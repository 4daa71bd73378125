//! The list of rules, a card for each.

use icondata_lu::{LuArrowDown, LuArrowUp, LuPlus, LuTrash2, LuX};
use leptos::prelude::*;
use model::{Rule, limits};

use super::{
    conditions::{CONDITIONS, Condition},
    control::{Control, ToolButton, country_names},
};
use crate::{
    browser::focus_soon,
    calls::links::Choices,
    components::{FormState, error_beside},
    pages::link_fields::{draft::Rows, in_zone},
};

#[component]
pub fn Rules(form: FormState, rules: Rows<Rule>, choices: Memo<Choices>) -> impl IntoView {
    let add =
        move |()| focus_soon(&format!("#{}-rule{} .chip", form.id, rules.push(Rule::default())));
    let is_off = Signal::derive(move || rules.count() >= limits::RULES_ON_A_LINK);
    let card = move |id: usize| {
        let card = Card { form, rules, id, index: Memo::new(move |_| rules.index(id)) };
        view! { <RuleCard card choices /> }
    };
    view! {
        <div class="space-y-3">
            <p class="text-muted">"Send some visitors elsewhere. The first rule whose conditions all hold wins."</p>
            <For each=move || rules.ids() key=|id| *id children=card />
            <ToolButton icon=LuPlus label="Add a rule" text="Add a rule" class="button" is_off on_press=add />
        </div>
    }
}

#[derive(Clone, Copy)]
struct Card {
    form: FormState,
    rules: Rows<Rule>,
    id: usize,
    index: Memo<usize>,
}

impl Card {
    fn element(self, part: &str) -> String {
        format!("{}-rule{}{part}", self.form.id, self.id)
    }

    fn error(self, field: &str) -> Option<String> {
        self.form.error_within(&[&format!("rules[{}].{field}", self.index.get())])
    }

    fn text(self, condition: &Condition) -> String {
        (condition.write)(&self.rules.value(self.id))
    }

    fn set(self, condition: &Condition, text: &str) {
        self.rules.edit(self.id, &|rule| (condition.read)(rule, text));
    }
}

#[component]
fn RuleCard(card: Card, choices: Memo<Choices>) -> impl IntoView {
    let Card { form, rules, id, index } = card;
    let name = move || format!("Rule {}", index.get() + 1);
    let mover = move |icon, label: &'static str, step: isize| {
        let to = move || index.get().wrapping_add_signed(step);
        let is_off = Signal::derive(move || to() >= rules.count());
        let on_press = move |()| {
            rules.swap(index.get(), to());
            focus_soon(&format!("#{} [title='{label}']", card.element("")));
        };
        view! { <ToolButton icon label is_off on_press /> }
    };
    let remove = move |()| {
        rules.remove(id);
        focus_soon(&format!("#{}-rules", form.id));
    };

    let (mut rows, mut offers) = (Vec::new(), Vec::new());
    for condition in &CONDITIONS {
        let is_shown = RwSignal::new(!untrack(|| card.text(condition)).is_empty());
        rows.push(move || {
            is_shown.get().then(|| view! { <ConditionRow card condition is_shown choices /> })
        });
        let on_press = move |()| {
            is_shown.set(true);
            focus_soon(&format!("#{0} button, input#{0}", card.element(condition.field)));
        };
        offers.push(move || {
            let label = format!("Add the condition {}", condition.label);
            (!is_shown.get()).then(
                || view! { <ToolButton icon=LuPlus label text=condition.label class="chip" on_press /> },
            )
        });
    }
    // What no input shows, such as that the rule has no condition.
    let other_error = Signal::derive(move || {
        let typed = CONDITIONS.iter().filter(|condition| condition.kind != "chips");
        let mut fields = typed.map(|condition| condition.field).chain(["long_url"]);
        let error = form.error_within(&[&format!("rules[{}]", index.get())])?;
        fields.all(|field| card.error(field).is_none()).then_some(error)
    });
    let url = untrack(|| rules.value(id)).long_url;
    let set_url = move |url: String| rules.edit(id, &|rule| rule.long_url.clone_from(&url));
    view! {
        <div id=card.element("") class="rule" role="group" aria-label=name tabindex="-1">
            <div class="-mt-1 -mr-1 flex items-center">
                <p class="mr-auto font-semibold">{name}</p>
                {mover(LuArrowUp, "Move up", -1)}
                {mover(LuArrowDown, "Move down", 1)}
                <ToolButton icon=LuTrash2 label="Remove the rule" on_press=remove />
            </div>
            {rows}
            <div>
                <div class="flex flex-wrap gap-1.5">{offers}</div>
                <div aria-live="polite">{error_beside(other_error, card.element(""))}</div>
            </div>
            <div class="border-t border-line pt-3">
                <Control id=card.element("url") label="Go to" kind="url" value=url placeholder="https://example.com/elsewhere"
                    error=Signal::derive(move || card.error("long_url")) on_input=set_url />
            </div>
        </div>
    }
}

#[component]
fn ConditionRow(
    card: Card,
    condition: &'static Condition,
    is_shown: RwSignal<bool>,
    choices: Memo<Choices>,
) -> impl IntoView {
    let Condition { field, label, kind, example, .. } = *condition;
    let id = card.element(field);
    let control = if kind == "chips" {
        let chips =
            condition.chips().into_iter().map(|label| chip(card, condition, label)).collect_view();
        view! {
            <div id=id class="field" role="group" aria-label=label>
                <p class="label">{label}</p>
                <div class="flex min-h-9 flex-wrap items-center gap-1.5">{chips}</div>
            </div>
        }
        .into_any()
    } else {
        let hint = Signal::derive(move || match (field, card.rules.value(card.id).country) {
            ("country", codes) if !codes.is_empty() => country_names(&codes),
            ("starts_at" | "ends_at", _) => in_zone(choices),
            _ => condition.hint.to_owned(),
        });
        let (value, error) =
            (untrack(|| card.text(condition)), Signal::derive(move || card.error(field)));
        let on_input = move |text: String| card.set(condition, &text);
        view! { <Control id label kind value placeholder=example hint error on_input /> }.into_any()
    };
    let on_press = move |()| {
        card.set(condition, "");
        focus_soon(&format!("#{} [aria-label='Add the condition {label}']", card.element("")));
        is_shown.set(false);
    };
    let label = format!("Remove the condition {label}");
    view! { <div class="condition">{control} <ToolButton icon=LuX label on_press /></div> }
}

fn chip(card: Card, condition: &'static Condition, label: &'static str) -> impl IntoView {
    let is_on = move || card.text(condition).split(',').any(|held| held == label);
    let toggle = move |_| {
        let text = card.text(condition);
        let mut held: Vec<_> = text.split(',').filter(|held| *held != label).collect();
        held.extend((!is_on()).then_some(label));
        card.set(condition, &held.join(","));
    };
    view! { <button type="button" class="chip h-7 px-2.5" aria-pressed=move || is_on().to_string() on:click=toggle>{label}</button> }
}
