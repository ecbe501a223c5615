import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.tika.io.TikaInputStream;
import org.apache.tika.metadata.Metadata;
import org.apache.tika.metadata.TikaCoreProperties;
import org.apache.tika.parser.AutoDetectParser;
import org.apache.tika.parser.ParseContext;
import org.apache.tika.parser.Parser;
import org.apache.tika.parser.ocr.TesseractOCRConfig;
import org.apache.tika.sax.BodyContentHandler;

/**
 * Usage: TikaRounds ROUNDS OUT_FOLDER FILE...
 *
 * <p>Extracts every file on all cores, again and again in one JVM, and prints each round's seconds.
 * The last round's text of file N is left in OUT_FOLDER/N.
 */
public final class TikaRounds {
  private static final Parser PARSER = new AutoDetectParser();

  private TikaRounds() {}

  public static void main(String[] arguments) throws Exception {
    List<String> files = List.of(arguments).subList(2, arguments.length);
    List<String> texts = List.of();
    for (int round = 0; round < Integer.parseInt(arguments[0]); round++) {
      long started = System.nanoTime();
      texts = IntStream.range(0, files.size()).parallel().mapToObj(i -> extract(files.get(i))).toList();
      System.out.println("round " + (System.nanoTime() - started) / 1e9);
    }
    for (int index = 0; index < texts.size(); index++) {
      Files.write(Path.of(arguments[1], Integer.toString(index)), texts.get(index).getBytes("UTF-8"));
    }
  }

  /** With embedded files and without OCR. A file that fails keeps the text that it gave. */
  private static String extract(String file) {
    BodyContentHandler text = new BodyContentHandler(-1);
    TesseractOCRConfig ocr = new TesseractOCRConfig();
    ocr.setSkipOcr(true);
    ParseContext context = new ParseContext();
    context.set(TesseractOCRConfig.class, ocr);
    context.set(Parser.class, PARSER);
    Metadata metadata = new Metadata();
    try (TikaInputStream input = TikaInputStream.get(Path.of(file), metadata)) {
      PARSER.parse(input, text, metadata, context);
    } catch (Exception error) {
      System.err.println(file + ": " + error);
    }
    return text + "\n" + String.join("\n", metadata.getValues(TikaCoreProperties.TITLE));
  }
}
