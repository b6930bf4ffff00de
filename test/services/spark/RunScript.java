import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;

/** Runs the statements in one JSON file, and writes each one's rows, as text, to another. */
public class RunScript {
  public static void main(String[] args) throws Exception {
    var json = new ObjectMapper();
    var spark = SparkSession.builder().enableHiveSupport().getOrCreate();
    var results = new ArrayList<List<List<String>>>();
    for (String statement : json.readValue(new File(args[0]), String[].class)) {
      System.out.println(statement);
      var rows = new ArrayList<List<String>>();
      for (var row : spark.sql(statement).collectAsList()) {
        var values = new ArrayList<String>();
        for (int at = 0; at < row.length(); at++) values.add(row.isNullAt(at) ? null : row.get(at).toString());
        rows.add(values);
      }
      results.add(rows);
    }
    json.writeValue(new File(args[1]), results);
    System.exit(0);
  }
}
