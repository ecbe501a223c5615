import java.nio.file.Files;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodecFactory;

/**
 * Usage: {@code WriteSequenceFile FOLDER URL NONE|RECORD|BLOCK deflate|gzip|bzip2|snappy}.
 *
 * <p>Writes the files below FOLDER with Hadoop's own writer, each keyed by its relative path.
 */
public final class WriteSequenceFile {
  private WriteSequenceFile() {}

  public static void main(String[] arguments) throws Exception {
    java.nio.file.Path folder = java.nio.file.Path.of(arguments[0]);
    List<java.nio.file.Path> files;
    try (var tree = Files.walk(folder)) {
      files = tree.filter(Files::isRegularFile).sorted().toList();
    }
    Configuration settings = new Configuration();
    Path target = new Path(arguments[1]);
    short copies = target.getFileSystem(settings).getServerDefaults(target).getReplication();
    // Even a few messages then fill several blocks.
    settings.set("io.seqfile.compress.blocksize", "8192");
    var codec = new CompressionCodecFactory(settings).getCodecByName(arguments[3]);
    try (Writer writer =
        SequenceFile.createWriter(
            settings,
            Writer.file(target),
            Writer.replication(copies),
            Writer.keyClass(Text.class),
            Writer.valueClass(BytesWritable.class),
            Writer.compression(CompressionType.valueOf(arguments[2]), codec))) {
      for (java.nio.file.Path file : files) {
        Text key = new Text(folder.relativize(file).toString());
        writer.append(key, new BytesWritable(Files.readAllBytes(file)));
      }
    }
  }
}
