import com.github.luben.zstd.Zstd;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Files;
import java.sql.Timestamp;
import java.util.Map;
import java.util.Random;
import java.util.TimeZone;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.ql.exec.vector.*;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.*;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.util.ReflectionUtils;
import org.apache.orc.*;
import org.apache.orc.impl.DateUtils;

/** Writes ORC files and SequenceFiles into the working folder with Java's own writers. Its arguments are times on a clock. */
public class HadoopFiles {
  static final Configuration CONF = new Configuration();

  public static void main(String[] times) throws Exception {
    CONF.set("fs.file.impl", "org.apache.hadoop.fs.RawLocalFileSystem");
    CONF.setInt("io.seqfile.compress.blocksize", 3000);
    writeTimes("gregorian", times, true);
    for (String zone : "UTC America/Los_Angeles Asia/Kolkata Australia/Lord_Howe Europe/Amsterdam GMT-03:30 PST".split(" ")) {
      TimeZone.setDefault(TimeZone.getTimeZone(zone));
      writeTimes(zone.replaceAll("\\W", "_"), times, false);
    }
    for (String codec : "NONE ZLIB SNAPPY LZ4 ZSTD LZO".split(" ")) writeNumbers(CompressionKind.valueOf(codec));
    var keys = new InMemoryKeystore().addKey("key", EncryptionAlgorithm.AES_CTR_128, new byte[16]);
    writeOrc("encrypted.orc", "a:int", 1, options -> options.setKeyProvider(keys).encrypt("key:a"), (columns, row) -> {});

    writeSequence("none", CompressionType.NONE, null, false);
    writeSequence("bytes", CompressionType.NONE, null, true);
    var codecs = Map.of("zlib", DefaultCodec.class, "gzip", GzipCodec.class, "snappy", SnappyCodec.class,
        "bzip2", BZip2Codec.class, "lz4", Lz4Codec.class, "zstd", PortableZstd.class);
    for (var codec : codecs.entrySet()) {
      for (var type : new CompressionType[] {CompressionType.RECORD, CompressionType.BLOCK})
        writeSequence(codec.getKey() + "_" + type, type, ReflectionUtils.newInstance(codec.getValue(), CONF), false);
    }
  }

  /** `fill` sets the first place of each column. */
  static void writeOrc(String name, String fields, int rows, UnaryOperator<OrcFile.WriterOptions> choose,
      BiConsumer<ColumnVector[], Integer> fill) throws IOException {
    var schema = TypeDescription.fromString("struct<" + fields + ">");
    try (var writer = OrcFile.createWriter(new Path(name), choose.apply(OrcFile.writerOptions(CONF).setSchema(schema)))) {
      var batch = schema.createRowBatch(1);
      for (int row = 0; row < rows; row++) {
        batch.reset();
        batch.size = 1;
        fill.accept(batch.cols, row);
        writer.addRowBatch(batch);
      }
    }
  }

  static void writeTimes(String name, String[] times, boolean isGregorian) throws IOException {
    writeOrc("times/" + name, "moment:timestamp,day:date,instant:timestamp with local time zone", times.length,
        options -> options.setProlepticGregorian(isGregorian), (columns, row) -> {
          var zone = TimeZone.getDefault();
          for (int at : new int[] {0, 2}) {
            TimeZone.setDefault(at == 0 ? zone : TimeZone.getTimeZone("UTC"));
            ((TimestampColumnVector) columns[at]).changeCalendar(false, false);
            ((TimestampColumnVector) columns[at]).set(0, Timestamp.valueOf(times[row]));
          }
          TimeZone.setDefault(zone);
          ((DateColumnVector) columns[1]).changeCalendar(isGregorian, false);
          ((DateColumnVector) columns[1]).vector[0] = DateUtils.parseDate(times[row].substring(0, 10), isGregorian);
        });
  }

