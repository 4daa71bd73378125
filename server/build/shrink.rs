//! Makes the WASM smaller to download.

use std::convert::Infallible;

use anyhow::{Context, Result};
use wasm_bindgen_cli_support::Output;
use wasm_encoder::{
    CodeSection, FunctionSection, Module,
    reencode::{self, Reencode},
};
use wasmparser::{CodeSectionReader, FunctionSectionReader, Parser, Payload, TypeRef};

/// Leptos keeps a pointer to an async way of hydrating each type of view, so the linker cannot see
/// that only `hydrate_lazy` and its like would call it. `frontend` hydrates with `hydrate_body`.
pub fn drop_async_hydration(bindings: &mut Output) {
    // Whole names, since the helpers inside these are merged with identical ones that are in use.
    const UNUSED: [&str; 2] = [
        "<T as tachys::view::any_view::IntoAny>::into_any::hydrate_async",
        "<T as tachys::view::any_view::IntoAny>::into_any::hydrate_async::{{closure}}",
    ];
    for function in bindings.wasm_mut().funcs.iter_mut() {
        let name_and_hash = function.name.as_deref().and_then(|name| name.rsplit_once("::h"));
        if name_and_hash.is_some_and(|(name, _)| UNUSED.contains(&name)) {
            let mut body = function.kind.unwrap_local_mut().builder_mut().func_body();
            body.instrs_mut().clear();
            body.unreachable();
        }
    }
}

/// Sorts the functions by their bytes. That puts the copies of a generic side by side, where they
/// compress better than in wasm-bindgen's order, which is by size.
pub fn sort_functions(wasm: &[u8]) -> Result<Vec<u8>> {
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
    /// The bodies' old places, in their new order.
    order: &'a [usize],
    /// By old index. Imported functions come first, and keep theirs.
    new_indices: &'a [usize],
}

impl Reencode for Reorder<'_> {
    type Error = Infallible;

    fn function_index(&mut self, old: u32) -> Result<u32, reencode::Error> {
        Ok(self.new_indices[old as usize] as u32)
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
