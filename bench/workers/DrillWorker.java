import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The other side of engines/worker.ts. Its arguments are statements to run first. */
public class DrillWorker {
  public static void main(String[] args) throws Exception {
    var json = new ObjectMapper();
    var replies = System.out;
    System.setOut(System.err);
    Class.forName("org.apache.drill.jdbc.Driver");
    var statement = DriverManager.getConnection("jdbc:drill:zk=local").createStatement();
    for (String sql : args) rowsOf(statement, sql);
    replies.println("{}");
    var requests = new BufferedReader(new InputStreamReader(System.in));
    List<List<String>> rows = List.of();
    for (String line; (line = requests.readLine()) != null; ) {
      String sql = json.readValue(line, String.class);
      Object reply;
      try {
        long start = System.nanoTime();
        if (sql != null) rows = rowsOf(statement, sql);
        reply = sql != null ? Map.of("ms", (System.nanoTime() - start) / 1e6) : rows;
      } catch (SQLException error) {
        reply = Map.of("error", error.getMessage());
      }
      replies.println(json.writeValueAsString(reply));
    }
    System.exit(0);
  }

  static List<List<String>> rowsOf(Statement statement, String sql) throws SQLException {
    var rows = new ArrayList<List<String>>();
    try (var result = statement.executeQuery(sql)) {
      int width = result.getMetaData().getColumnCount();
      while (result.next()) {
        var row = new ArrayList<String>();
        for (int at = 1; at <= width; at++) row.add(Objects.toString(result.getObject(at), null));
        rows.add(row);
      }
    }
    return rows;
  }
}
