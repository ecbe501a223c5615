import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.queries.intervals.IntervalQuery;
import org.apache.lucene.queries.intervals.Intervals;
import org.apache.lucene.queries.intervals.IntervalsSource;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.TopScoreDocCollectorManager;
import org.apache.lucene.store.FSDirectory;
import org.apache.lucene.util.BytesRef;

/**
 * Usage: {@code IntervalRounds INDEX QUERIES ROUNDS}.
 *
 * <p>A line of QUERIES is {@code gas,power 10 pric*}: alternatives, a distance and alternatives. For
 * each it prints the exact total, and the median milliseconds to that and the best 20: on one thread
 * or on all cores, whichever is faster.
 */
public final class IntervalRounds {
  private static final int MOST_TERMS = 1_000_000;
  private static final long WARM_UP_NANOSECONDS = 10_000_000_000L;

  private IntervalRounds() {}

  public static void main(String[] arguments) throws IOException {
    IndexSearcher.setMaxClauseCount(MOST_TERMS);
    IndexSearcher.setDefaultQueryCache(null);
    List<String> queries = Files.readAllLines(Path.of(arguments[1]), UTF_8);
    int rounds = Integer.parseInt(arguments[2]);
    ExecutorService cores = Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());
    try (var reader = DirectoryReader.open(FSDirectory.open(Path.of(arguments[0])))) {
      var alone = new IndexSearcher(reader);
      var together = new IndexSearcher(reader, cores);
      for (long started = System.nanoTime(); System.nanoTime() - started < WARM_UP_NANOSECONDS; ) {
        for (String query : queries) {
          total(alone, query);
          total(together, query);
        }
      }
      for (String query : queries) {
        double best = Math.min(median(alone, query, rounds), median(together, query, rounds));
        System.out.println(total(alone, query) + " " + best);
      }
    } finally {
      cores.shutdown();
    }
  }

  private static double median(IndexSearcher searcher, String query, int rounds) throws IOException {
    double[] milliseconds = new double[rounds];
    for (int round = 0; round < rounds; round++) {
      long started = System.nanoTime();
      total(searcher, query);
      milliseconds[round] = (System.nanoTime() - started) / 1e6;
    }
    Arrays.sort(milliseconds);
    return milliseconds[rounds / 2];
  }

  private static long total(IndexSearcher searcher, String query) throws IOException {
    String[] parts = query.split(" ");
    IntervalsSource pair = Intervals.unordered(any(parts[0]), any(parts[2]));
    var near = new IntervalQuery("body", Intervals.maxgaps(Integer.parseInt(parts[1]) - 1, pair));
    return searcher.search(near, new TopScoreDocCollectorManager(20, null, Integer.MAX_VALUE)).totalHits.value;
  }

  private static IntervalsSource any(String alternatives) {
    return Intervals.or(Arrays.stream(alternatives.split(",")).map(IntervalRounds::term).toList());
  }

  private static IntervalsSource term(String text) {
    return text.endsWith("*")
        ? Intervals.prefix(new BytesRef(text.substring(0, text.length() - 1)), MOST_TERMS)
        : Intervals.term(text);
  }
}
