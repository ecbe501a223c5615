//! Imports a zip or a tar as the folder that it holds, without unpacking it to disk.

use std::io::{self, BufReader, Read, Seek};

use zip::ZipArchive;

use super::Importer;
use super::contents::{Contents, segments};
use crate::archive::ArchiveError;
use crate::extract::{Compression, is_tar, member_name, namesakes, walk_tar};
use crate::ingest::walk::FoundFile;
use crate::storage::ReadSeek;
use crate::text;

const START_BYTES: u64 = 512;
/// Each level may copy to scratch, and an archive can hold itself.
const DEEPEST_PACKING: u32 = 4;
/// A zip with one of these at its top is a document or a program.
const DOCUMENT_PARTS: [&str; 3] = ["[Content_Types].xml", "mimetype", "META-INF/MANIFEST.MF"];

enum Stop {
    Input(io::Error),
    Archive(ArchiveError),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Input(error)
    }
}

impl From<ArchiveError> for Stop {
    fn from(error: ArchiveError) -> Self {
        Self::Archive(error)
    }
}

impl Importer<'_> {
    /// `content` is the whole file, with any gzip undone.
    pub(super) fn import_packed(
        &mut self,
        file: &FoundFile,
        content: &mut dyn Read,
    ) -> Result<(), ArchiveError> {
        self.packing += 1;
        let outcome = self.open_packed(file, content);
        self.packing -= 1;
        match outcome {
            Err(Stop::Archive(error)) => return Err(error),
            Err(Stop::Input(error)) => self.summary.fail(
                self.progress,
                &file.location,
                format!("it cannot be unpacked to its end: {error}"),
            ),
            Ok(()) => {}
        }
        Ok(())
    }

    fn open_packed(&mut self, file: &FoundFile, content: &mut dyn Read) -> Result<(), Stop> {
        if self.packing > DEEPEST_PACKING {
            return Err(io::Error::other(format!(
                "it lies in {DEEPEST_PACKING} other archives; unpack those first"
            ))
            .into());
        }
        let (start, mut content) = with_start(content)?;
        if let Some(compression) = Compression::of(&start) {
            let (start, mut unpacked) = with_start(compression.decoder(content)?)?;
            if is_tar(&start) {
                return self.import_tar(file, &mut unpacked);
            }
            let name = file.location.name();
            let location = file.location.join(name.rsplit_once('.').map_or(name, |(stem, _)| stem));
            let inner = FoundFile { location, size: file.size, folders: file.folders.clone() };
            return Ok(self.import_file(&inner, &mut unpacked as &mut dyn Read)?);
        }
        if is_tar(&start) {
            self.import_tar(file, &mut content)
        } else {
            self.import_zip(file, &mut content)
        }
    }

    /// The file from its start, unless it lies in another.
    fn reopen(&self, file: &FoundFile) -> io::Result<Option<Box<dyn ReadSeek + Send>>> {
        (self.packing == 1)
            .then(|| {
                self.archive.storage().open(self.real.of(&file.location)).map_err(io::Error::other)
            })
            .transpose()
    }

    fn copy_to_scratch(&self, content: &mut dyn Read) -> Result<BufReader<std::fs::File>, Stop> {
        let (mut scratch, most) =
            (self.archive.cache().scratch_file()?, self.archive.schema().limits.unpacked_bytes);
        if io::copy(&mut content.take(most.saturating_add(1)), &mut scratch)? > most {
            let reason = format!(
                "it is larger than {most} bytes (limits.unpacked_bytes); unpack the archive around it first"
            );
            return Err(io::Error::other(reason).into());
        }
        scratch.rewind()?;
        Ok(BufReader::new(scratch))
    }

    fn import_zip(&mut self, file: &FoundFile, content: &mut dyn Read) -> Result<(), Stop> {
        let is_plain = |input: &mut Box<dyn ReadSeek + Send>| {
            with_start(input).is_ok_and(|(start, _)| start.starts_with(b"PK"))
        };
        let input: Box<dyn ReadSeek> = match self.reopen(file)?.take_if(is_plain) {
            Some(input) => input,
            None => Box::new(self.copy_to_scratch(content)?),
        };
        let mut zip = ZipArchive::new(input).map_err(io::Error::from)?;
        if DOCUMENT_PARTS.iter().any(|name| zip.index_for_name(name).is_some()) {
            self.summary.skip(self.progress, &file.location, "not mail");
            return Ok(());
        }
        // Windows has written both kinds of slash.
        let path = |zip: &ZipArchive<_>, index| {
            let entry = zip.by_index_data(index).map_err(io::Error::from)?;
            io::Result::Ok(
                member_name(entry.name_raw(), entry.name().ok().as_deref()).replace('\\', "/"),
            )
        };
        let mut contents = Contents::new(file);
        for index in 0..zip.len() {
            contents.add(&path(&zip, index)?);
        }
        for index in 0..zip.len() {
            let path = path(&zip, index)?;
            match zip.by_index(index) {
                _ if path.ends_with('/') => {}
                Err(error) => {
                    self.summary.fail(self.progress, contents.file(&path, 0).location, error)
                }
                Ok(entry) if entry.is_symlink() => self.skip_link(&contents, &path),
                Ok(mut entry) => {
                    self.import_member(&contents.file(&path, entry.size()), &mut entry)?
                }
            }
        }
        let (namesakes, mut input) = namesakes(zip)?;
        for namesake in namesakes {
            let path = namesake.name.replace('\\', "/");
            match namesake.open(&mut input) {
                Ok(mut entry) => {
                    self.import_member(&contents.file(&path, entry.size()), &mut entry)?
                }
                Err(error) => {
                    self.summary.fail(self.progress, contents.file(&path, 0).location, error)
                }
            }
        }
        Ok(())
    }

    /// A tar has no directory, and a file's folder depends on its neighbours, so it is read twice.
    fn import_tar(&mut self, file: &FoundFile, content: &mut dyn Read) -> Result<(), Stop> {
        let Some(input) = self.reopen(file)? else {
            let mut scratch = self.copy_to_scratch(content)?;
            let contents = list_tar(file, &mut scratch);
            scratch.rewind()?;
            return self.import_tar_entries(&contents, &mut scratch);
        };
        let (start, mut input) = with_start(input)?;
        let contents = match Compression::of(&start) {
            Some(compression) => list_tar(file, &mut compression.decoder(input)?),
            None => list_tar(file, &mut input),
        };
        self.import_tar_entries(&contents, content)
    }

    fn import_tar_entries(
        &mut self,
        contents: &Contents,
        input: &mut dyn Read,
    ) -> Result<(), Stop> {
        let fault = walk_tar::<Stop>(input, |entry| {
            let (kind, path, size) = (
                entry.header().entry_type(),
                text::decode(&entry.path_bytes(), None).into_owned(),
                entry.size(),
            );
            if kind.is_symlink() {
                self.skip_link(contents, &path);
            }
            if !(kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse())
                || path.ends_with('/')
            {
                return Ok(true);
            }
            let Some(twins) = contents.hard_links.get(&segments(&path).join("/")) else {
                self.import_member(&contents.file(&path, size), entry)?;
                return Ok(true);
            };
            let mut scratch = self.copy_to_scratch(entry)?;
            for path in [&path].into_iter().chain(twins) {
                scratch.rewind()?;
                self.import_member(&contents.file(path, size), &mut scratch)?;
            }
            Ok(true)
        })?;
        fault.map_or(Ok(()), |fault| Err(fault.into()))
    }

    fn import_member(
        &mut self,
        member: &FoundFile,
        input: &mut dyn Read,
    ) -> Result<(), ArchiveError> {
        self.import_file(member, &mut Whole { input, left: member.size } as &mut dyn Read)
    }

    fn skip_link(&mut self, contents: &Contents, path: &str) {
        self.summary.skip(
            self.progress,
            contents.file(path, 0).location,
            "a symbolic link in an archive",
        );
    }
}

