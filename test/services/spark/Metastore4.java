import java.net.InetSocketAddress;
import org.apache.hadoop.hive.metastore.HMSHandler;
import org.apache.hadoop.hive.metastore.HMSHandlerProxyFactory;
import org.apache.hadoop.hive.metastore.TUGIBasedProcessor;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.hive.metastore.security.TUGIContainingTransport;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** Hive 4's metastore on one address, without its housekeeping. It acts as the user that a client names. */
public class Metastore4 {
  public static void main(String[] args) throws Exception {
    var conf = MetastoreConf.newMetastoreConf();
    var handler = HMSHandlerProxyFactory.getProxy(conf, new HMSHandler("metastore", conf), false);
    var socket = new TServerSocket(new InetSocketAddress(args[0], Integer.parseInt(args[1])));
    var options = new TThreadPoolServer.Args(socket).processor(new TUGIBasedProcessor<>(handler));
    new TThreadPoolServer(options.transportFactory(new TUGIContainingTransport.Factory())).serve();
  }
}
