import com.bakdata.kafka.LargeMessageSerializer;
import com.google.gson.Gson;
import com.google.gson.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Another team's producer and consumer: one JSON request in, one JSON reply out. */
final class Peer {
  /** A null text deletes, and without a schema the text is sent as it is. */
  private record Document(String topic, String id, String text, String schema, boolean codec) {}

  private record Transaction(boolean abort, List<Document> documents) {}

  private record Request(
      String brokers,
      String registry,
      String authorization,
      Map<String, String> codec,
      List<Transaction> transactions,
      List<String> consume) {}

  /** An Avro record: its schema's name, and its fields as Avro's own library prints them. */
  private record Row(String record, JsonObject fields) {}

  private static final Gson GSON = new Gson();
  private static final int WIRE_HEADER_BYTES = 5;

  private final HttpClient http = HttpClient.newHttpClient();
  private final Request request;

  private Peer(Request request) {
    this.request = request;
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    var input = new InputStreamReader(System.in, StandardCharsets.UTF_8);
    Peer peer = new Peer(GSON.fromJson(input, Request.class));
    Map<String, Map<String, Row>> tables = new TreeMap<>();
    if (peer.request.consume() == null) {
      peer.produce();
    } else {
      for (String topic : peer.request.consume()) {
        tables.put(topic, peer.consume(topic));
      }
    }
    System.out.println(GSON.toJson(tables));
    System.exit(0);
  }

  private void produce() throws IOException, InterruptedException {
    Map<String, Object> config =
        Map.of(
            "bootstrap.servers",
            request.brokers(),
            "transactional.id",
            request.transactions().get(0).documents().get(0).topic(),
            "enable.metrics.push",
            false);
    try (var producer =
            new KafkaProducer<>(config, new StringSerializer(), new ByteArraySerializer());
        var codec = new LargeMessageSerializer<byte[]>()) {
      codec.configure(request.codec(), false);
      producer.initTransactions();
      for (Transaction transaction : request.transactions()) {
        producer.beginTransaction();
        for (Document document : transaction.documents()) {
          var headers = new RecordHeaders();
          byte[] value = serialize(document);
          if (document.codec()) {
            value = codec.serialize(document.topic(), headers, value);
          }
          producer.send(
              new ProducerRecord<>(document.topic(), null, document.id(), value, headers));
        }
        // An abort would otherwise drop its records before they reach the log.
        producer.flush();
        if (transaction.abort()) {
          producer.abortTransaction();
        } else {
          producer.commitTransaction();
        }
      }
    }
  }

  private byte[] serialize(Document document) throws IOException, InterruptedException {
    if (document.text() == null) {
      return null;
    }
    if (document.schema() == null) {
      return document.text().getBytes(StandardCharsets.UTF_8);
    }
    String body = GSON.toJson(Map.of("schema", document.schema()));
    int id = call("/subjects/" + document.topic() + "-value/versions", body).get("id").getAsInt();
    Schema schema = new Schema.Parser().parse(document.schema());
    GenericRecord record = new GenericData.Record(schema);
    record.put("text", document.text());
    var out = new ByteArrayOutputStream();
    out.write(ByteBuffer.allocate(WIRE_HEADER_BYTES).put((byte) 0).putInt(id).array());
    new GenericDatumWriter<GenericRecord>(schema)
        .write(record, EncoderFactory.get().directBinaryEncoder(out, null));
    return out.toByteArray();
  }

  /** Reads a compacted topic to its end, as a table. */
  private Map<String, Row> consume(String topic) throws IOException, InterruptedException {
    Map<String, Object> config =
        Map.of("bootstrap.servers", request.brokers(), "enable.metrics.push", false);
    Map<String, Row> table = new TreeMap<>();
    try (var consumer =
        new KafkaConsumer<>(config, new StringDeserializer(), new ByteArrayDeserializer())) {
      List<TopicPartition> partitions =
          consumer.partitionsFor(topic).stream()
              .map(p -> new TopicPartition(p.topic(), p.partition()))
              .toList();
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      while (partitions.stream().anyMatch(p -> consumer.position(p) < ends.get(p))) {
        for (ConsumerRecord<String, byte[]> record : consumer.poll(Duration.ofSeconds(1))) {
          if (record.value() == null) {
            table.remove(record.key());
          } else {
            table.put(record.key(), deserialize(record.value()));
          }
        }
      }
    }
    return table;
  }

  private Row deserialize(byte[] value) throws IOException, InterruptedException {
    ByteBuffer header = ByteBuffer.wrap(value);
    if (header.get() != 0) {
      throw new IOException("the value is not in the Confluent wire format");
    }
    String registered = call("/schemas/ids/" + header.getInt(), null).get("schema").getAsString();
    Schema schema = new Schema.Parser().parse(registered);
    var decoder =
        DecoderFactory.get().binaryDecoder(value, WIRE_HEADER_BYTES, header.remaining(), null);
    var data = new GenericData();
    data.addLogicalTypeConversion(new TimeConversions.TimestampMillisConversion());
    var fields = new GenericDatumReader<GenericRecord>(schema, schema, data).read(null, decoder);
    if (!decoder.isEnd()) {
      throw new IOException("the value has more than its schema says");
    }
    return new Row(schema.getFullName(), GSON.fromJson(data.toString(fields), JsonObject.class));
  }

  /** Asks the registry: a POST with a body, else a GET. */
  private JsonObject call(String path, String body) throws IOException, InterruptedException {
    var builder =
        HttpRequest.newBuilder(URI.create(request.registry() + path))
            .version(HttpClient.Version.HTTP_1_1)
            .header("Authorization", request.authorization())
            .header("Content-Type", "application/vnd.schemaregistry.v1+json");
    if (body != null) {
      builder.POST(HttpRequest.BodyPublishers.ofString(body));
    }
    HttpResponse<String> response =
        http.send(builder.build(), HttpResponse.BodyHandlers.ofString());
    if (response.statusCode() != 200) {
      throw new IOException("the registry answered " + response.body());
    }
    return GSON.fromJson(response.body(), JsonObject.class);
  }
}
