import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.LowerCaseFilter;
import org.apache.lucene.analysis.Tokenizer;
import org.apache.lucene.analysis.miscellaneous.ASCIIFoldingFilter;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field.Store;
import org.apache.lucene.document.KeywordField;
import org.apache.lucene.document.LongField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.store.FSDirectory;

/** Usage: {@code LucenePeer INDEX MAIL_FOLDER}. Builds the fields of Solr's schema without Solr. */
public final class LucenePeer extends Importer {
  private final IndexWriter writer;

  private LucenePeer(IndexWriter writer) {
    this.writer = writer;
  }

  public static void main(String[] arguments) throws Exception {
    var settings = new IndexWriterConfig(new Words()).setRAMBufferSizeMB(256).setUseCompoundFile(false);
    try (var writer = new IndexWriter(FSDirectory.open(Path.of(arguments[0])), settings)) {
      new LucenePeer(writer).run(Path.of(arguments[1]));
    }
  }

  @Override
  void add(Mail mail) throws IOException {
    var document = new Document();
    mail.texts.forEach((name, texts) -> {
      Store store = name.equals("header") ? Store.NO : Store.YES;
      texts.forEach(text -> document.add(new TextField(name, text, store)));
    });
    mail.values.forEach((name, value) -> document.add(
        name.equals("id")
            ? new StringField(name, value, Store.YES)
            : new KeywordField(name, value, name.equals("sender") ? Store.NO : Store.YES)));
    if (mail.sent != null) {
      document.add(new LongField("sent", mail.sent.getTime(), Store.YES));
    }
    writer.addDocument(document);
  }

  @Override
  void commit() throws IOException {
    writer.commit();
  }

  @Override
  void clear() throws IOException {
    writer.deleteAll();
    writer.commit();
  }

  private static final class Words extends Analyzer {
    @Override
    protected TokenStreamComponents createComponents(String field) {
      Tokenizer words = new WordTokenizerFactory(new HashMap<>()).create();
      return new TokenStreamComponents(words, new ASCIIFoldingFilter(new LowerCaseFilter(words)));
    }

    @Override
    public int getPositionIncrementGap(String field) {
      return 100;
    }
  }
}
