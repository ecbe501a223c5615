//! Small, plain documents of the commonest kinds. The lines need no escaping.

use std::io::{Cursor, Write};

use lopdf::{Dictionary, Document, Object, Stream, dictionary};
use zip::write::SimpleFileOptions;

use super::Outcome;
use super::language::Dice;

const LINES_PER_PAGE: usize = 45;

/// A file name's extension, and the file.
pub fn any(lines: &[String], dice: &mut Dice) -> Outcome<(&'static str, Vec<u8>)> {
    Ok(match dice.below(10) {
        0..4 => ("pdf", pdf(lines)?),
        4..7 => ("docx", word(lines)?),
        7..9 => ("xlsx", excel(lines)?),
        _ => ("txt", lines.join("\n").into_bytes()),
    })
}

fn pdf(lines: &[String]) -> Outcome<Vec<u8>> {
    let mut pdf = Document::with_version("1.5");
    let list = pdf.new_object_id();
    let font = dictionary! { "Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica" };
    let resources = dictionary! { "Font" => dictionary! { "F" => pdf.add_object(font) } };
    let resources = pdf.add_object(resources);
    let mut pages: Vec<Object> = Vec::new();
    for lines in lines.chunks(LINES_PER_PAGE) {
        let drawing = format!("BT /F 11 Tf 14 TL 72 720 Td ({}) Tj ET", lines.join(") Tj T* ("));
        let content = pdf.add_object(Stream::new(Dictionary::new(), drawing.into_bytes()));
        let page = dictionary! { "Type" => "Page", "Parent" => list, "Resources" => resources, "Contents" => content };
        pages.push(pdf.add_object(page).into());
    }
    let size: Vec<Object> = [0, 0, 612, 792].map(Object::from).into();
    let pages = dictionary! { "Type" => "Pages", "Count" => pages.len() as u32, "Kids" => pages, "MediaBox" => size };
    pdf.objects.insert(list, pages.into());
    let catalog = pdf.add_object(dictionary! { "Type" => "Catalog", "Pages" => list });
    pdf.trailer.set("Root", catalog);
    pdf.compress();
    let mut bytes = Vec::new();
    pdf.save_to(&mut bytes)?;
    Ok(bytes)
}

fn word(lines: &[String]) -> Outcome<Vec<u8>> {
    const SCHEMAS: &str = "http://schemas.openxmlformats.org";
    const TYPES: &str = "application/vnd.openxmlformats";
    let paragraph =
        |lines: &[String]| format!("<w:p><w:r><w:t>{}</w:t></w:r></w:p>", lines.concat());
    let body: String = lines.chunks(6).map(paragraph).collect();
    let types = format!(
        r#"<Types xmlns="{SCHEMAS}/package/2006/content-types">
        <Default Extension="rels" ContentType="{TYPES}-package.relationships+xml"/>
        <Override PartName="/word/document.xml" ContentType="{TYPES}-officedocument.wordprocessingml.document.main+xml"/></Types>"#
    );
    let relations = format!(
        r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships">
        <Relationship Id="r1" Type="{SCHEMAS}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>"#
    );
    let document = format!(
        r#"<w:document xmlns:w="{SCHEMAS}/wordprocessingml/2006/main"><w:body>{body}</w:body></w:document>"#
    );
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let parts = [
        ("[Content_Types].xml", types),
        ("_rels/.rels", relations),
        ("word/document.xml", document),
    ];
    for (name, xml) in parts {
        zip.start_file(name, SimpleFileOptions::default())?;
        zip.write_all(xml.as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}

fn excel(lines: &[String]) -> Outcome<Vec<u8>> {
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet();
    for (row, line) in (0..).zip(lines) {
        sheet.write(row, 0, row * 37 % 1000)?.write(row, 1, line)?;
    }
    Ok(book.save_to_buffer()?)
}
