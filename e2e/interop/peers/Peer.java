import com.bakdata.kafka.AbstractLargeMessageConfig;
import com.bakdata.kafka.LargeMessageRetrievingClient;
import com.bakdata.kafka.LargeMessageSerde;
import com.bakdata.kafka.LargeMessageStoringClient;
import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/** Drives the published Java serde: one JSON request a line in, one JSON reply a line out. */
final class Peer {
  private record Pair(String key, String value, String error) {}

  private record Request(
      String op,
      String topic,
      Map<String, String> properties,
      boolean keys,
      List<Pair> records,
      long offset,
      int count) {}

  private record Reply(List<Pair> records, long writeNanos, long readNanos) {
    static Reply of(List<Pair> records) {
      return new Reply(records, 0, 0);
    }
  }

  private final KafkaProducer<byte[], byte[]> producer;
  private final KafkaConsumer<byte[], byte[]> consumer;

  private Peer(String brokers) {
    Map<String, Object> config =
        Map.of("bootstrap.servers", brokers, "enable.metrics.push", false, "fetch.max.wait.ms", 20);
    producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    consumer =
        new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  public static void main(String[] args)
      throws IOException, ExecutionException, InterruptedException {
    Peer peer = new Peer(args[0]);
    Gson gson = new Gson();
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      System.out.println(gson.toJson(peer.answer(gson.fromJson(line, Request.class))));
    }
    System.exit(0);
  }

  private Reply answer(Request request) throws ExecutionException, InterruptedException {
    return switch (request.op()) {
      case "produce" -> produce(request);
      case "consume" -> consume(request);
      case "retrieve" -> retrieve(request);
      case "delete" -> delete(request);
      case "time" -> time(request);
      default -> throw new IllegalArgumentException("unknown op " + request.op());
    };
  }

  private Reply produce(Request request) throws ExecutionException, InterruptedException {
    String topic = request.topic();
    try (var keys = serde(request, true);
        var values = serde(request, false)) {
      for (Pair pair : request.records()) {
        Headers headers = new RecordHeaders();
        byte[] key = keys.serializer().serialize(topic, headers, bytes(pair.key()));
        byte[] value = values.serializer().serialize(topic, headers, bytes(pair.value()));
        producer.send(new ProducerRecord<>(topic, null, key, value, headers)).get();
      }
    }
    return Reply.of(List.of());
  }

  private Reply consume(Request request) {
    try (var keys = serde(request, true);
        var values = serde(request, false)) {
      return read(
          request,
          r -> keys.deserializer().deserialize(r.topic(), r.headers(), r.key()),
          r -> values.deserializer().deserialize(r.topic(), r.headers(), r.value()));
    }
  }

  /** Reads with the client beneath the serde, which leaves the headers in place. */
  private Reply retrieve(Request request) {
    try (LargeMessageRetrievingClient client = config(request).getRetriever()) {
      return read(
          request,
          r -> request.keys() ? client.retrieveBytes(r.key(), r.headers(), true) : r.key(),
          r -> client.retrieveBytes(r.value(), r.headers(), false));
    }
  }

  private Reply read(
      Request request,
      Function<ConsumerRecord<byte[], byte[]>, byte[]> key,
      Function<ConsumerRecord<byte[], byte[]>, byte[]> value) {
    var partition = new TopicPartition(request.topic(), 0);
    consumer.assign(List.of(partition));
    consumer.seek(partition, request.offset());
    List<Pair> pairs = new ArrayList<>();
    while (pairs.size() < request.count()) {
      for (ConsumerRecord<byte[], byte[]> r : consumer.poll(Duration.ofSeconds(1))) {
        try {
          pairs.add(new Pair(text(key.apply(r)), text(value.apply(r)), null));
        } catch (RuntimeException e) {
          pairs.add(new Pair(null, null, e + ", caused by " + e.getCause()));
        }
      }
    }
    return Reply.of(pairs);
  }

  private static Reply delete(Request request) {
    try (LargeMessageStoringClient client = config(request).getStorer()) {
      client.deleteAllFiles(request.topic());
    }
    return Reply.of(List.of());
  }

  /** Times offloading one payload count times, and then fetching each copy. */
  private static Reply time(Request request) {
    String topic = request.topic();
    byte[] payload = bytes(request.records().get(0).value());
    try (var serde = serde(request, false)) {
      List<byte[]> encoded = new ArrayList<>();
      long start = System.nanoTime();
      while (encoded.size() < request.count()) {
        encoded.add(serde.serializer().serialize(topic, new RecordHeaders(), payload));
      }
      long written = System.nanoTime();
      for (byte[] data : encoded) {
        byte[] fetched = serde.deserializer().deserialize(topic, new RecordHeaders(), data);
        if (!Arrays.equals(fetched, payload)) {
          throw new IllegalStateException("the payload came back changed");
        }
      }
      return new Reply(List.of(), written - start, System.nanoTime() - written);
    }
  }

  private static AbstractLargeMessageConfig config(Request request) {
    return new AbstractLargeMessageConfig(request.properties());
  }

  private static Serde<byte[]> serde(Request request, boolean isKey) {
    if (isKey && !request.keys()) {
      return Serdes.ByteArray();
    }
    Serde<byte[]> serde = new LargeMessageSerde<>();
    serde.configure(request.properties(), isKey);
    return serde;
  }

  private static byte[] bytes(String base64) {
    return base64 == null ? null : Base64.getDecoder().decode(base64);
  }

  private static String text(byte[] data) {
    return data == null ? null : Base64.getEncoder().encodeToString(data);
  }
}
