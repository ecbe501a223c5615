import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;

/**
 * Usage: {@code Cluster FOLDER [DATANODES REPLICATION PORT]}.
 *
 * <p>Runs a NameNode and DataNodes on loopback, with their data in FOLDER, and prints the URL once
 * files can be written. It then obeys the lines {@code stop N} and {@code start N} for a DataNode.
 */
public final class Cluster {
  private final Configuration settings = new HdfsConfiguration();
  private final Path folder;
  private final DataNode[] dataNodes;

  private Cluster(Path folder, int dataNodeCount, String replication, String port) {
    this.folder = folder;
    dataNodes = new DataNode[dataNodeCount];
    Harness.makeSmall(settings, folder);
    settings.set("fs.defaultFS", "hdfs://127.0.0.1:" + port);
    settings.set("dfs.namenode.rpc-address", "127.0.0.1:" + port);
    settings.set("dfs.replication", replication);
  }

  public static void main(String[] arguments) {
    Path folder = Path.of(arguments[0]).toAbsolutePath();
    Cluster cluster =
        arguments.length > 1
            ? new Cluster(folder, Integer.parseInt(arguments[1]), arguments[2], arguments[3])
            : new Cluster(folder, 1, "1", "0");
    Harness.run(cluster::start, cluster::obey);
  }

  private String start() throws Exception {
    if (!Files.exists(folder.resolve("name"))) {
      NameNode.format(settings);
    }
    NameNode nameNode = NameNode.createNameNode(new String[0], settings);
    String address = "127.0.0.1:" + nameNode.getNameNodeAddress().getPort();
    settings.set("dfs.namenode.rpc-address", address);
    for (int number = 0; number < dataNodes.length; number++) {
      dataNodes[number] = Harness.startDataNode(settings, folder.resolve("data" + number));
    }
    Harness.awaitDataNodes(nameNode, dataNodes.length);
    return "hdfs://" + address;
  }

  private String obey(String[] words) throws Exception {
    int number = Integer.parseInt(words[1]);
    switch (words[0]) {
      // The NameNode is not told, and goes on offering the DataNode for ten minutes.
      case "stop" -> dataNodes[number].shutdown();
      case "start" ->
          dataNodes[number] = Harness.startDataNode(settings, folder.resolve("data" + number));
      default -> throw new IllegalArgumentException(words[0]);
    }
    return "done";
  }
}
