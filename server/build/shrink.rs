//! Makes the WASM smaller to download.

use std::convert::Infallible;

use anyhow::{Context, Result};
use wasm_encoder::{
    CodeSection, FunctionSection, Module,
    reencode::{self, Reencode},
};
use wasmparser::{
    CodeSectionReader, CustomSectionReader, FunctionSectionReader, Parser, Payload, TypeRef,
};

/// Drops the custom sections, such as the functions' names, and sorts the functions by their bytes.
/// That puts the copies of a generic side by side, where they compress better. Modules reach each
/// other by names and table slots, which stay as they are.
pub fn shrink(wasm: &[u8]) -> Result<Vec<u8>> {
    let mut imported = 0_usize;
    let mut bodies = Vec::new();
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    imported += usize::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::CodeSectionEntry(body) => bodies.push(body.as_bytes()),
            _ => {}
        }
    }
    let mut order: Vec<usize> = (0..bodies.len()).collect();
    order.sort_by_key(|&old| bodies[old]);
    let mut new_indices: Vec<usize> = (0..imported + bodies.len()).collect();
    for (new, &old) in order.iter().enumerate() {
        new_indices[imported + old] = imported + new;
    }

    let mut module = Module::new();
    let mut reorder = Reorder { order: &order, new_indices: &new_indices };
    reorder.parse_core_module(&mut module, Parser::new(0), wasm)?;
    let sorted = module.finish();
    wasmparser::validate(&sorted).context("sorting its functions broke the WASM")?;
    Ok(sorted)
}

struct Reorder<'a> {
    /// The bodies' old indices, in their new order.
    order: &'a [usize],
    /// By old index. Imported functions come first, and keep theirs.
    new_indices: &'a [usize],
}

impl Reencode for Reorder<'_> {
    type Error = Infallible;

    fn function_index(&mut self, old: u32) -> Result<u32, reencode::Error> {
        Ok(self.new_indices[old as usize] as u32)
    }

    fn parse_custom_section(
        &mut self,
        _: &mut Module,
        _: CustomSectionReader<'_>,
    ) -> Result<(), reencode::Error> {
        Ok(())
    }

    fn parse_function_section(
        &mut self,
        functions: &mut FunctionSection,
        section: FunctionSectionReader<'_>,
    ) -> Result<(), reencode::Error> {
        let types = section.into_iter().collect::<wasmparser::Result<Vec<_>>>()?;
        for &old in self.order {
            functions.function(types[old]);
        }
        Ok(())
    }

    fn parse_code_section(
        &mut self,
        code: &mut CodeSection,
        section: CodeSectionReader<'_>,
    ) -> Result<(), reencode::Error> {
        let bodies = section.into_iter().collect::<wasmparser::Result<Vec<_>>>()?;
        for &old in self.order {
            self.parse_function_body(code, bodies[old].clone())?;
        }
        Ok(())
    }
}
