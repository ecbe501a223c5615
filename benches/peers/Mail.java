import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.tika.exception.TikaException;
import org.apache.tika.extractor.EmbeddedDocumentExtractor;
import org.apache.tika.io.TikaInputStream;
import org.apache.tika.metadata.Message;
import org.apache.tika.metadata.Metadata;
import org.apache.tika.metadata.TikaCoreProperties;
import org.apache.tika.parser.AutoDetectParser;
import org.apache.tika.parser.ParseContext;
import org.apache.tika.parser.Parser;
import org.apache.tika.parser.mail.RFC822Parser;
import org.apache.tika.parser.ocr.TesseractOCRConfig;
import org.apache.tika.sax.BodyContentHandler;
import org.xml.sax.ContentHandler;
import org.xml.sax.SAXException;

/** One message with its attachments, as Tika reads it. */
final class Mail implements EmbeddedDocumentExtractor {
  private static final Parser ANY_FILE = new AutoDetectParser();
  private static final Parser MESSAGE = new RFC822Parser();
  private static final TesseractOCRConfig NO_OCR = new TesseractOCRConfig();

  static {
    NO_OCR.setSkipOcr(true);
  }

  /** The fields that are split into words. */
  final Map<String, List<String>> texts = new LinkedHashMap<>();
  /** The fields that are matched whole. */
  final Map<String, String> values = new LinkedHashMap<>();
  /** Null if there is no date. */
  final Date sent;

  private final ParseContext context = new ParseContext();

  /** A file that fails keeps the text that it gave. */
  Mail(Path root, Path file) throws IOException {
    context.set(TesseractOCRConfig.class, NO_OCR);
    context.set(Parser.class, ANY_FILE);
    context.set(EmbeddedDocumentExtractor.class, this);
    var metadata = new Metadata();
    var body = new BodyContentHandler(-1);
    try (TikaInputStream input = TikaInputStream.get(file)) {
      MESSAGE.parse(input, body, metadata, context);
    } catch (SAXException | TikaException error) {
      System.err.println(file + ": " + error);
    }
    add("body", body.toString());
    add("subject", metadata.get(TikaCoreProperties.TITLE));
    add("from", metadata.getValues(Message.MESSAGE_FROM));
    add("to", metadata.getValues(Message.MESSAGE_TO));
    add("cc", metadata.getValues(Message.MESSAGE_CC));
    add("bcc", metadata.getValues(Message.MESSAGE_BCC));
    for (String name : metadata.names()) {
      if (name.startsWith(Message.MESSAGE_RAW_HEADER_PREFIX)) {
        add("header", metadata.getValues(name));
      }
    }
    Path path = root.relativize(file);
    values.put("id", path.toString());
    values.put("custodian", path.getName(0).toString());
    values.put("folder", String.valueOf(path.getParent()));
    String sender = metadata.get(Message.MESSAGE_FROM_EMAIL);
    if (sender != null) {
      values.put("sender", sender.toLowerCase(Locale.ROOT));
    }
    sent = metadata.getDate(TikaCoreProperties.CREATED);
  }

  private void add(String field, String... added) {
    for (String text : added) {
      if (text != null && !text.isBlank()) {
        texts.computeIfAbsent(field, unused -> new ArrayList<>()).add(text);
      }
    }
  }

  @Override
  public boolean shouldParseEmbedded(Metadata metadata) {
    return true;
  }

  @Override
  public void parseEmbedded(InputStream content, ContentHandler outer, Metadata metadata, boolean asHtml) {
    var text = new BodyContentHandler(-1);
    add("filename", metadata.get(TikaCoreProperties.RESOURCE_NAME_KEY));
    try {
      ANY_FILE.parse(content, text, metadata, context);
    } catch (IOException | SAXException | TikaException error) {
      System.err.println(metadata.get(TikaCoreProperties.RESOURCE_NAME_KEY) + ": " + error);
    }
    add("attachment", text.toString());
  }
}
