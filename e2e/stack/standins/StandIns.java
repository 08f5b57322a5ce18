package standins;

import java.io.Reader;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.apache.lucene.analysis.CharArraySet;
import org.apache.lucene.analysis.LowerCaseFilter;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.charfilter.MappingCharFilter;
import org.apache.lucene.analysis.charfilter.NormalizeCharMap;
import org.apache.lucene.analysis.cjk.CJKBigramFilter;
import org.apache.lucene.analysis.cjk.CJKWidthFilter;
import org.apache.lucene.analysis.de.GermanNormalizationFilter;
import org.apache.lucene.analysis.email.UAX29URLEmailTokenizer;
import org.apache.lucene.analysis.miscellaneous.ASCIIFoldingFilter;
import org.apache.lucene.analysis.miscellaneous.RemoveDuplicatesTokenFilter;
import org.apache.lucene.analysis.pattern.PatternCaptureGroupTokenFilter;
import org.apache.lucene.analysis.pattern.PatternReplaceCharFilter;
import org.apache.lucene.analysis.snowball.SnowballFilter;
import org.apache.lucene.analysis.tr.ApostropheFilter;
import org.apache.lucene.analysis.tr.TurkishLowerCaseFilter;
import org.apache.lucene.analysis.util.ElisionFilter;
import org.elasticsearch.cluster.metadata.IndexNameExpressionResolver;
import org.elasticsearch.cluster.node.DiscoveryNodes;
import org.elasticsearch.common.io.stream.NamedWriteableRegistry;
import org.elasticsearch.common.settings.ClusterSettings;
import org.elasticsearch.common.settings.IndexScopedSettings;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.common.settings.SettingsFilter;
import org.elasticsearch.features.NodeFeature;
import org.elasticsearch.index.analysis.CharFilterFactory;
import org.elasticsearch.index.analysis.TokenFilterFactory;
import org.elasticsearch.index.analysis.TokenizerFactory;
import org.elasticsearch.index.mapper.FieldMapper;
import org.elasticsearch.index.mapper.Mapper;
import org.elasticsearch.indices.analysis.AnalysisModule.AnalysisProvider;
import org.elasticsearch.lucene.analysis.miscellaneous.DisableGraphAttribute;
import org.elasticsearch.plugins.ActionPlugin;
import org.elasticsearch.plugins.AnalysisPlugin;
import org.elasticsearch.plugins.MapperPlugin;
import org.elasticsearch.plugins.Plugin;
import org.elasticsearch.plugins.SearchPlugin;
import org.elasticsearch.rest.RestController;
import org.elasticsearch.rest.RestHandler;

/**
 * Registers Lucene's own classes under the names that termflow and the security index use.
 * Elasticsearch's minimal distribution lacks the modules that normally do so.
 */
