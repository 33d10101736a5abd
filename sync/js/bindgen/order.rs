//! Puts a module's functions in the order of their names.
//!
//! wasm-bindgen orders them by size. By name, the copies of one generic function are near enough
//! for gzip, which looks back only 32 kB, to find what they share.

use std::collections::HashMap;
use std::convert::Infallible;

use wasm_encoder::reencode::{Error, Reencode, utils};
use wasm_encoder::{CodeSection, FunctionSection, Module};
use wasmparser::{
    CodeSectionReader, CustomSectionReader, FunctionSectionReader, KnownCustom, Name, Parser,
    Payload, TypeRef,
};

/// `module` with its functions reordered, and without their names.
pub fn by_name(module: &[u8]) -> anyhow::Result<Vec<u8>> {
    let mut output = Module::new();
    Order::of(module)?.parse_core_module(&mut output, Parser::new(0), module)?;
    Ok(output.finish())
}

struct Order {
    /// Each body's old place in the code section, in the new order.
    bodies: Vec<usize>,
    /// The new index for each old one. Imported functions keep theirs.
    indices: HashMap<u32, u32>,
}

impl Order {
    fn of(module: &[u8]) -> anyhow::Result<Self> {
        let (mut imported, mut code, mut names) = (0, Vec::new(), HashMap::new());
        for payload in Parser::new(0).parse_all(module) {
            match payload? {
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        imported += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                    }
                }
                Payload::CodeSectionEntry(body) => code.push(body.as_bytes()),
                Payload::CustomSection(section) => names.extend(function_names(&section)?),
                _ => {}
            }
        }
        let index = |body: usize| imported + body as u32;
        let mut bodies: Vec<_> = (0..code.len()).collect();
        bodies.sort_by_key(|&body| (names.get(&index(body)), code[body]));
        let indices = bodies.iter().map(|&body| index(body)).zip(imported..).collect();
        Ok(Self { bodies, indices })
    }
}

/// The names in `section`, without the hash that tells the copies of a generic function apart.
fn function_names<'a>(section: &CustomSectionReader<'a>) -> anyhow::Result<Vec<(u32, &'a str)>> {
    let mut names = Vec::new();
    let KnownCustom::Name(subsections) = section.as_known() else { return Ok(names) };
    for subsection in subsections {
        let Name::Function(functions) = subsection? else { continue };
        for function in functions {
            let wasmparser::Naming { index, name } = function?;
            names.push((index, name.rsplit_once("::h").map_or(name, |(path, _)| path)));
        }
    }
    Ok(names)
}

impl Reencode for Order {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.indices.get(&index).copied().unwrap_or(index))
    }

    fn parse_function_section(
        &mut self,
        output: &mut FunctionSection,
        section: FunctionSectionReader<'_>,
    ) -> Result<(), Error> {
        let types = section.into_iter().collect::<Result<Vec<_>, _>>()?;
        for &body in &self.bodies {
            output.function(types[body]);
        }
        Ok(())
    }

    fn parse_code_section(
        &mut self,
        output: &mut CodeSection,
        section: CodeSectionReader<'_>,
    ) -> Result<(), Error> {
        let code = section.into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut bodies = self.bodies.clone().into_iter();
        bodies.try_for_each(|body| self.parse_function_body(output, code[body].clone()))
    }

    fn parse_custom_section(
        &mut self,
        output: &mut Module,
        section: CustomSectionReader<'_>,
    ) -> Result<(), Error> {
        match section.as_known() {
            KnownCustom::Name(_) => Ok(()),
            _ => utils::parse_custom_section(self, output, section),
        }
    }
}
