import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.DatanodeReportType;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/** What the programs that run Hadoop's daemons have in common. */
final class Harness {
  private static final String ANY_PORT = "127.0.0.1:0";
  private static final PrintStream ANSWERS = System.out;

  /** Carries out one line of input, and returns the line that answers it. */
  interface Orders {
    String obey(String[] words) throws Exception;
  }

  private Harness() {}

  /**
   * Prints what {@code start} returns, and then answers each line of input. The process ends at the
   * first failure or when its input closes, which Hadoop's threads would otherwise outlive.
   */
  static void run(Callable<String> start, Orders orders) {
    // Some of Hadoop's tools print reports.
    System.setOut(new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8));
    DefaultMetricsSystem.setMiniClusterMode(true);
    ExecutorService worker = Executors.newSingleThreadExecutor();
    worker.execute(() -> answer(start));
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try {
      for (String line = input.readLine(); line != null; line = input.readLine()) {
        String[] words = line.split("\t");
        worker.execute(() -> answer(() -> orders.obey(words)));
      }
    } catch (IOException failure) {
      failure.printStackTrace();
    }
    Runtime.getRuntime().halt(0);
  }

  static void answer(Callable<String> step) {
    try {
      ANSWERS.println(step.call());
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  /** Keeps the daemons on loopback and their files in a folder, and makes them quick to start. */
  static void makeSmall(Configuration settings, Path folder) {
    settings.set("hadoop.tmp.dir", folder.toString());
    settings.set("dfs.namenode.name.dir", folder.resolve("name").toUri().toString());
    settings.set("dfs.namenode.http-address", ANY_PORT);
    settings.set("dfs.datanode.address", ANY_PORT);
    settings.set("dfs.datanode.http.address", ANY_PORT);
    settings.set("dfs.datanode.ipc.address", ANY_PORT);
    settings.set("dfs.datanode.hostname", "127.0.0.1");
    settings.set("dfs.heartbeat.interval", "1");
    settings.set("dfs.namenode.safemode.extension", "0");
    settings.set("dfs.namenode.redundancy.considerLoad", "false");
    // Small enough that tests cross the end of a block and of a page of a listing.
    settings.set("dfs.blocksize", "4m");
    settings.set("dfs.ls.limit", "5");
  }

  static DataNode startDataNode(Configuration shared, Path folder) throws Exception {
    Configuration settings = new Configuration(shared);
    settings.set("dfs.datanode.data.dir", folder.toUri().toString());
    DataNode dataNode = DataNode.createDataNode(new String[0], settings);
    while (!dataNode.isDatanodeFullyStarted()) {
      Thread.sleep(50);
    }
    return dataNode;
  }

  /** Waits until files can be written to so many DataNodes. */
  static void awaitDataNodes(NameNode nameNode, int count) throws InterruptedException {
    var nodes = nameNode.getNamesystem().getBlockManager().getDatanodeManager();
    while (nameNode.isInSafeMode()
        || nodes.getDatanodeListForReport(DatanodeReportType.LIVE).stream()
                .filter(node -> node.getRemaining() > 0)
                .count()
            < count) {
      Thread.sleep(50);
    }
  }
}
