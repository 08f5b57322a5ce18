import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.api.ContextualFixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/**
 * TF-IDF the classic way: a record per document and term, repartitioned by term, counted in a state
 * store and scored once, against the documents seen so far.
 *
 * <p>The arguments are the brokers and a state folder. Each line of input names an application id,
 * an input topic and an output topic. The program prints a line once that topology runs, and closes
 * it and prints another at the next line of input. So one JVM serves a warm-up and the timed runs.
 */
public final class StreamsPeer {
  private static final String STORE = "document-frequencies";
  private static final int TEXT_FIELD = 2;
  private static final int MAX_TERM_BYTES = 255;

  /** N. Several instances would need a topic for it; one gets it for nothing. */
  private final AtomicLong documents = new AtomicLong();

  private StreamsPeer() {}

  /** Runs one topology after another, until the input ends. */
  public static void main(String[] args) throws IOException {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] names = line.split(" ");
      Topology topology = new StreamsPeer().topology(names[1], names[2]);
      try (var streams = new KafkaStreams(topology, settings(args[0], args[1], names[0]))) {
        streams.setStateListener(
            (state, before) -> {
              if (state == KafkaStreams.State.RUNNING && before != state) {
                System.out.println("running");
              }
            });
        streams.start();
        input.readLine();
      }
      System.out.println("closed");
    }
  }

  /** Tuned for throughput, with termflow's delivery guarantee and compression. */
  private static Properties settings(String brokers, String stateDir, String id) {
    var settings = new Properties();
    settings.put("application.id", id);
    settings.put("bootstrap.servers", brokers);
    settings.put("state.dir", stateDir);
    settings.put("processing.guarantee", "at_least_once");
    settings.put("num.stream.threads", Runtime.getRuntime().availableProcessors());
    settings.put("statestore.cache.max.bytes", 64 << 20);
    settings.put("producer.compression.type", "snappy");
    settings.put("producer.batch.size", 256 << 10);
    settings.put("producer.linger.ms", 100);
    // The benchmark weighs the repartition topic afterwards.
    settings.put("repartition.purge.interval.ms", Long.MAX_VALUE / 2);
    return settings;
  }

  private Topology topology(String input, String output) {
    var builder = new StreamsBuilder();
    builder.addStateStore(
        Stores.keyValueStoreBuilder(
                Stores.persistentKeyValueStore(STORE), Serdes.String(), Serdes.Long())
            .withCachingEnabled());
    builder.stream(input, Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
        .flatMap(this::termFrequencies)
        .repartition(Repartitioned.with(Serdes.String(), Serdes.ByteArray()))
        .processValues(Scorer::new, STORE)
        .to(output, Produced.with(Serdes.String(), Serdes.ByteArray()));
    return builder.build();
  }

  /** Returns a record for each term, whose value is the term frequency and the document's id. */
  private List<KeyValue<String, byte[]>> termFrequencies(byte[] id, byte[] document) {
    documents.incrementAndGet();
    Map<String, Integer> counts = countTerms(text(document));
    double largest = counts.values().stream().mapToInt(Integer::intValue).max().orElse(1);
    List<KeyValue<String, byte[]>> records = new ArrayList<>(counts.size());
    counts.forEach(
        (term, count) -> {
          var value = ByteBuffer.allocate(Double.BYTES + id.length);
          records.add(KeyValue.pair(term, value.putDouble(count / largest).put(id).array()));
        });
    return records;
  }

  /** Reads the text of an inline termflow.v1.Document, whose fields all have a length. */
  private static String text(byte[] document) {
    var fields = ByteBuffer.wrap(document).position(1);
    while (true) {
      int number = varint(fields) >>> 3;
      int length = varint(fields);
      if (number == TEXT_FIELD) {
        return new String(document, fields.position(), length, StandardCharsets.UTF_8);
      }
      fields.position(fields.position() + length);
    }
  }

  private static int varint(ByteBuffer buffer) {
    int next = buffer.get();
    return next >= 0 ? next : (next & 0x7f) | varint(buffer) << 7;
  }

  /** The plain analyzer: split at white space, lower-case, trim all but a-z and 0-9. */
  private static Map<String, Integer> countTerms(String original) {
    String text = original.toLowerCase(Locale.ROOT);
    Map<String, Integer> counts = new HashMap<>();
    int start = -1;
    int end = -1;
    for (int i = 0; i <= text.length(); i++) {
      char c = i < text.length() ? text.charAt(i) : ' ';
      if (c >= 'a' && c <= 'z' || c >= '0' && c <= '9') {
        start = start < 0 ? i : start;
        end = i + 1;
      } else if (start >= 0 && (c == ' ' || c >= '\t' && c <= '\r')) {
        String term = text.substring(start, end);
        if (term.length() * 3 <= MAX_TERM_BYTES
            || term.getBytes(StandardCharsets.UTF_8).length <= MAX_TERM_BYTES) {
          counts.merge(term, 1, Integer::sum);
        }
        start = -1;
      }
    }
    return counts;
  }

  /** Turns a term frequency into the document frequency so far, the score and the id. */
  private final class Scorer extends ContextualFixedKeyProcessor<String, byte[], byte[]> {
    private KeyValueStore<String, Long> frequencies;

    @Override
    public void process(FixedKeyRecord<String, byte[]> record) {
      if (frequencies == null) {
        frequencies = context().getStateStore(STORE);
      }
      Long before = frequencies.get(record.key());
      long df = before == null ? 1 : before + 1;
      frequencies.put(record.key(), df);
      var value = ByteBuffer.wrap(record.value());
      double score = value.getDouble() * Math.log((double) documents.get() / df);
      var scored = ByteBuffer.allocate(Integer.BYTES + value.capacity());
      scored.putInt((int) df).putDouble(score).put(value);
      context().forward(record.withValue(scored.array()));
    }
  }
}
