package standins;

import java.io.IOException;
import java.util.Map;
import org.apache.lucene.document.FeatureField;
import org.apache.lucene.search.Query;
import org.elasticsearch.TransportVersion;
import org.elasticsearch.common.io.stream.StreamInput;
import org.elasticsearch.common.io.stream.StreamOutput;
import org.elasticsearch.index.query.AbstractQueryBuilder;
import org.elasticsearch.index.query.SearchExecutionContext;
import org.elasticsearch.xcontent.XContentBuilder;
import org.elasticsearch.xcontent.XContentParser;

/** The query rank_feature, with the linear function alone. */
final class RankFeatureQuery extends AbstractQueryBuilder<RankFeatureQuery> {
  static final String NAME = "rank_feature";

  /** A rank_features field, a dot and a feature. */
  private final String field;

  private RankFeatureQuery(String field) {
    this.field = field;
  }

  RankFeatureQuery(StreamInput in) throws IOException {
    super(in);
    field = in.readString();
  }

  static RankFeatureQuery parse(XContentParser parser) throws IOException {
    Map<String, Object> body = parser.map();
    if (!body.containsKey("linear")) {
      throw new IllegalArgumentException("this stand-in has only the linear function");
    }
    Number boost = (Number) body.getOrDefault("boost", DEFAULT_BOOST);
    return new RankFeatureQuery((String) body.get("field")).boost(boost.floatValue());
  }

  @Override
  protected Query doToQuery(SearchExecutionContext context) {
    int dot = field.lastIndexOf('.');
    return FeatureField.newLinearQuery(field.substring(0, dot), field.substring(dot + 1), 1);
  }

  @Override
  protected void doWriteTo(StreamOutput out) throws IOException {
    out.writeString(field);
  }

  @Override
  protected void doXContent(XContentBuilder out, Params params) throws IOException {
    out.startObject(NAME).field("field", field).field("linear", Map.of());
    boostAndQueryNameToXContent(out);
    out.endObject();
  }

  @Override
  protected boolean doEquals(RankFeatureQuery other) {
    return field.equals(other.field);
  }

  @Override
  protected int doHashCode() {
    return field.hashCode();
  }

  @Override
  public String getWriteableName() {
    return NAME;
  }

  @Override
  public TransportVersion getMinimalSupportedVersion() {
    return TransportVersion.current();
  }
}
