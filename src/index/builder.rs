use std::path::Path;

use tantivy::directory::{Directory, OwnedBytes, RamDirectory};
use tantivy::store::{Compressor, ZstdCompressor};
use tantivy::tokenizer::{PreTokenizedStream, PreTokenizedString, Tokenizer, TokenizerManager};
use tantivy::{Index, IndexSettings, SingleSegmentIndexWriter, TantivyError};

use super::analyser::{NAMED_WORDS, WORDS};
use super::bundle::Bundle;
use super::document::documents_of;
use super::fields::FIELDS;
use super::inverter::Inverter;
use super::regroup::Unindexed;
use super::{IndexError, bundle};
use crate::archive::{Archive, ArchiveError, SegmentFile};
use crate::extract::Family;
use crate::model::{ContentHash, FileId, Period};
use crate::schema::Schema;

/// Only sizes tantivy's table of terms, which stays empty.
const TABLE_BYTES: usize = 64 << 10;
/// Showing one hit unpacks one such block of stored text.
const TEXT_BLOCK_BYTES: usize = 32 << 10;

/// Builds one segment in memory.
pub struct SegmentBuilder {
    period: Period,
    directory: RamDirectory,
    /// For columns and stored text.
    writer: SingleSegmentIndexWriter,
    inverter: Inverter,
    messages: u64,
    documents: u64,
}

impl SegmentBuilder {
    pub fn new(period: Period) -> Result<Self, IndexError> {
        let directory = RamDirectory::create();
        let (writer, inverter) = (writer(directory.clone())?, Inverter::default());
        Ok(Self { period, directory, writer, inverter, messages: 0, documents: 0 })
    }

    pub fn add(
        &mut self,
        unindexed: &Unindexed,
        family: Family,
        schema: &Schema,
    ) -> Result<(), IndexError> {
        self.messages += 1;
        for document in documents_of(unindexed, family, schema, &mut self.inverter) {
            self.writer.add_document(document)?;
            self.documents += 1;
        }
        Ok(())
    }

    pub fn memory_bytes(&self) -> usize {
        self.writer.mem_usage() + self.inverter.memory_bytes() + self.directory.total_mem_usage()
    }

    /// The segment's entry for the catalog, and its bytes.
    pub fn finish(self) -> Result<(SegmentFile, Vec<u8>), IndexError> {
        let Self { period, directory, writer, inverter, messages, documents } = self;
        let index = writer.finalize()?;
        inverter.write(&index.searchable_segments()?[0])?;
        pack(&index, &directory, period, messages, documents)
    }
}

pub(super) fn writer(directory: RamDirectory) -> tantivy::Result<SingleSegmentIndexWriter> {
    let tokenizers = TokenizerManager::default();
    [WORDS, NAMED_WORDS].into_iter().for_each(|name| tokenizers.register(name, NoWords));
    let settings = IndexSettings {
        docstore_compression: Compressor::Zstd(ZstdCompressor { compression_level: Some(3) }),
        docstore_compress_dedicated_thread: false,
        docstore_blocksize: TEXT_BLOCK_BYTES,
        ..IndexSettings::default()
    };
    let index = Index::builder().schema(FIELDS.schema.clone()).settings(settings);
    index.tokenizers(tokenizers).single_segment_index_writer(directory, TABLE_BYTES)
}

/// Keeps tantivy from indexing the text that it stores, as the [`Inverter`] does that.
#[derive(Clone)]
struct NoWords;

impl Tokenizer for NoWords {
    type TokenStream<'a> = PreTokenizedStream;

    fn token_stream(&mut self, _: &str) -> PreTokenizedStream {
        PreTokenizedString { text: String::new(), tokens: Vec::new() }.into()
    }
}

/// One segment with the documents of several of the same period, in their order.
pub fn merge_segments(
    archive: &Archive,
    files: &[SegmentFile],
) -> Result<(SegmentFile, Vec<u8>), IndexError> {
    let mut indexes = Vec::new();
    for file in files {
        let location = archive.segment_location(file);
        let bundle = Bundle::open(&location, OwnedBytes::new(archive.map_segment(file)?))?;
        indexes.push(Index::open(bundle).map_err(|error| ArchiveError::damaged(&location, error))?);
    }
    let directory = RamDirectory::create();
    let merged = tantivy::indexer::merge_indices(&indexes, directory.clone())?;
    let sum = |count: fn(&SegmentFile) -> u64| files.iter().map(count).sum();
    pack(&merged, &directory, files[0].period, sum(|it| it.messages), sum(|it| it.documents))
}

pub(super) fn pack(
    index: &Index,
    directory: &RamDirectory,
    period: Period,
    messages: u64,
    documents: u64,
) -> Result<(SegmentFile, Vec<u8>), IndexError> {
    let mut paths = index.load_metas()?.list_segment_files();
    paths.insert(Path::new("meta.json").to_owned());
    let mut files = Vec::new();
    for path in paths.into_iter().filter(|path| directory.exists(path).unwrap_or(true)) {
        let content = directory.open_read(&path).map_err(TantivyError::from)?;
        files.push((path, content.read_bytes().map_err(TantivyError::from)?));
    }
    let packed = bundle::pack(&files);
    let (id, bytes, sha256) = (FileId::random(), packed.len() as u64, ContentHash::of(&packed));
    Ok((SegmentFile { id, period, messages, documents, bytes, sha256 }, packed))
}
