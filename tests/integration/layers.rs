//! A module imports only from the rows below its own in `docs/architecture.md`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// Every file under the folder.
pub fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

#[test]
fn imports_point_down_the_layers() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let (folder_name, import) =
        (Regex::new(r"`(\w+)/`").unwrap(), Regex::new(r"\bcrate::(\w+|\{)").unwrap());
    // Harnesses, settings and the writers of Outlook files are compiled into tests only.
    let mut rows = HashMap::from([
        ("hadoop", usize::MAX),
        ("outlook_files", usize::MAX),
        ("postgres_server", usize::MAX),
        ("seaweed", usize::MAX),
        ("testing", usize::MAX),
    ]);
    let table = page
        .lines()
        .skip_while(|line| !line.starts_with("| Modules"))
        .take_while(|line| line.starts_with('|'));
    for (row, line) in table.enumerate() {
        let names = folder_name.captures_iter(line.split('|').nth(1).unwrap());
        rows.extend(names.map(|name| (name.get(1).unwrap().as_str(), row)));
    }
    for module in fs::read_dir(root.join("src"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|it| it.is_dir())
    {
        let name = module.file_name().unwrap().to_str().unwrap();
        let own_row = rows.get(name).unwrap_or_else(|| panic!("{name} is not in the table"));
        for source in sources(&module) {
            for found in import.captures_iter(&fs::read_to_string(&source).unwrap()) {
                let is_below = rows.get(&found[1]).is_some_and(|row| row > own_row);
                assert!(is_below || found[1] == *name, "{source:?} uses {}", &found[0]);
            }
        }
    }
}
