package standins;

import java.io.IOException;
import java.util.Map;
import org.apache.lucene.document.FeatureField;
import org.apache.lucene.search.Query;
import org.elasticsearch.common.lucene.Lucene;
import org.elasticsearch.index.analysis.NamedAnalyzer;
import org.elasticsearch.index.mapper.DocumentParserContext;
import org.elasticsearch.index.mapper.FieldMapper;
import org.elasticsearch.index.mapper.MappedFieldType;
import org.elasticsearch.index.mapper.MapperBuilderContext;
import org.elasticsearch.index.mapper.SourceValueFetcher;
import org.elasticsearch.index.mapper.TextSearchInfo;
import org.elasticsearch.index.mapper.ValueFetcher;
import org.elasticsearch.index.query.SearchExecutionContext;
import org.elasticsearch.xcontent.XContentParser;

/** The field type rank_features: an object of names and positive numbers. */
final class RankFeatures extends FieldMapper {
  static final String TYPE = "rank_features";

  private RankFeatures(String name, MappedFieldType type, BuilderParams params) {
    super(name, type, params);
  }

  @Override
  protected boolean supportsParsingObject() {
    return true;
  }

  @Override
  protected void parseCreateField(DocumentParserContext context) throws IOException {
    XContentParser parser = context.parser();
    while (parser.nextToken() == XContentParser.Token.FIELD_NAME) {
      // A name with a dot arrives as a nested object, and so fails as on the real server.
      String feature = parser.currentName();
      parser.nextToken();
      context.doc().add(new FeatureField(fullPath(), feature, parser.floatValue()));
    }
  }

  @Override
  public Map<String, NamedAnalyzer> indexAnalyzers() {
    return Map.of(fullPath(), Lucene.KEYWORD_ANALYZER);
  }

  @Override
  public FieldMapper.Builder getMergeBuilder() {
    return new Builder(leafName()).init(this);
  }

  @Override
  protected String contentType() {
    return TYPE;
  }

  static final class Builder extends FieldMapper.Builder {
    Builder(String name) {
      super(name);
    }

    @Override
    protected Parameter<?>[] getParameters() {
      return new Parameter<?>[0];
    }

    @Override
    public FieldMapper build(MapperBuilderContext context) {
      Type type = new Type(context.buildFullName(leafName()));
      return new RankFeatures(leafName(), type, builderParams(this, context));
    }
  }

  private static final class Type extends MappedFieldType {
    Type(String name) {
      super(name, true, false, false, TextSearchInfo.NONE, Map.of());
    }

    @Override
    public String typeName() {
      return TYPE;
    }

    @Override
    public ValueFetcher valueFetcher(SearchExecutionContext context, String format) {
      return SourceValueFetcher.identity(name(), context, format);
    }

    @Override
    public Query termQuery(Object value, SearchExecutionContext context) {
      throw new IllegalArgumentException("only a rank_feature query can search " + name());
    }
  }
}
