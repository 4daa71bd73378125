//! Reads a file of links, in whatever format. It knows nothing of accounts or the store, and all
//! of it blocks.
//!
//! Each format of file yields *records* of text cells. A *layout* says what the cells mean, and
//! the row reader makes links of them.

mod ambiguous_columns;
mod codes;
mod dates;
mod delimited;
mod error;
mod fields;
mod first_pass;
mod format;
mod formula_guard;
mod ignored_columns;
mod json;
mod labels;
mod layout;
mod memory;
mod options;
mod record;
mod redirects;
mod refused;
mod row;
mod sql;
mod text;
mod unsupported;
mod update;
mod values;
mod workbook;

use std::{ops::ControlFlow, sync::Arc};

use model::transfer::{ImportColumn, ImportPreview, SAMPLE_ROWS, SampleRow};

pub use self::{
    codes::{AliasRules, Codes, Domains, ParsedCode},
    error::{Error, Result},
    formula_guard::{csv_header, csv_line, guard},
    memory::MeasuredFile,
    options::Options,
    record::{Record, quoted},
    row::{ParsedLink, ParsedRow, RowDetails, RowReader},
    update::RowUpdate,
};
use self::{
    fields::Field,
    first_pass::FirstPass,
    format::Format,
    layout::{Layout, no_destination},
    text::Text,
};

const BATCH_ROWS: usize = 1000;
const BATCH_BYTES: usize = 1 << 20;

pub type Batch = Vec<(Record, ParsedRow)>;

/// A file that has been read to its end once, and found fit to import.
pub struct ImportFile {
    format: Format,
    pub reader: Arc<RowReader>,
    rows: u64,
}

impl ImportFile {
    pub fn open(
        file: MeasuredFile,
        options: Options,
        domains: Domains,
        aliases: AliasRules,
    ) -> Result<Self> {
        let (mut format, mut layout) = Format::open(file, &options, aliases)?;
        let mut pass = FirstPass::take(&mut format, &layout)?;
        // A key may first appear far into the file.
        if let Format::Json(_, keys) | Format::Sql(_, keys) = &format
            && keys.names.len() > layout.headers.len()
        {
            layout = Layout::of(keys.names.clone(), 0);
            pass = FirstPass::take(&mut format, &layout)?;
        }
        if pass.rows > 0 && !layout.has(Field::LongUrl) {
            return Err(pass.problem.unwrap_or_else(|| no_destination(&layout.headers)));
        }
        if pass.columns.resolve(&mut layout)? {
            pass = FirstPass::take(&mut format, &layout)?;
        }
        let ignored_columns = pass.ignored_columns.warnings(&layout, options.apply_utm);
        layout.warnings.extend(ignored_columns);
        for field in &mut layout.fields {
            field.take_if(|field| !options.apply_utm && Field::UTM.contains(field));
        }
        layout.warnings.extend(format.text().and_then(Text::warning));
        if matches!(&format, Format::Json(_, keys) | Format::Sql(_, keys) if keys.has_more) {
            let warning = "The file has too many different keys, and some unknown ones are left \
                          out. If they decided where a link leads or whether it works, it now \
                          behaves differently.";
            layout.warnings.push(warning.into());
        }
        let is_split_by_guess = match format {
            Format::List(..) => true,
            Format::Delimited(_, Some(_)) => !layout.has_a_header,
            _ => false,
        };
        let reader = RowReader {
            layout,
            date_order: options.date_order.map_or_else(|| pass.date_order(), |it| Ok(Some(it)))?,
            zone: options.zone,
            domains,
            aliases,
            is_delimited: matches!(format, Format::Delimited(..)),
            is_split_by_guess,
            is_update: options.update,
        };
        Ok(Self { format, reader: Arc::new(reader), rows: pass.rows })
    }

    pub fn preview(&mut self) -> Result<ImportPreview> {
        let mut sample = Vec::new();
        self.read(&mut |batch| {
            sample.extend(batch.into_iter().filter_map(sample_row).take(SAMPLE_ROWS));
            ControlFlow::Break(())
        })?;
        let layout = &self.reader.layout;
        let columns = layout.headers.iter().zip(&layout.fields);
        // Those of a list of redirects are not the file's own.
        let is_a_table = !matches!(self.format, Format::Redirects(..));
        let columns = columns.filter(|(header, _)| is_a_table && !header.is_empty()).map(
            |(header, field)| ImportColumn {
                header: header.clone(),
                field: field.map(|field| field.name().into()),
            },
        );
        Ok(ImportPreview {
            source: layout.source,
            form: self.format.describe(),
            columns: columns.collect(),
            date_order: self.reader.date_order,
            rows: self.rows,
            sample,
            refused_header: self.reader.refused_header(),
        })
    }

    /// Hands over the rows in order, until `take` breaks.
    pub fn read(&mut self, take: &mut dyn FnMut(Batch) -> ControlFlow<()>) -> Result<()> {
        let (reader, mut batch, mut bytes) = (&self.reader, Batch::new(), 0);
        self.format.read(&reader.layout, &mut |record| {
            if reader.layout.is_a_row(&record) {
                bytes += record.bytes();
                let parsed_row = reader.read(&record);
                batch.push((record, parsed_row));
            }
            if batch.len() < BATCH_ROWS && bytes < BATCH_BYTES {
                return ControlFlow::Continue(());
            }
            bytes = 0;
            take(std::mem::take(&mut batch))
        })?;
        if !batch.is_empty() {
            let _ = take(batch);
        }
        Ok(())
    }
}

fn sample_row((record, parsed_row): (Record, ParsedRow)) -> Option<SampleRow> {
    let ParsedRow::Link(link, details) = parsed_row else { return None };
    Some(SampleRow {
        line: record.line,
        codes: details.codes.iter().map(ParsedCode::name).collect(),
        long_url: link.new.long_url,
        title: link.new.title,
        tags: link.new.tags.unwrap_or_default(),
        created_at: link.created_at,
        expires_at: link.new.expires_at,
        is_active: link.is_active,
        earlier_clicks: link.earlier_clicks,
        refused: None,
    })
}
