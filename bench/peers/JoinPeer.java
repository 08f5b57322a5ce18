import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.StreamJoined;

/**
 * A windowed inner join of searches and openings by the search's id, with a record for each pair.
 * The topics that {@link StreamsRunner} is given are the searches, the openings and the output.
 */
public final class JoinPeer {
  private static final JoinWindows WINDOWS =
      JoinWindows.ofTimeDifferenceAndGrace(Duration.ofMinutes(30), Duration.ofMinutes(10));
  private static final Serde<byte[]> BYTES = Serdes.ByteArray();
  private static final int SEARCH_FIELD = 1;
  private static final int OPENING_FIELD = 5;

  private JoinPeer() {}

  /** Runs one topology after another, until the input ends. */
  public static void main(String[] args) throws IOException {
    StreamsRunner.run(args, topics -> topology(topics[0], topics[1], topics[2]));
  }

  private static Topology topology(String searches, String openings, String output) {
    var builder = new StreamsBuilder();
    // RocksDB, the default. The in-memory store visits every timestamp of the window in a look-up.
    var stores = StreamJoined.with(BYTES, BYTES, BYTES);
    var bytes = Consumed.with(BYTES, BYTES);
    builder.stream(searches, bytes)
        .join(builder.stream(openings, bytes), JoinPeer::pair, WINDOWS, stores)
        .to(output, Produced.with(BYTES, BYTES));
    return builder.build();
  }

  /** Nests two inline messages in an inline termflow.v1.JoinedSearch, without parsing them. */
  private static byte[] pair(byte[] search, byte[] opening) {
    var joined = new ByteArrayOutputStream(search.length + opening.length + 8);
    joined.write(0);
    nest(joined, SEARCH_FIELD, search);
    nest(joined, OPENING_FIELD, opening);
    return joined.toByteArray();
  }

  private static void nest(ByteArrayOutputStream message, int field, byte[] inline) {
    message.write(field << 3 | 2);
    int length = inline.length - 1;
    for (; length > 0x7f; length >>>= 7) {
      message.write(length | 0x80);
    }
    message.write(length);
    message.write(inline, 1, inline.length - 1);
  }
}
