//! The daemon's modules import each other as `docs/architecture.md` says.

use std::fs;
use std::path::Path;

fn source(path: &Path) -> String {
    match path.read_dir() {
        Ok(entries) => entries.map(|entry| source(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

#[test]
fn imports_run_down_the_table() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| Module")).take_while(|line| !line.is_empty());
    let order: Vec<&str> = rows.filter_map(|row| row.split('`').nth(1)).collect();
    for entry in root.join("daemon/src").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if module == "lib" {
            continue;
        }
        let place = order.iter().position(|name| *name == module).unwrap_or_else(|| panic!("{module} is not listed"));
        let text = source(&path);
        for above in &order[..place] {
            assert!(!text.contains(&format!("crate::{above}")), "{module} imports {above}");
        }
        assert!(!text.contains("crate::{"), "{module} groups its imports, which this cannot read");
    }
}
