import java.nio.charset.StandardCharsets;
import java.sql.*;
import java.util.*;
import org.apache.hive.jdbc.HiveStatement;

/** Uses a server through Hive's JDBC driver, and prints what it saw as lines of tab-separated fields. */
public class JdbcClient {
  interface Action {
    void run() throws Exception;
  }

  static void print(String topic, Object... fields) {
    StringJoiner line = new StringJoiner("\t").add(topic);
    for (Object field : fields) line.add(String.valueOf(field));
    System.out.println(line);
  }

  static void printRows(String topic, ResultSet rows, String... columns) throws SQLException {
    try (rows) {
      while (rows.next()) {
        List<Object> fields = new ArrayList<>();
        for (String column : columns) fields.add(rows.getObject(column));
        print(topic, fields.toArray());
      }
    }
  }

  static void printFailure(String topic, Action action) throws Exception {
    try {
      action.run();
    } catch (SQLException error) {
      print(topic, error.getSQLState(), error.getClass().getSimpleName(), String.valueOf(error.getMessage()).replace('\n', ' '));
    }
  }

  static void readTypes(Statement statement, String sql) throws SQLException {
    ResultSet rows = statement.executeQuery(sql);
    ResultSetMetaData columns = rows.getMetaData();
    while (rows.next()) {
      for (int i = 1; i <= columns.getColumnCount(); i++) {
        Object value = rows.getObject(i);
        String type = columns.getColumnTypeName(i).toUpperCase();
        if (type.equals("DECIMAL")) type += "(" + columns.getPrecision(i) + "," + columns.getScale(i) + ")";
        if (rows.wasNull()) print("null", value);
        else print("value", type, value.getClass().getSimpleName(), value instanceof byte[] b ? new String(b) : value);
      }
    }
  }

  static void readLarge(Statement statement, String sql) throws SQLException {
    statement.setFetchSize(999);
    ResultSet rows = statement.executeQuery(sql);
    long count = 0;
    long wrong = 0;
    for (; rows.next(); count++) {
      String text = count % 7 > 0 ? "\u00e9" + count : null;
      boolean isRight = rows.getLong(1) == count && Objects.equals(rows.getString(2), text);
      if (!isRight || rows.getBoolean(3) != (count % 3 == 0)) wrong++;
      // Reading the log must take no rows.
      if (count == 5000) ((HiveStatement) statement).getQueryLog();
    }
    print("large", count, wrong);
  }

  static void stopQueries(Connection connection, String endless) throws Exception {
    Statement statement = connection.createStatement();
    statement.setQueryTimeout(1);
    printFailure("timedOut", () -> statement.execute(endless));
    HiveStatement other = (HiveStatement) connection.createStatement();
    other.executeAsync(endless);
    other.cancel();
    printFailure("cancelled", other::getUpdateCount);
  }

  static void browse(DatabaseMetaData catalog) throws SQLException {
    print("product", catalog.getDatabaseProductName());
    printRows("schema", catalog.getSchemas(), "TABLE_SCHEM");
    printRows("table", catalog.getTables(null, "SHOP", "%", null), "TABLE_NAME", "TABLE_TYPE");
    printRows("view", catalog.getTables(null, null, "a\\_%", new String[] {"VIEW"}), "TABLE_NAME");
    printRows("column", catalog.getColumns(null, "shop", "items", null), "ORDINAL_POSITION", "COLUMN_NAME", "DATA_TYPE",
        "TYPE_NAME", "COLUMN_SIZE", "DECIMAL_DIGITS", "REMARKS");
    printRows("function", catalog.getFunctions(null, null, "uppe_"), "FUNCTION_NAME");
    printRows("tableType", catalog.getTableTypes(), "TABLE_TYPE");
    printRows("type", catalog.getTypeInfo(), "TYPE_NAME", "DATA_TYPE");
    printRows("none", catalog.getCatalogs(), "TABLE_CAT");
    printRows("none", catalog.getPrimaryKeys(null, "shop", "items"), "COLUMN_NAME");
    printRows("none", catalog.getCrossReference(null, "shop", "items", null, "shop", "items"), "FK_NAME");
  }

  static void browseSources(Connection connection) throws Exception {
    DatabaseMetaData catalog = connection.getMetaData();
    printRows("sourceTable", catalog.getTables(null, null, "%o%d_r%s", null), "TABLE_SCHEM", "TABLE_NAME");
    printRows("sourceColumn", catalog.getColumns(null, "PG.public", "order\\_lines", "%i%"), "ORDINAL_POSITION",
        "COLUMN_NAME", "TYPE_NAME", "DECIMAL_DIGITS");
    printRows("sourceRow", connection.createStatement().executeQuery("SELECT id FROM `pg.Old.Shop`.`Orders`"), "id");
    printFailure("sourceDown", () -> catalog.getTables(null, "down.public", "%", null));
  }

  public static void main(String[] args) throws Exception {
    Properties given = new Properties();
    given.load(java.nio.file.Files.newBufferedReader(java.nio.file.Path.of(args[0]), StandardCharsets.UTF_8));
    String open = given.getProperty("open");
    try (Connection bare = DriverManager.getConnection(open + "/;auth=noSasl?dialect=standard;timezone=" + given.get("zone"))) {
      readTypes(bare.createStatement(), given.getProperty("typed"));
    }
    try (Connection connection = DriverManager.getConnection(open)) {
      Statement statement = connection.createStatement();
      readLarge(statement, given.getProperty("large"));
      printFailure("error", () -> statement.execute("SELECT nope"));
      printFailure("error", () -> statement.execute("SELECT error('no luck') FROM range(1)"));
      stopQueries(connection, given.getProperty("endless"));
      statement.execute("CREATE DATABASE shop");
      statement.execute("CREATE TABLE shop.items (id BIGINT COMMENT 'The key', price DECIMAL(9,2), tags ARRAY<INT>) STORED AS PARQUET");
      print("written", statement.executeUpdate("INSERT INTO shop.items (id, price) VALUES (1, 2.5), (2, 4), (3, NULL)"));
      statement.execute("CREATE VIEW shop.a_view AS SELECT 1 AS one");
      statement.execute("CREATE VIEW shop.all_items AS SELECT * FROM shop.items");
      browse(connection.getMetaData());
      browseSources(connection);
    }
    try (Connection secure = DriverManager.getConnection(given.getProperty("secure"), "ana", given.getProperty("password"))) {
      PreparedStatement statement = secure.prepareStatement("SELECT price, ? AS note FROM items WHERE id = ?");
      statement.setString(1, "it's");
      statement.setLong(2, 1);
      printRows("secure", statement.executeQuery(), "price", "note");
      print("session", secure.getSchema(), secure.isValid(5));
    }
    printFailure("refused", () -> DriverManager.getConnection(given.getProperty("secure"), "ana", "wrong"));
    printFailure("refused", () -> DriverManager.getConnection(open + "/nowhere"));
  }
}
