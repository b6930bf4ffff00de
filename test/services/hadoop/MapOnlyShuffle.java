import java.nio.ByteBuffer;
import org.apache.hadoop.yarn.server.api.ApplicationInitializationContext;
import org.apache.hadoop.yarn.server.api.ApplicationTerminationContext;
import org.apache.hadoop.yarn.server.api.AuxiliaryService;

/**
 * MapReduce starts no task on a node without a shuffle service, and Hadoop's own always listens on every interface.
 * Map-only jobs never call it, so this one only reports a port.
 */
public class MapOnlyShuffle extends AuxiliaryService {
  public MapOnlyShuffle() {
    super("mapreduce_shuffle");
  }

  @Override
  public void initializeApplication(ApplicationInitializationContext context) {}

  @Override
  public void stopApplication(ApplicationTerminationContext context) {}

  @Override
  public ByteBuffer getMetaData() {
    return ByteBuffer.allocate(Integer.BYTES);
  }
}
