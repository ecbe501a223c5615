//! Each program imports the same files from the page cache, one program at a time.

use std::fs;
use std::path::Path;

use crate::Ratio;
use crate::java::Java;
use crate::support::{Outcome, Run, files_under, import, measure, megabytes_under};

/// Leaves the indexes in `folder`, as `ours`, `solr` and `lucene`.
pub fn compare(java: &Java, mail: &Path, folder: &Path, notmuch: bool) -> Outcome<Vec<Ratio>> {
    let files = files_under(mail)?;
    let bytes = files.iter().map(|file| Ok(fs::read(file)?.len())).sum::<Outcome<usize>>()?;
    let raw = bytes as f64 / 1e6;
    println!("{} files, {raw:.1} MB, {} cores\n", files.len(), rayon::current_num_threads());
    println!("| Import | Time | Peak memory | On disk | Of the raw size |\n|---|---|---|---|---|");
    let print = |name: &str, run: &Run, index: &str| -> Outcome<()> {
        let disk = megabytes_under(&folder.join(index))?;
        let (Run { seconds, peak_megabytes, .. }, share) = (run, disk / raw * 100.0);
        println!(
            "| {name} | {seconds:.1} s | {peak_megabytes:.0} MB | {disk:.1} MB | {share:.1}% |"
        );
        Ok(())
    };

    let (ours, summary) = import(mail, &folder.join("ours"))?;
    if summary["added"] != files.len() {
        let advice = "the other programs need one message to a file, and no other files";
        return Err(format!("{} files gave {summary}; {advice}", files.len()).into());
    }
    print("mailquarry, with the originals", &ours, "ours")?;
    let mut peers = vec![
        ("Solr with Tika", "solr", Some(java.solr_import(&folder.join("solr"), mail))),
        ("Lucene with Tika", "lucene", {
            let [index, mail] = [&folder.join("lucene"), mail].map(|it| it.display().to_string());
            Some(java.batch(&["LucenePeer", &index, &mail]))
        }),
    ];
    peers.extend(notmuch.then_some(("notmuch", "notmuch", None)));
    let mut ratios = Vec::new();
    for (name, index, arguments) in peers {
        let run = match arguments {
            Some(arguments) => in_a_warm_jvm(&arguments)?,
            None => with_notmuch(mail, &folder.join(index), files.len())?,
        };
        print(name, &run, index)?;
        ratios
            .push(Ratio { work: format!("Import, to {name}"), times: run.seconds / ours.seconds });
    }
    Ok(ratios)
}

/// The time is the one that the program reports, which leaves out its start and its warm-up.
fn in_a_warm_jvm(arguments: &[String]) -> Outcome<Run> {
    let run = measure("java", &arguments.iter().map(|it| it as _).collect::<Vec<_>>())?;
    let seconds = run.output.split_whitespace().last().ok_or("the import gave no time")?.parse()?;
    Ok(Run { seconds, ..run })
}

fn with_notmuch(mail: &Path, index: &Path, files: usize) -> Outcome<Run> {
    let settings = index.with_extension("settings");
    fs::create_dir(index)?;
    let [index, mail] = [index, mail].map(Path::display);
    fs::write(&settings, format!("[database]\npath={index}\nmail_root={mail}\n"))?;
    let settings = format!("--config={}", settings.display());
    let run = measure("notmuch", &[&settings, &"new", &"--quiet", &"--no-hooks"])?;
    let indexed = measure("notmuch", &[&settings, &"count", &"--output=files", &"*"])?.output;
    match indexed.trim().parse::<usize>()? == files {
        true => Ok(run),
        false => Err(format!("notmuch indexed {} of {files} files", indexed.trim()).into()),
    }
}
