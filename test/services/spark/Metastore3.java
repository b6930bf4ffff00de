import java.net.InetSocketAddress;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.metastore.TUGIBasedProcessor;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.hive.metastore.security.TUGIContainingTransport;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** Hive 3's metastore on one address, without its housekeeping. It acts as the user that a client names. */
public class Metastore3 {
  public static void main(String[] args) throws Exception {
    var conf = MetastoreConf.newMetastoreConf();
    // Makes the tables that hold locks.
    TxnDbUtil.prepDb(conf);
    var handler = RetryingHMSHandler.getProxy(conf, new HiveMetaStore.HMSHandler("metastore", conf, false), false);
    var socket = new TServerSocket(new InetSocketAddress(args[0], Integer.parseInt(args[1])));
    var options = new TThreadPoolServer.Args(socket).processor(new TUGIBasedProcessor<>(handler));
    new TThreadPoolServer(options.transportFactory(new TUGIContainingTransport.Factory())).serve();
  }
}
