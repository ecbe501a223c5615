import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Reads a folder of mail into an index on all cores, in a JVM that has been warmed up. */
abstract class Importer {
  private static final int WARM_UP_MESSAGES = 20_000;

  abstract void add(Mail mail) throws Exception;

  /** Returns once all that was added is durable and searchable. */
  abstract void commit() throws Exception;

  abstract void clear() throws Exception;

  /** Prints the messages, and the seconds from listing the folder to the end of the commit. */
  final void run(Path root) throws Exception {
    List<Path> all = files(root);
    index(root, all.subList(0, Math.min(all.size(), WARM_UP_MESSAGES)));
    clear();
    long started = System.nanoTime();
    index(root, files(root));
    System.out.println(all.size() + " " + (System.nanoTime() - started) / 1e9);
  }

  private static List<Path> files(Path root) throws Exception {
    try (Stream<Path> found = Files.find(root, Integer.MAX_VALUE, (path, facts) -> facts.isRegularFile())) {
      return found.toList();
    }
  }

  private void index(Path root, List<Path> files) throws Exception {
    int cores = Runtime.getRuntime().availableProcessors();
    var next = new AtomicInteger();
    Callable<Void> worker = () -> {
      for (int number; (number = next.getAndIncrement()) < files.size(); ) {
        add(new Mail(root, files.get(number)));
      }
      return null;
    };
    ExecutorService workers = Executors.newFixedThreadPool(cores);
    try {
      for (var outcome : workers.invokeAll(Stream.generate(() -> worker).limit(cores).toList())) {
        outcome.get();
      }
    } finally {
      workers.shutdown();
    }
    commit();
  }
}
