import java.util.Map;
import org.apache.lucene.analysis.Tokenizer;
import org.apache.lucene.analysis.TokenizerFactory;
import org.apache.lucene.analysis.util.CharTokenizer;
import org.apache.lucene.util.AttributeFactory;

/** Splits text as mailquarry splits Latin text. Solr's pattern tokenizer could, but slowly. */
public final class WordTokenizerFactory extends TokenizerFactory {
  private static final int LONGEST_WORD = 4096;

  public WordTokenizerFactory(Map<String, String> arguments) {
    super(arguments);
  }

  @Override
  public Tokenizer create(AttributeFactory attributes) {
    return new CharTokenizer(attributes, LONGEST_WORD) {
      @Override
      protected boolean isTokenChar(int character) {
        return Character.isLetterOrDigit(character)
            || character >= 0x300 && Character.getType(character) == Character.NON_SPACING_MARK;
      }
    };
  }
}
