import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.util.ArrayList;
import java.util.UUID;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Runs the steps in a JSON file: statements, and what only Iceberg's Java API can do. */
public class LakeScript {
  public static void main(String[] args) throws Exception {
    var spark = SparkSession.builder().getOrCreate();
    for (JsonNode step : new ObjectMapper().readTree(new File(args[0]))) {
      System.out.println(step);
      if (step.isTextual()) {
        spark.sql(step.asText()).collectAsList();
        continue;
      }
      Table table = Spark3Util.loadIcebergTable(spark, step.get("table").asText());
      if (step.has("deleteBy")) deleteByKeys(table, step, spark);
      else addColumn(table, step);
    }
    System.exit(0);
  }

  /** Adds a column with a default, which the rows that are there then have too. */
  static void addColumn(Table table, JsonNode step) {
    var type = Types.fromPrimitiveString(step.get("type").asText());
    String text = step.get("initial").asText();
    Literal<?> initial = type.equals(Types.LongType.get()) ? Literal.of(Long.parseLong(text)) : Literal.of(text).to(type);
    table.updateSchema().addColumn(step.get("addColumn").asText(), type, initial).commit();
  }

  /** Commits an equality delete file with the query's rows: in one partition of text, or else for the whole table. */
  static void deleteByKeys(Table table, JsonNode step, SparkSession spark) throws Exception {
    var names = new ArrayList<String>();
    step.get("deleteBy").forEach(name -> names.add(name.asText()));
    var schema = table.schema().select(names);
    var file = table.io().newOutputFile(table.location() + "/data/keys-" + UUID.randomUUID() + ".parquet");
    var builder = Parquet.writeDeletes(file).forTable(table).rowSchema(schema)
        .createWriterFunc(GenericParquetWriter::create)
        .equalityFieldIds(names.stream().map(name -> schema.findField(name).fieldId()).toList());
    if (step.has("partition")) {
      var partition = GenericRecord.create(table.spec().partitionType());
      partition.set(0, step.get("partition").asText());
      builder.withSpec(table.spec()).withPartition(partition);
    } else {
      builder.withSpec(table.specs().values().stream().filter(PartitionSpec::isUnpartitioned).findFirst().get());
    }
    EqualityDeleteWriter<Record> writer = builder.buildEqualityWriter();
    try (writer) {
      for (Row row : spark.sql(step.get("rows").asText()).collectAsList()) writer.write(recordOf(row, schema.asStruct()));
    }
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
  }

  static Record recordOf(Row row, Types.StructType type) {
    var record = GenericRecord.create(type);
    for (int at = 0; at < row.length(); at++) {
      record.set(at, row.get(at) instanceof Row inner ? recordOf(inner, type.fields().get(at).type().asStructType()) : row.get(at));
    }
    return record;
  }
}