public final class StandIns extends Plugin
    implements AnalysisPlugin, MapperPlugin, SearchPlugin, ActionPlugin {
  /** Called by the server. */
  public StandIns() {}

  @Override
  public Map<String, AnalysisProvider<TokenFilterFactory>> getTokenFilters() {
    return Map.ofEntries(
        Map.entry("apostrophe", filter(settings -> ApostropheFilter::new)),
        Map.entry("asciifolding", filter(StandIns::asciiFolding)),
        Map.entry("cjk_bigram", filter(StandIns::cjkBigram)),
        Map.entry("cjk_width", filter(settings -> CJKWidthFilter::new)),
        Map.entry("elision", filter(StandIns::elision)),
        Map.entry("german_normalization", filter(settings -> GermanNormalizationFilter::new)),
        Map.entry("lowercase", filter(StandIns::lowercase)),
        Map.entry("pattern_capture", filter(StandIns::patternCapture)),
        Map.entry("remove_duplicates", filter(settings -> RemoveDuplicatesTokenFilter::new)),
        Map.entry("snowball", filter(StandIns::snowball)),
        Map.entry("unique", filter(settings -> RemoveDuplicatesTokenFilter::new)));
  }

  private static UnaryOperator<TokenStream> asciiFolding(Settings settings) {
    boolean original = settings.getAsBoolean("preserve_original", false);
    return in -> new ASCIIFoldingFilter(in, original);
  }

  private static UnaryOperator<TokenStream> cjkBigram(Settings settings) {
    boolean unigrams = settings.getAsBoolean("output_unigrams", false);
    int scripts =
        CJKBigramFilter.HAN
            | CJKBigramFilter.HIRAGANA
            | CJKBigramFilter.KATAKANA
            | CJKBigramFilter.HANGUL;
    return in -> {
      CJKBigramFilter filter = new CJKBigramFilter(in, scripts, unigrams);
      if (unigrams) {
        // As the real module does: a character and a pair are alternatives at one position.
        filter.addAttribute(DisableGraphAttribute.class);
      }
      return filter;
    };
  }

  private static UnaryOperator<TokenStream> snowball(Settings settings) {
    return in -> new SnowballFilter(in, settings.get("language"));
  }

  private static UnaryOperator<TokenStream> elision(Settings settings) {
    CharArraySet articles = new CharArraySet(settings.getAsList("articles"), false);
    return in -> new ElisionFilter(in, articles);
  }

  private static UnaryOperator<TokenStream> lowercase(Settings settings) {
    boolean turkish = "turkish".equals(settings.get("language"));
    return turkish ? TurkishLowerCaseFilter::new : LowerCaseFilter::new;
  }

  private static UnaryOperator<TokenStream> patternCapture(Settings settings) {
    Pattern[] patterns =
        settings.getAsList("patterns").stream().map(Pattern::compile).toArray(Pattern[]::new);
    return in -> new PatternCaptureGroupTokenFilter(in, true, patterns);
  }

  private static AnalysisProvider<TokenFilterFactory> filter(
      Function<Settings, UnaryOperator<TokenStream>> configure) {
    return (index, environment, name, settings) -> new Filter(name, configure.apply(settings));
  }

  private record Filter(String name, UnaryOperator<TokenStream> wrap)
      implements TokenFilterFactory {
    @Override
    public TokenStream create(TokenStream in) {
      return wrap.apply(in);
    }
  }

  @Override
  public Map<String, AnalysisProvider<CharFilterFactory>> getCharFilters() {
    return Map.of(
        "mapping",
        (index, environment, name, settings) -> {
          NormalizeCharMap.Builder rules = new NormalizeCharMap.Builder();
          for (String rule : settings.getAsList("mappings")) {
            String[] sides = rule.split("=>", -1);
            rules.add(sides[0], sides[1]);
          }
          return new CharMapping(name, rules.build());
        },
        "pattern_replace",
        AnalysisPlugin.requiresAnalysisSettings(
            (index, environment, name, settings) ->
                new Replacement(
                    name, Pattern.compile(settings.get("pattern")), settings.get("replacement"))));
  }

  private record Replacement(String name, Pattern pattern, String replacement)
      implements CharFilterFactory {
    @Override
    public Reader create(Reader in) {
      return new PatternReplaceCharFilter(pattern, replacement, in);
    }
  }

  private record CharMapping(String name, NormalizeCharMap rules) implements CharFilterFactory {
    @Override
    public Reader create(Reader in) {
      return new MappingCharFilter(rules, in);
    }
  }

  @Override
  public Map<String, AnalysisProvider<TokenizerFactory>> getTokenizers() {
    return Map.of(
        "uax_url_email",
        (index, environment, name, settings) ->
            TokenizerFactory.newFactory(name, UAX29URLEmailTokenizer::new));
  }

  @Override
  public Map<String, Mapper.TypeParser> getMappers() {
    return Map.of(
        RankFeatures.TYPE,
        new FieldMapper.TypeParser((name, context) -> new RankFeatures.Builder(name)));
  }

  @Override
  public List<QuerySpec<?>> getQueries() {
    return List.of(
        new QuerySpec<>(RankFeatureQuery.NAME, RankFeatureQuery::new, RankFeatureQuery::parse));
  }

  @Override
  public Collection<RestHandler> getRestHandlers(
      Settings settings,
      NamedWriteableRegistry registry,
      RestController controller,
      ClusterSettings clusterSettings,
      IndexScopedSettings indexSettings,
      SettingsFilter filter,
      IndexNameExpressionResolver resolver,
      Supplier<DiscoveryNodes> nodes,
      Predicate<NodeFeature> features) {
    return List.of(new Root());
  }
}