  /** The same rows go to a CSV file. Hive's decimals drop their last zeros, so their scales vary. */
  static void writeNumbers(CompressionKind codec) throws IOException {
    var random = new Random(codec.ordinal());
    var csv = new StringBuilder();
    long[] run = new long[4];
    UnaryOperator<OrcFile.WriterOptions> choose = options -> options.compress(codec).bufferSize(1000).enforceBufferSize()
        .stripeSize(10_000).bloomFilterColumns("big").encodingStrategy(OrcFile.EncodingStrategy.values()[codec.ordinal() % 2])
        .version(codec == CompressionKind.SNAPPY ? OrcFile.Version.V_0_11 : OrcFile.Version.V_0_12);
    writeOrc("numbers_" + codec + ".orc", "big:bigint,price:decimal(18,9),wide:decimal(38,20),code:char(5)", 12_000, choose, (columns, row) -> {
      if (row % 100 == 0) {
        for (int at = 0; at < 3; at++) run[at] = random.nextLong() >> (2 + random.nextInt(62));
        run[3] = random.nextInt(4);
      }
      long noise = random.nextLong() & Math.abs(run[1]);
      if (run[3] < 2) run[0] += (run[3] == 0 ? run[1] : Long.signum(run[1]) * noise) >> 8;
      long big = run[3] < 2 ? run[0] : run[0] + (run[3] == 2 || row % 45 == 0 ? noise : random.nextInt(50));
      ((LongColumnVector) columns[0]).vector[0] = big;
      csv.append(big);
      for (int at = 1; at < 3; at++) {
        var digits = new BigInteger(random.nextInt(at == 1 ? 29 : 59), random).multiply(BigInteger.valueOf(random.nextBoolean() ? 1 : -1));
        var value = new BigDecimal(digits, random.nextInt(at == 1 ? 10 : 21));
        ((DecimalColumnVector) columns[at]).set(0, HiveDecimal.create(value));
        csv.append(',').append(value.toPlainString());
      }
      String code = "é x".repeat(row % 2) + row % 7;
      ((BytesColumnVector) columns[3]).setVal(0, code.getBytes());
      csv.append(',').append(code).append('\n');
    });
    Files.writeString(java.nio.file.Path.of("numbers_" + codec + ".csv"), csv);
  }

  /** A row is its number and a text with a line feed. The last is longer than a codec's buffer, and an empty one follows. */
  static void writeSequence(String name, CompressionType type, CompressionCodec codec, boolean hasBytes) throws IOException {
    try (var writer = SequenceFile.createWriter(CONF, SequenceFile.Writer.file(new Path("sequences/" + name + "/000000_0")),
        SequenceFile.Writer.keyClass(BytesWritable.class), SequenceFile.Writer.valueClass(hasBytes ? BytesWritable.class : Text.class),
        SequenceFile.Writer.metadata(new SequenceFile.Metadata(new java.util.TreeMap<>(Map.of(new Text("a"), new Text("b"))))),
        SequenceFile.Writer.compression(type, codec))) {
      var digits = new StringBuilder();
      for (int at = 0; digits.length() < 300_000; at++) digits.append(at);
      for (int row = 0; row <= 200; row++) {
        String text = row == 200 ? "" : row + "|é\n" + digits.substring(0, row == 199 ? 300_000 : row);
        writer.append(new BytesWritable(new byte[row % 3]), hasBytes ? new BytesWritable(text.getBytes()) : new Text(text));
        if (row % 30 == 0) writer.sync();
      }
    }
  }

  /** Hadoop's own codec needs its native library. It writes plain frames, as this does. */
  public static class PortableZstd extends DefaultCodec {
    @Override
    public CompressionOutputStream createOutputStream(OutputStream target, Compressor unused) {
      var held = new ByteArrayOutputStream();
      return new CompressionOutputStream(target) {
        public void write(int one) { held.write(one); }
        public void write(byte[] bytes, int start, int length) { held.write(bytes, start, length); }
        public void resetState() {}
        public void finish() throws IOException {
          out.write(Zstd.compress(held.toByteArray()));
          held.reset();
        }
      };
    }
  }
}
