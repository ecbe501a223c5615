use clap::{Args, ValueEnum};

use super::arguments::{location, name};
use super::failure::{Failure, Outcome};
use super::intake::{Finished, IntakeFlags};
use crate::ingest::{Custodians, ImportOptions};
use crate::sequence_file::WriteCodec;
use crate::service::{Intake, IntakeReport, Service, Site};
use crate::storage::Location;

#[derive(Args)]
pub struct Arguments {
    /// Files or folders, local, hdfs:// or s3://. Mail is recognised by its content
    #[arg(required = true, value_name = "PATH", value_parser = location())]
    paths: Vec<Location>,
    #[command(flatten)]
    flags: ImportFlags,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct ImportFlags {
    /// Whose mail this is [default: a mailbox file's name; "unassigned" for loose messages]
    #[arg(long, value_name = "NAME", value_parser = name)]
    custodian: Option<String>,
    /// Each folder or mailbox file directly under PATH is a custodian
    #[arg(long, conflicts_with = "custodian")]
    custodians_from_folders: bool,
    /// How shards are compressed. Hadoop reads zstd with its native library, and deflate without
    #[arg(long, value_enum, default_value_t = Codec::Zstd)]
    codec: Codec,
    /// Commit a shard and start another at about this size
    #[arg(long, value_name = "KIB", default_value_t = 256 << 10, value_parser = clap::value_parser!(u32).range(1..))]
    shard_size: u32,
    #[command(flatten)]
    intake: IntakeFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Codec {
    Zstd,
    Deflate,
}

impl Arguments {
    pub fn run(self, site: &Site) -> Result<Outcome, Failure> {
        self.flags.import(site, &self.paths)?.1.print(self.json)
    }
}

impl ImportFlags {
    pub fn import(
        &self,
        site: &Site,
        paths: &[Location],
    ) -> Result<(Service, Finished<IntakeReport>), Failure> {
        let custodians = match &self.custodian {
            Some(name) => Custodians::Named(name.clone()),
            None if self.custodians_from_folders => Custodians::FromFolders,
            None => Custodians::FromMailboxNames,
        };
        let codec = match self.codec {
            Codec::Zstd => WriteCodec::Zstd,
            Codec::Deflate => WriteCodec::Deflate,
        };
        let options =
            ImportOptions { custodians, codec, shard_bytes: u64::from(self.shard_size) << 10 };
        self.intake.take_in(site, paths, &Intake::Import(options))
    }
}
