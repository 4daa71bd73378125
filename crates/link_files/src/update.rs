//! What a row says of a link that exists. A column that the file lacks changes nothing, and an
//! empty cell clears its field.

use model::{Card, Change, LinkPatch, NewLink};

use crate::{
    fields::Field,
    layout::{Cells, Layout},
};

#[derive(Clone, Debug)]
pub struct RowUpdate {
    patch: LinkPatch,
    /// A card's title, description and image.
    card: [Change<String>; 3],
    /// Only what a cell says: a limit that a link is given here does not count its earlier clicks.
    pub used_clicks: u64,
}

impl RowUpdate {
    pub(crate) fn of(
        layout: &Layout,
        cells: &Cells<'_>,
        new: NewLink,
        (is_active, is_archived): (bool, bool),
        used_clicks: u64,
    ) -> Self {
        /// A value can also come from a column of another name.
        fn said<T>(has_column: bool, value: Option<T>) -> Change<T> {
            if has_column || value.is_some() { Change::To(value) } else { Change::Keep }
        }
        let has = |field| layout.has(field);
        // A paused link resumes only where a cell says so, and the status "archived" does not.
        let says = |field| cells.get(field).is_some();
        let says_if_active =
            says(Field::IsActive) || has(Field::IsPaused) || (says(Field::Status) && !is_archived);
        let state =
            |value: bool, is_said: bool| if is_said { Change::set(value) } else { Change::Keep };
        let patch = LinkPatch {
            long_url: Change::set(new.long_url),
            title: said(has(Field::Title), new.title),
            note: said(has(Field::Note), new.note),
            tags: said(has(Field::Tags), new.tags),
            expires_at: said(has(Field::ExpiresAt), new.expires_at),
            is_active: state(is_active, says_if_active),
            is_archived: state(is_archived, is_archived || has(Field::IsArchived)),
            starts_at: said(has(Field::StartsAt), new.starts_at),
            max_clicks: said(has(Field::MaxClicks), new.max_clicks),
            confirm: said(has(Field::Confirm), new.confirm),
            members_only: said(has(Field::MembersOnly), new.members_only),
            fallback_url: said(has(Field::FallbackUrl), new.fallback_url),
            forward_query: said(has(Field::ForwardQuery), new.forward_query),
            forward_path: said(has(Field::ForwardPath), new.forward_path),
            redirect_status: said(has(Field::RedirectStatus), new.redirect_status),
            rules: said(has(Field::Rules), new.rules),
            variants: said(has(Field::Variants), new.variants),
            alias: Change::Keep,
            domain: Change::Keep,
            password: Change::Keep,
            card: Change::Keep,
            if_version: None,
        };
        let Card { title, description, image_url } = new.card.unwrap_or_default();
        let card = [
            (Field::CardTitle, title),
            (Field::CardDescription, description),
            (Field::CardImage, image_url),
        ];
        Self { patch, used_clicks, card: card.map(|(field, value)| said(has(field), value)) }
    }

    /// For a link that has this card.
    pub fn patch(&self, card: Option<&Card>) -> LinkPatch {
        let mut card = card.cloned().unwrap_or_default();
        for (part, change) in [&mut card.title, &mut card.description, &mut card.image_url]
            .into_iter()
            .zip(&self.card)
        {
            if let Change::To(value) = change {
                part.clone_from(value);
            }
        }
        LinkPatch { card: Change::set(card), ..self.patch.clone() }
    }
}
