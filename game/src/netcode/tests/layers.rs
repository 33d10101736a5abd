//! The modules depend on each other in one direction, as the table in `netcode/mod.rs` says.

use std::fs;
use std::path::Path;

/// The source of the file or folder at `path`.
fn source(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(files) => files.map(|file| source(&file.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path.with_extension("rs")).unwrap(),
    }
}

#[test]
fn each_module_uses_only_those_above_it_in_the_table() {
    let netcode = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/netcode");
    let overview = source(&netcode.join("mod.rs"));
    let rows = overview.lines().filter_map(|line| line.strip_prefix("//! | `")?.split('`').next());
    let modules: Vec<_> = rows.collect();
    let declared = overview
        .lines()
        .filter(|it| it.trim_start_matches("pub ").starts_with("mod ") && *it != "mod tests;");
    assert_eq!(modules.len(), declared.count());
    for (index, module) in modules.iter().enumerate() {
        let source = source(&netcode.join(module));
        assert!(!source.contains("super::super"), "{module} goes round `crate::netcode`");
        for path in source.split("crate::netcode::").skip(1) {
            let used = path.split(':').next().unwrap();
            assert!(modules[..=index].contains(&used), "{module} uses {used}");
        }
    }
}
