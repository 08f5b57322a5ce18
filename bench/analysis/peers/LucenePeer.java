import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.CharArraySet;
import org.apache.lucene.analysis.LowerCaseFilter;
import org.apache.lucene.analysis.StopFilter;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.Tokenizer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.analysis.en.EnglishPossessiveFilter;
import org.apache.lucene.analysis.snowball.SnowballFilter;
import org.apache.lucene.analysis.standard.StandardTokenizer;
import org.apache.lucene.analysis.tokenattributes.TermToBytesRefAttribute;
import org.apache.lucene.util.ArrayUtil;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.BytesRefHash;

/**
 * Counts terms as Lucene's indexer does: one reused token stream, and a hash of bytes that makes no
 * object per token. The stemmer is EnglishAnalyzer's Porter, or with -Dsnowball=true Snowball's.
 */
final class LucenePeer {
  private static final int WARM_UP_ROUNDS = 3;

  private final Analyzer analyzer;
  private final BytesRefHash terms = new BytesRefHash();
  private int[] counts = new int[1024];

  private LucenePeer(CharArraySet stopWords) {
    analyzer =
        Boolean.getBoolean("snowball") ? snowball(stopWords) : new EnglishAnalyzer(stopWords);
  }

  private static Analyzer snowball(CharArraySet stopWords) {
    return new Analyzer() {
      @Override
      protected TokenStreamComponents createComponents(String field) {
        Tokenizer source = new StandardTokenizer();
        TokenStream words = new LowerCaseFilter(new EnglishPossessiveFilter(source));
        TokenStream stems = new SnowballFilter(new StopFilter(words, stopWords), "English");
        return new TokenStreamComponents(source, stems);
      }
    };
  }

  public static void main(String[] args) throws IOException {
    byte[] file = Files.readAllBytes(Path.of(args[0]));
    String[] texts = new String(file, StandardCharsets.UTF_8).split("\0", -1);
    LucenePeer peer =
        new LucenePeer(new CharArraySet(Arrays.asList(args).subList(1, args.length), false));

    StringBuilder totals = new StringBuilder();
    peer.totals(texts).forEach((term, count) -> totals.append(count + " " + term + "\n"));
    for (int round = 0; round < WARM_UP_ROUNDS; round++) {
      peer.time(texts);
    }
    System.out.writeBytes((totals + "\n").getBytes(StandardCharsets.UTF_8));
    System.out.flush();
    while (System.in.read() >= 0) {
      System.out.println(peer.time(texts));
    }
  }

  /** The thread's own time leaves out the collector and the compiler, in Lucene's favour. */
  private double time(String[] texts) throws IOException {
    ThreadMXBean clock = ManagementFactory.getThreadMXBean();
    long start = clock.getCurrentThreadCpuTime();
    for (String text : texts) {
      count(text);
    }
    return (clock.getCurrentThreadCpuTime() - start) / 1e9;
  }

  private void count(String text) throws IOException {
    terms.clear();
    terms.reinit();
    try (TokenStream tokens = analyzer.tokenStream("text", text)) {
      TermToBytesRefAttribute term = tokens.getAttribute(TermToBytesRefAttribute.class);
      tokens.reset();
      while (tokens.incrementToken()) {
        int id = terms.add(term.getBytesRef());
        if (id < 0) {
          counts[-id - 1]++;
        } else {
          counts = ArrayUtil.grow(counts, id + 1);
          counts[id] = 1;
        }
      }
      tokens.end();
    }
  }

  private Map<String, Integer> totals(String[] texts) throws IOException {
    Map<String, Integer> totals = new HashMap<>();
    BytesRef term = new BytesRef();
    for (String text : texts) {
      count(text);
      for (int id = 0; id < terms.size(); id++) {
        totals.merge(terms.get(id, term).utf8ToString(), counts[id], Integer::sum);
      }
    }
    return totals;
  }
}
