//! Extracts a folder of documents with mailquarry and with Apache Tika in a warm JVM.
//!
//!     cargo bench --bench extraction -- FOLDER [EXPECTED]
//!
//! EXPECTED has a JSON object on each line: `{"file": PATH_IN_FOLDER, "words": [...]}`. With it,
//! only those files are read, and the recall of their words is measured.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use support::{MAILQUARRY, Outcome, arguments, files_under, measure, megabytes_under, scratch};
use unicode_normalization::UnicodeNormalization;

pub mod support;

const WARM_UP_ROUNDS: usize = 20;
const ROUNDS: usize = 9;

#[derive(Deserialize)]
struct Sample {
    file: PathBuf,
    #[serde(default)]
    words: Vec<String>,
}

struct Extraction {
    seconds: Vec<f64>,
    /// One for each sample, folded.
    texts: Vec<String>,
}

fn main() -> Outcome<()> {
    let samples = match &arguments()[..] {
        [folder] => files_under(Path::new(folder))?
            .into_iter()
            .map(|file| Sample { file, words: Vec::new() })
            .collect(),
        [folder, expected] => read_samples(Path::new(folder), expected)?,
        _ => return Err("usage: cargo bench --bench extraction -- FOLDER [EXPECTED]".into()),
    };
    let megabytes = samples.iter().map(|it| megabytes_under(&it.file)).sum::<Outcome<f64>>()?;
    println!(
        "{} files, {megabytes:.1} MB, {} cores\n",
        samples.len(),
        std::thread::available_parallelism()?
    );
    let (ours, tika) = (with_mailquarry(&samples)?, with_tika(&samples)?);
    println!(
        "| Program | Median s | Fastest s | Slowest s | Expected words found | The other's words found |"
    );
    println!("|---|---|---|---|---|---|");
    for (name, own, other) in [("mailquarry", &ours, &tika), ("Tika", &tika, &ours)] {
        let mut seconds = own.seconds.clone();
        seconds.sort_by(f64::total_cmp);
        let (median, fastest, slowest) = (seconds[ROUNDS / 2], seconds[0], seconds[ROUNDS - 1]);
        let (found, expected) = recall(&samples, own);
        println!(
            "| {name} | {median:.3} | {fastest:.3} | {slowest:.3} | {found} of {expected} | {:.1}% |",
            agreement(own, other) * 100.0
        );
    }
    Ok(())
}

fn read_samples(folder: &Path, expected: &str) -> Outcome<Vec<Sample>> {
    let lines = std::fs::read_to_string(expected)?;
    let samples = serde_json::Deserializer::from_str(&lines).into_iter::<Sample>();
    samples
        .map(|sample| Ok(sample.map(|it| Sample { file: folder.join(it.file), ..it })?))
        .collect()
}

fn with_files<'a>(
    before: &[&'a dyn AsRef<OsStr>],
    samples: &'a [Sample],
) -> Vec<&'a dyn AsRef<OsStr>> {
    before.iter().copied().chain(samples.iter().map(|it| &it.file as _)).collect()
}

/// Each round is a new process, so it pays for its children and remembers no file.
fn with_mailquarry(samples: &[Sample]) -> Outcome<Extraction> {
    #[derive(Deserialize)]
    struct File {
        documents: Vec<Document>,
    }
    #[derive(Deserialize)]
    struct Document {
        texts: Vec<String>,
    }
    let run = || measure(MAILQUARRY, &with_files(&[&"extract", &"--json"], samples));
    let files: Vec<File> = serde_json::from_str(&run()?.output)?;
    let text = |file: File| {
        fold(&file.documents.into_iter().flat_map(|it| it.texts).collect::<Vec<_>>().join("\n"))
    };
    Ok(Extraction {
        seconds: (0..ROUNDS).map(|_| Ok(run()?.seconds)).collect::<Outcome<_>>()?,
        texts: files.into_iter().map(text).collect(),
    })
}

fn with_tika(samples: &[Sample]) -> Outcome<Extraction> {
    let (class_path, out) = (support::peers_class_path()?, scratch()?);
    let (class_path, rounds, folder) =
        (class_path.as_str(), (WARM_UP_ROUNDS + ROUNDS).to_string(), out.path());
    let run = measure(
        "java",
        &with_files(&[&"-cp", &class_path, &"TikaRounds", &rounds, &folder], samples),
    )?;
    let seconds =
        run.output.lines().filter_map(|line| line.strip_prefix("round ")).skip(WARM_UP_ROUNDS);
    let text = |index: usize| Ok(fold(&std::fs::read_to_string(folder.join(index.to_string()))?));
    Ok(Extraction {
        seconds: seconds.map(str::parse).collect::<Result<_, _>>()?,
        texts: (0..samples.len()).map(text).collect::<Outcome<_>>()?,
    })
}

/// Words between single spaces. Each character of a script without spaces is a word.
fn fold(text: &str) -> String {
    let mut folded = String::from(" ");
    for character in text.nfkc().flat_map(char::to_lowercase) {
        match character {
            '\u{AD}' => {}
            _ if !character.is_alphanumeric() => folded.push(' '),
            '\u{2E80}'..='\u{D7FF}' => folded.extend([' ', character, ' ']),
            _ => folded.push(character),
        }
    }
    format!(" {} ", folded.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn recall(samples: &[Sample], extraction: &Extraction) -> (usize, usize) {
    let found = |(sample, text): (&Sample, &String)| {
        sample.words.iter().filter(|word| text.contains(&fold(word))).count()
    };
    (
        samples.iter().zip(&extraction.texts).map(found).sum(),
        samples.iter().map(|it| it.words.len()).sum(),
    )
}

/// The share of the other's distinct words that `own` has too, averaged over the files.
fn agreement(own: &Extraction, other: &Extraction) -> f64 {
    let mut shares = Vec::new();
    for (own, other) in own.texts.iter().zip(&other.texts) {
        let [own, other] = [own, other].map(|text| text.split_whitespace().collect::<HashSet<_>>());
        if !other.is_empty() {
            shares.push(own.intersection(&other).count() as f64 / other.len() as f64);
        }
    }
    shares.iter().sum::<f64>() / shares.len() as f64
}
