import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.EnumSet;
import javax.servlet.DispatcherType;
import org.apache.solr.client.solrj.SolrClient;
import org.apache.solr.client.solrj.embedded.EmbeddedSolrServer;
import org.apache.solr.common.SolrInputDocument;
import org.apache.solr.servlet.CoreContainerProvider;
import org.apache.solr.servlet.SolrDispatchFilter;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.servlet.FilterHolder;
import org.eclipse.jetty.servlet.ServletContextHandler;

/**
 * Usage: {@code SolrPeer HOME import MAIL_FOLDER} or {@code SolrPeer HOME serve}, with the index in
 * the property mail.data.
 *
 * <p>Import hands documents to Solr inside the JVM, which spares it the network. The server prints
 * its URL, and ends when standard input closes.
 */
public final class SolrPeer extends Importer {
  private static final long LONGEST_START_MILLISECONDS = 600_000;

  private final SolrClient solr;

  private SolrPeer(SolrClient solr) {
    this.solr = solr;
  }

  public static void main(String[] arguments) throws Exception {
    Path home = Path.of(arguments[0]);
    if (arguments[1].equals("serve")) {
      serve(home);
      return;
    }
    try (var solr = new EmbeddedSolrServer(home, "mail")) {
      new SolrPeer(solr).run(Path.of(arguments[2]));
    }
  }

  private static void serve(Path home) throws Exception {
    System.setProperty("solr.solr.home", home.toString());
    var solr = new ServletContextHandler();
    solr.setContextPath("/solr");
    solr.addEventListener(new CoreContainerProvider());
    var dispatcher = new SolrDispatchFilter();
    solr.addFilter(new FilterHolder(dispatcher), "/*", EnumSet.of(DispatcherType.REQUEST));
    var server = new Server(new InetSocketAddress("127.0.0.1", 0));
    server.setHandler(solr);
    server.start();
    dispatcher.getCores().waitForLoadingCoresToFinish(LONGEST_START_MILLISECONDS);
    System.out.println("http://127.0.0.1:" + ((ServerConnector) server.getConnectors()[0]).getLocalPort() + "/");
    System.in.transferTo(OutputStream.nullOutputStream());
    Runtime.getRuntime().halt(0);
  }

  @Override
  void add(Mail mail) throws Exception {
    var document = new SolrInputDocument();
    mail.texts.forEach(document::setField);
    mail.values.forEach(document::setField);
    if (mail.sent != null) {
      document.setField("sent", mail.sent);
    }
    solr.add(document);
  }

  @Override
  void commit() throws Exception {
    solr.commit();
  }

  @Override
  void clear() throws Exception {
    solr.deleteByQuery("*:*");
    solr.commit();
  }
}
