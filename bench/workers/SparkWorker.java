import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The other side of engines/worker.ts. Its argument is the tables' folders, as JSON. */
public class SparkWorker {
  public static void main(String[] args) throws Exception {
    var json = new ObjectMapper();
    var replies = System.out;
    System.setOut(System.err);
    var spark = SparkSession.builder().getOrCreate();
    spark.sparkContext().setLogLevel("ERROR");
    for (var table : json.readTree(args[0]).properties()) {
      spark.read().parquet(table.getValue().asText()).createOrReplaceTempView(table.getKey());
    }
    replies.println("{}");
    var requests = new BufferedReader(new InputStreamReader(System.in));
    List<Row> rows = List.of();
    for (String line; (line = requests.readLine()) != null; ) {
      String sql = json.readValue(line, String.class);
      Object reply;
      try {
        long start = System.nanoTime();
        if (sql != null) rows = spark.sql(sql).collectAsList();
        reply = sql != null ? Map.of("ms", (System.nanoTime() - start) / 1e6) : rows.stream().map(SparkWorker::texts).toList();
      } catch (Exception error) {
        reply = Map.of("error", error.toString());
      }
      replies.println(json.writeValueAsString(reply));
    }
    System.exit(0);
  }

  static List<String> texts(Row row) {
    return IntStream.range(0, row.length()).mapToObj(at -> Objects.toString(row.get(at), null)).toList();
  }
}
