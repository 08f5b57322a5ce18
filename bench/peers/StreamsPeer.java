import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.serialization.Serdes;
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
 * <p>The topics that {@link StreamsRunner} is given are the input and the output.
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
    StreamsRunner.run(args, topics -> new StreamsPeer().topology(topics[0], topics[1]));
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
