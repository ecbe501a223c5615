//! How do results leave?
//!
//! `plan` freezes the hits into numbered parts, and `privilege` decides what is withheld. `writer`
//! then writes each part in its format, always with the same bytes, so that a part which was cut
//! short is simply written again. `summary` joins what the parts have to say into the load file,
//! the reports and the manifest.

mod bates;
mod dat;
mod document;
mod download;
mod error;
mod field;
mod folder;
mod item;
mod mbox;
mod names;
mod native;
mod plan;
mod privilege;
mod production;
mod restore;
mod room;
mod rows;
mod settings;
mod sheets;
mod sorter;
mod source;
mod summary;
mod table;
mod template;
mod unpack;
mod writer;
mod zip64;

pub use bates::Bates;
pub use download::Packing;
pub use error::ExportError;
pub use field::Field;
pub use folder::{Folder, OutputFile};
pub use item::Item;
pub use plan::{Frozen, Part, freeze};
pub use privilege::{Conflict, Resolution, Screen, Treatment, Treatments, sounds_privileged};
pub use restore::{FrozenList, Layout, Restorer};
pub use rows::{CsvRows, NamedRow, NamedRows};
pub use settings::{Format, Settings};
pub use sheets::Tally;
pub use source::{BlockCache, Source};
pub use summary::{MANIFEST, Manifest, Provenance, Summary};
pub use table::{Cell, Table, never_a_formula, to_csv, to_xlsx};
pub use template::Template;
pub use writer::{PartWriter, WrittenPart};
