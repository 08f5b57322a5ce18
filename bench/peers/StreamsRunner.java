import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Properties;
import java.util.function.Function;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;

/**
 * Runs a peer's topology again and again, so that one JVM serves a warm-up and the timed runs.
 *
 * <p>The arguments are the brokers and a state folder. Each line of input has an application id,
 * the producer's linger in milliseconds and the topics. The program prints a line once the topology
 * runs, and closes it and prints another at the next line of input.
 */
final class StreamsRunner {
  private StreamsRunner() {}

  /** Runs until the input ends. The function gives the topology for a line's topics. */
  static void run(String[] args, Function<String[], Topology> topology) throws IOException {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] words = line.split(" ", 3);
      Properties settings = settings(args[0], args[1], words[0], words[1]);
      var streams = new KafkaStreams(topology.apply(words[2].split(" ")), settings);
      streams.setStateListener(
          (state, before) -> {
            if (state == KafkaStreams.State.RUNNING && before != state) {
              System.out.println("running");
            }
          });
      streams.start();
      input.readLine();
      // By default it stays in its group, and a successor waits out the session timeout.
      streams.close(CloseOptions.groupMembershipOperation(GroupMembershipOperation.LEAVE_GROUP));
      System.out.println("closed");
    }
  }

  /** Tuned for throughput, with termflow's delivery guarantee and compression. */
  private static Properties settings(String brokers, String stateDir, String id, String linger) {
    var settings = new Properties();
    settings.put("application.id", id);
    settings.put("bootstrap.servers", brokers);
    settings.put("state.dir", stateDir);
    settings.put("processing.guarantee", "at_least_once");
    settings.put("num.stream.threads", Runtime.getRuntime().availableProcessors());
    settings.put("statestore.cache.max.bytes", 64 << 20);
    settings.put("producer.compression.type", "snappy");
    settings.put("producer.batch.size", 256 << 10);
    settings.put("producer.linger.ms", linger);
    // The benchmark weighs the repartition topic afterwards.
    settings.put("repartition.purge.interval.ms", Long.MAX_VALUE / 2);
    return settings;
  }
}
