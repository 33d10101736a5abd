//! Cuts the fonts down for the page, whose browser draws any character that they lack.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "browser")]
    {
        let folder = std::path::PathBuf::from(std::env::var_os("OUT_DIR").ok_or("no OUT_DIR")?);
        std::fs::write(folder.join("regular.ttf"), subset(dejavu::sans_condensed::regular())?)?;
        std::fs::write(folder.join("bold.ttf"), subset(dejavu::sans_condensed::bold())?)?;
    }
    Ok(())
}

#[cfg(feature = "browser")]
fn subset(font: &[u8]) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    use read_fonts::FontRef;
    use read_fonts::collections::IntSet;
    use skera::{DEFAULT_DROP_TABLES, DEFAULT_LAYOUT_FEATURES, Plan, SubsetFlags};

    // The browser draws one character at a time, which would not join Arabic's letters.
    let blocks = [
        0x0000..=0x024f, // Latin
        0x0300..=0x04ff, // Accents, Greek and Cyrillic
        0x0590..=0x07ff, // Hebrew, Arabic and N'Ko
        0x1e00..=0x1eff, // More Latin, as for Vietnamese
        0x2000..=0x206f, // Spaces and punctuation
        0xfffd..=0xfffd, // The replacement character
    ];
    let font = FontRef::new(font)?;
    let plan = Plan::new(
        &IntSet::empty(),
        &blocks.into_iter().flatten().collect(),
        &font,
        SubsetFlags::SUBSET_FLAGS_NOTDEF_OUTLINE,
        &DEFAULT_DROP_TABLES.iter().copied().collect(),
        &IntSet::all(),
        &DEFAULT_LAYOUT_FEATURES.iter().copied().collect(),
        // The names include the fonts' licence.
        &IntSet::all(),
        &IntSet::all(),
    );
    Ok(skera::subset_font(&font, &plan)?)
}
