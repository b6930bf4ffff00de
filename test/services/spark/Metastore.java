import java.net.InetSocketAddress;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.TSetIpAddressProcessor;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** Hive's own metastore on one address. Its usual entry point listens on all of them. */
public class Metastore {
  public static void main(String[] args) throws Exception {
    var handler = HiveMetaStore.newRetryingHMSHandler("metastore", new HiveConf(), false);
    var socket = new TServerSocket(new InetSocketAddress(args[0], Integer.parseInt(args[1])));
    var options = new TThreadPoolServer.Args(socket).processor(new TSetIpAddressProcessor<>(handler));
    new TThreadPoolServer(options).serve();
  }
}
