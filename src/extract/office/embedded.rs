//! Objects embedded in a document (MS-OLEDS), as the files that they were.

use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use cfb::{CompoundFile, Version};

use crate::extract::findings::Findings;
use crate::mail;
use crate::model::ProblemKind;

type Compound<'a> = CompoundFile<Cursor<&'a [u8]>>;

/// An object is a file, or a compound file that may only wrap one.
pub fn add_object(name: &str, object: Vec<u8>, findings: &mut Findings) {
    let is_unwrapped = CompoundFile::open(Cursor::new(&object[..]))
        .is_ok_and(|mut file| unwrap(&mut file, Path::new("/"), name, findings));
    if !is_unwrapped && !object.is_empty() {
        findings.file(name, object);
    }
}

/// False if the compound file is more than a wrapping.
pub fn add_wrapped_file(content: &[u8], findings: &mut Findings) -> bool {
    CompoundFile::open(Cursor::new(content))
        .is_ok_and(|mut file| unwrap(&mut file, Path::new("/"), "", findings))
}

/// Word keeps each object in a storage under `ObjectPool`, and Excel in one named `MBD…`.
pub fn add_storages(content: &[u8], findings: &mut Findings) {
    let mut file = match CompoundFile::open(Cursor::new(content)) {
        Ok(file) => file,
        Err(error) if memchr::memmem::find(content, b"\x03\0O\0b\0j\0I\0n\0f\0o\0").is_some() => {
            return findings.damaged(format!("its embedded objects cannot be read: {error}"));
        }
        Err(_) => return,
    };
    let in_workbook = file.read_root_storage().filter(|entry| entry.name().starts_with("MBD"));
    let objects = in_workbook.chain(file.read_storage("/ObjectPool").into_iter().flatten());
    let storages: Vec<PathBuf> =
        objects.filter(cfb::Entry::is_storage).map(|it| it.path().to_owned()).collect();
    for (number, storage) in (1..).zip(storages) {
        let name = format!("object {number}");
        if !unwrap(&mut file, &storage, &name, findings) {
            match as_own_file(&mut file, &storage) {
                Ok(object) => findings.file(name, object),
                Err(error) => findings.unread_member(name, ProblemKind::Damaged, error),
            }
        }
    }
}

/// Reports what the storage wraps. False if the storage is itself the document.
fn unwrap(file: &mut Compound, storage: &Path, name: &str, findings: &mut Findings) -> bool {
    let Ok(entries) = file.read_storage(storage) else { return false };
    // Names that start with a control character are OLE's own records of the object.
    let streams: Vec<String> = entries
        .map(|it| it.name().to_owned())
        .filter(|it| it == "\u{1}Ole10Native" || !it.starts_with(char::is_control))
        .collect();
    let has = |wanted: &str| streams.iter().any(|name| name.eq_ignore_ascii_case(wanted));
    if streams.is_empty() || file.exists(storage.join("\u{3}OCXNAME")) {
        return true;
    }
    if has("Equation Native") {
        findings.problem(ProblemKind::Unsupported, "its equations are not read");
        return true;
    }
    let wrapped = ["\u{1}Ole10Native", "Package", "package_stream"].into_iter().find(|it| has(it));
    let Some(stream) = wrapped.or((has("CONTENTS") && streams.len() == 1).then_some("CONTENTS"))
    else {
        return false;
    };
    match read_stream(file, &storage.join(stream)) {
        Ok(native) if stream.ends_with("Native") => {
            add_native(name, native.get(4..).unwrap_or_default(), findings)
        }
        Ok(content) => findings.file(name, content),
        Err(error) => findings.unread_member(name.to_owned(), ProblemKind::Damaged, error),
    }
    true
}

fn read_stream(file: &mut Compound, path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.open_stream(path)?.read_to_end(&mut bytes).map(|_| bytes)
}

/// The bytes give the object its id, so they must be the same each time: no clock may show in them.
fn as_own_file(file: &mut Compound, storage: &Path) -> io::Result<Vec<u8>> {
    let mut copy = CompoundFile::create_with_version(Version::V3, Cursor::new(Vec::new()))?;
    for entry in file.walk_storage(storage)?.collect::<Vec<_>>() {
        let path =
            Path::new("/").join(entry.path().strip_prefix(storage).map_err(io::Error::other)?);
        if entry.is_stream() {
            copy.create_stream(&path)?.write_all(&read_stream(file, entry.path())?)?;
            continue;
        }
        copy.create_storage_all(&path)?;
        copy.set_storage_clsid(&path, *entry.clsid())?;
        copy.set_created_time(&path, UNIX_EPOCH)?;
        copy.set_modified_time(&path, UNIX_EPOCH)?;
    }
    copy.flush()?;
    Ok(copy.into_inner().into_inner())
}

/// RTF's objects: version and format in four bytes each, then class, topic, item and the data,
/// each after its length. A linked object, of format 1, has no data.
pub fn add_ole1_object(name: &str, object: &[u8], findings: &mut Findings) {
    let Some(([_, _, _, _, 2, 0, 0, 0], mut rest)) = object.split_first_chunk() else { return };
    match [(); 4].map(|()| counted(&mut rest)) {
        [Some(class), _, _, Some(data)] if class.starts_with(b"Package") => {
            add_native(name, data, findings)
        }
        [.., Some(data)] => add_object(name, data.to_vec(), findings),
        _ => findings.unread_member(name.to_owned(), ProblemKind::Damaged, "it is cut off"),
    }
}

fn add_native(name: &str, native: &[u8], findings: &mut Findings) {
    match mail::packaged_file(native, None) {
        Some((name, content)) => findings.file(name, content.to_vec()),
        None => findings.file(name, native.to_vec()),
    }
}

fn counted<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    bytes.split_off(..u32::from_le_bytes(*length) as usize)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::extract::tests::{damaged, found};
    use crate::model::ContentHash;
    use crate::testing::seeded;

    const PACKAGE: &[u8] = b"\x01\x05\0\0\x02\0\0\0\x07\0\0\0Package\0\0\0\0\0\0\0\0\x14\0\0\0\x02\0a\0b\0\0\0\x03\0\0\0\0\0\x02\0\0\0hi";

    #[test]
    fn a_storage_becomes_a_file_whose_bytes_and_so_whose_id_never_change() {
        let mut document = CompoundFile::create(Cursor::new(Vec::new())).unwrap();
        document.create_storage_all("/ObjectPool/_1/Inner").unwrap();
        document.create_stream("/ObjectPool/_1/Workbook").unwrap().write_all(b"cells").unwrap();
        document.flush().unwrap();
        let reading = found(|findings| add_storages(document.into_inner().get_ref(), findings));
        let object = &reading.members[0].content[..];
        let mut copy = CompoundFile::open(Cursor::new(object)).unwrap();
        assert_eq!(read_stream(&mut copy, Path::new("/Workbook")).unwrap(), b"cells");
        assert_eq!(&ContentHash::of(object).to_string()[..16], "ed0226788fc02c20");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_damaged_object_gives_no_more_than_it_holds(object in damaged(vec![PACKAGE.to_vec()])) {
            let reading = found(|findings| add_ole1_object("", &object, findings));
            prop_assert!(reading.unpacked_bytes <= object.len() as u64);
            prop_assert!(object != PACKAGE || reading.members[0].content == b"hi");
        }
    }
}