/// Lists as far as it can. The second reading meets any fault again, and reports it.
fn list_tar<'a>(file: &'a FoundFile, input: &mut dyn Read) -> Contents<'a> {
    let mut contents = Contents::new(file);
    let _ = walk_tar::<Stop>(input, |entry| {
        let (kind, path) =
            (entry.header().entry_type(), text::decode(&entry.path_bytes(), None).into_owned());
        if let Some(target) = entry.link_name_bytes().filter(|_| kind.is_hard_link()) {
            contents
                .hard_links
                .entry(segments(&text::decode(&target, None)).join("/"))
                .or_default()
                .push(path.clone());
        }
        if !kind.is_pax_global_extensions() {
            contents.add(&(path + if kind.is_dir() { "/" } else { "" }));
        }
        Ok(true)
    });
    contents
}

/// The first bytes, and all of the input.
fn with_start(mut input: impl Read) -> io::Result<(Vec<u8>, impl Read)> {
    let mut start = Vec::new();
    input.by_ref().take(START_BYTES).read_to_end(&mut start)?;
    Ok((start.clone(), io::Cursor::new(start).chain(input)))
}

/// Makes an early end an error, or half a message would be stored as if it were whole.
struct Whole<'a> {
    input: &'a mut dyn Read,
    left: u64,
}

impl Read for Whole<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        if length == 0 && self.left > 0 && !buffer.is_empty() {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the archive is cut off"));
        }
        self.left = self.left.saturating_sub(length as u64);
        Ok(length)
    }
}
