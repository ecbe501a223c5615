//! Import with indexing of one very large mbox.

pub mod support;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use support::{Outcome, Run, files_under, import, megabytes_under, scratch};

const USAGE: &str = "usage: cargo bench --bench import -- MAIL_FOLDER GIGABYTES";

fn main() -> Outcome<()> {
    match &support::arguments()[..] {
        [folder, gigabytes] => large_mbox(Path::new(folder), gigabytes.parse()?),
        _ => Err(USAGE.into()),
    }
}

/// Repeats the folder's files, one message each, under dates scattered over twenty years.
fn large_mbox(folder: &Path, gigabytes: f64) -> Outcome<()> {
    const FIRST_SECOND: u64 = 946_684_800;
    const TWENTY_YEARS: u64 = 631_152_000;
    let scratch = scratch()?;
    let (path, files) = (scratch.path().join("large.mbox"), files_under(folder)?);
    let (mut mbox, mut bytes) = (BufWriter::new(File::create(&path)?), 0);
    for (number, file) in (0u64..).zip(files.iter().cycle()) {
        let second =
            FIRST_SECOND + (number.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 20) % TWENTY_YEARS;
        let date =
            jiff::Timestamp::from_second(second as i64)?.strftime("%a, %d %b %Y %H:%M:%S +0000");
        let original = String::from_utf8_lossy(&fs::read(file)?).replace("\nFrom ", "\n>From ");
        let message = format!(
            "From -\nMessage-ID: <{number}@bench.example>\nDate: {date}\n{}\n\n",
            original.replacen("Date:", "X-Date:", 1)
        );
        mbox.write_all(message.as_bytes())?;
        bytes += message.len();
        if bytes as f64 >= gigabytes * 1e9 {
            break;
        }
    }
    mbox.flush()?;
    println!("{:.0} MB of mail in one mbox", bytes as f64 / 1e6);
    let archive = scratch.path().join("archive");
    let (Run { seconds, cpu_seconds, peak_megabytes, .. }, summary) = import(&path, &archive)?;
    println!(
        "{} messages in {} segments: {seconds:.1} s ({cpu_seconds:.1} s of CPU), {peak_megabytes:.0} MB of memory, {:.1} MB on disk",
        summary["added"],
        summary["index"]["segments"],
        megabytes_under(&archive)?
    );
    Ok(())
}
