import java.io.DataOutputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.qjournal.server.JournalNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.hdfs.server.namenode.ha.BootstrapStandby;
import org.apache.hadoop.hdfs.tools.DFSHAAdmin;
import org.apache.hadoop.hdfs.tools.DFSZKFailoverController;
import org.apache.hadoop.hdfs.tools.NNHAServiceTarget;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/**
 * Usage: {@code Site FOLDER NAME}.
 *
 * <p>One machine of a cluster with automatic failover, and perhaps Kerberos. FOLDER holds {@code
 * conf/hdfs-site.xml} and any {@code krb5.conf}. Lines of input say what to run; see {@link #obey}.
 */
public final class Site {
  private static final int TIMEOUT_MILLISECONDS = 120_000;

  private final Configuration settings = new HdfsConfiguration();
  private final Path folder;
  private final String name;
  private NameNode nameNode;

  private Site(Path site, String name) {
    this.name = name;
    folder = site.resolve(name);
    System.setProperty("java.security.krb5.conf", site.resolve("krb5.conf").toString());
    settings.addResource(new org.apache.hadoop.fs.Path(site.resolve("conf/hdfs-site.xml").toUri()));
    Harness.makeSmall(settings, folder);
    UserGroupInformation.setConfiguration(settings);
  }

  public static void main(String[] arguments) {
    Harness.run(() -> "ready", new Site(Path.of(arguments[0]), arguments[1])::obey);
  }

  private String obey(String[] words) throws Exception {
    switch (words[0]) {
      case "zookeeper" -> startZooKeeper(Integer.parseInt(words[1]));
      case "journalnode" -> startJournalNode(words[1]);
      case "datanode" -> Harness.startDataNode(settings, folder.resolve("data"));
      case "format" -> format();
      case "bootstrap" -> require(BootstrapStandby.run(new String[0], nameNodeSettings()));
      case "namenode" -> startNameNode();
      case "await-datanode" -> Harness.awaitDataNodes(nameNode, 1);
      case "is-active" -> {
        return String.valueOf(nameNode.isActiveState());
      }
      case "take-over" -> takeOver();
      case "home" -> makeHome(words[1]);
      case "token" -> fetchToken(words[1], words[2], URI.create(words[3]), Path.of(words[4]));
      case "cancel" -> cancelTokens(words[1], words[2], Path.of(words[3]));
      default -> throw new IllegalArgumentException(words[0]);
    }
    return "done";
  }

  private void startZooKeeper(int port) throws Exception {
    var data = Files.createDirectories(folder.resolve("zookeeper")).toFile();
    ServerCnxnFactory.createFactory(new InetSocketAddress("127.0.0.1", port), 10)
        .startup(new ZooKeeperServer(data, data, 1000));
  }

  private void startJournalNode(String port) throws Exception {
    Configuration own = new Configuration(settings);
    own.set("dfs.journalnode.rpc-address", "localhost:" + port);
    own.set("dfs.journalnode.http-address", "localhost:0");
    own.set("dfs.journalnode.edits.dir", folder.resolve("journal" + port).toString());
    JournalNode node = new JournalNode();
    node.setConf(own);
    node.start();
  }

  private Configuration nameNodeSettings() {
    Configuration own = new Configuration(settings);
    own.set("dfs.ha.namenode.id", name);
    return own;
  }

  private void format() throws Exception {
    NameNode.format(nameNodeSettings());
    require(DFSZKFailoverController.create(nameNodeSettings()).run(new String[] {"-formatZK"}));
  }

  private void startNameNode() throws Exception {
    nameNode = NameNode.createNameNode(new String[0], nameNodeSettings());
    DFSZKFailoverController controller = DFSZKFailoverController.create(nameNodeSettings());
    new Thread(() -> Harness.answer(() -> "ended: " + controller.run(new String[0]))).start();
  }

  /** What {@code hdfs haadmin -failover} does. */
  private void takeOver() throws Exception {
    Configuration own = DFSHAAdmin.addSecurityConfiguration(settings);
    new NNHAServiceTarget(own, own.get("dfs.nameservices"), name)
        .getZKFCProxy(own, TIMEOUT_MILLISECONDS)
        .gracefulFailover();
  }

  private void makeHome(String user) throws Exception {
    var home = new org.apache.hadoop.fs.Path("/user/" + user);
    FileSystem files = FileSystem.get(settings);
    files.mkdirs(home.getParent());
    files.mkdirs(home, new FsPermission("700"));
    files.setOwner(home, user, null);
  }

  /** What Spark's driver does for its executors. */
  private void fetchToken(String user, String keytab, URI url, Path file) throws Exception {
    Credentials tokens = new Credentials();
    as(user, keytab, () -> FileSystem.get(url, settings).addDelegationTokens(user, tokens));
    try (var output = new DataOutputStream(Files.newOutputStream(file))) {
      tokens.writeTokenStorageToStream(output);
    }
  }

  private void cancelTokens(String user, String keytab, Path file) throws Exception {
    for (var token : Credentials.readTokenStorageFile(file.toFile(), settings).getAllTokens()) {
      as(
          user,
          keytab,
          () -> {
            token.cancel(settings);
            return null;
          });
    }
  }

  private static void as(String user, String keytab, PrivilegedExceptionAction<?> action)
      throws Exception {
    UserGroupInformation.loginUserFromKeytabAndReturnUGI(user, keytab).doAs(action);
  }

  private static void require(int status) {
    if (status != 0) {
      throw new IllegalStateException("exit status " + status);
    }
  }
}
