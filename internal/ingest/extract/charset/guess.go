package charset

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

// sampleSize bounds the work of one guess.
const sampleSize = 2 << 10

// A rater says how much the non-ASCII character r, between its neighbours,
// looks like real text: about 1 for each byte of an ordinary character, and
// below 0 for one that no writer would put there.
type rater func(before, r, after rune) float64

// guess reads a sample in each common encoding and keeps the one that looks
// most like a language. Windows-1252 is by far the commonest, so a rival must
// beat it clearly. The chardet library was measured first: it knows neither
// DOS Cyrillic nor KOI8-U, and takes Russian among English terms for Latin.
func guess(data []byte) encoding.Encoding {
	sample := nonASCIIWords(data)
	var best encoding.Encoding = charmap.Windows1252
	bestScore := rate(sample, best, latin(0.6, "éèàêçôîûâùëïœ", "äöüß", "áéíóúñü", "ãçáéõíóúêâàô", "àèéìòù", "åæøäöé", "áðéíóúþæö"))
	bestScore += 0.05*max(bestScore, 0) + 1

	centralEuropean := latin(-0.3, "ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíľĺňóôŕšťúýž", "áéíóöőúüű", "čćđšž", "ăâîşţ")
	for _, family := range []struct {
		raters    []rater
		encodings []encoding.Encoding
	}{
		{alphabet(unicode.Cyrillic, "оеаинтсрві", "лкмдпуяыьзбгчй"), []encoding.Encoding{charmap.Windows1251, charmap.KOI8U, charmap.CodePage866, charmap.ISO8859_5}},
		{centralEuropean, []encoding.Encoding{charmap.Windows1250, charmap.ISO8859_2}},
		{latin(-0.3, "çğıöşüİâ"), []encoding.Encoding{charmap.Windows1254}},
		{alphabet(unicode.Greek, "αοτεινρσ", "ηπκμυλςάέίόή"), []encoding.Encoding{charmap.Windows1253, charmap.ISO8859_7}},
		{alphabet(unicode.Hebrew, "יוהלאתמרב", "שנםעדחקכפןס"), []encoding.Encoding{charmap.Windows1255}},
		{alphabet(unicode.Arabic, "اليمونرت", "بةعدسفهكقأح"), []encoding.Encoding{charmap.Windows1256}},
		{ideographic(commonSimplified, unicode.Han), []encoding.Encoding{simplifiedchinese.GB18030}},
		{ideographic(commonJapanese, unicode.Han, unicode.Hiragana, unicode.Katakana), []encoding.Encoding{japanese.ShiftJIS, japanese.EUCJP}},
		{ideographic(commonKorean, unicode.Hangul), []encoding.Encoding{korean.EUCKR}},
		{ideographic(commonTraditional, unicode.Han), []encoding.Encoding{traditionalchinese.Big5}},
	} {
		for _, enc := range family.encodings {
			if score := rate(sample, enc, family.raters); score > bestScore {
				best, bestScore = enc, score
			}
		}
	}
	return best
}

// nonASCIIWords collects the words that tell encodings apart. It cuts at bytes
// below '0', which are never part of a multi-byte character.
func nonASCIIWords(data []byte) []byte {
	var sample []byte
	for i, start := 0, 0; i < len(data) && len(sample) < sampleSize; i++ {
		if data[i] < '0' {
			start = i + 1
		} else if data[i] >= utf8.RuneSelf {
			start = max(start, i-2)
			for i < len(data) && data[i] >= '0' && i-start < sampleSize {
				i++
			}
			sample = append(append(sample, data[start:i]...), ' ')
			start = i + 1
		}
	}
	return sample
}

// rate scores the sample as the language that suits it best.
func rate(sample []byte, enc encoding.Encoding, languages []rater) float64 {
	runes := []rune(" " + string(transcode(sample, enc)) + " ")
	var best float64
	for n, language := range languages {
		var score float64
		for i := 1; i < len(runes)-1; i++ {
			switch r := runes[i]; {
			case r < utf8.RuneSelf:
			case r == utf8.RuneError || unicode.IsControl(r):
				score -= 4
			default:
				score += language(runes[i-1], r, runes[i+1])
			}
		}
		if n == 0 || score > best {
			best = score
		}
	}
	return best
}

// latin rates languages by their accented letters; any other letter is worth foreign.
func latin(foreign float64, alphabets ...string) []rater {
	raters := make([]rater, len(alphabets))
	for i, letters := range alphabets {
		raters[i] = func(before, r, after rune) float64 {
			switch {
			case !unicode.Is(unicode.Latin, r) || r == 'ª' || r == 'º':
				return rateSymbol(before, r, after)
			case unicode.IsUpper(r) && unicode.IsLower(before):
				return -1
			case !isASCIILetter(before) && !isASCIILetter(after) && (before >= utf8.RuneSelf || after >= utf8.RuneSelf):
				return 0 // accents come among plain letters; a run of them is another script
			case strings.ContainsRune(letters, r) || strings.ContainsRune(letters, unicode.ToLower(r)):
				return 1
			}
			return foreign
		}
	}
	return raters
}

// alphabet rates a non-Latin script by how frequent its letters are.
func alphabet(script *unicode.RangeTable, commonest, common string) []rater {
	return []rater{func(before, r, after rune) float64 {
		if !unicode.Is(script, r) || !unicode.IsLetter(r) {
			return rateSymbol(before, r, after)
		}
		if isASCIILetter(before) || isASCIILetter(after) || unicode.IsUpper(r) && unicode.IsLower(before) {
			return -1
		}
		if strings.ContainsRune("ςךםןףץ", r) && unicode.IsLetter(after) { // these only end words
			return -1
		}
		score := 0.3
		if lower := unicode.ToLower(r); strings.ContainsRune(commonest, lower) {
			score = 1.2
		} else if strings.ContainsRune(common, lower) {
			score = 0.8
		}
		if !unicode.IsLetter(before) && !unicode.IsLetter(after) {
			return score / 2
		}
		if unicode.IsUpper(r) && unicode.IsLetter(before) {
			return score * 0.92
		}
		return score
	}}
}

func rateSymbol(before, r, after rune) float64 {
	switch {
	case strings.ContainsRune("’–—…\u00a0\u00ad´·", r):
		return 1
	case unicode.IsLetter(before) && unicode.IsLetter(after):
		return -1
	case strings.ContainsRune("‘“”„«»•€£©®™°§¿¡№ªºµ²", r):
		return 1
	case unicode.IsLetter(before) || unicode.IsLetter(after):
		return -0.5
	}
	return 0.6
}

// ideographic rates characters of two bytes. Nearly any pair of high bytes is
// some ideograph, so only the common ones are good evidence.
func ideographic(common string, scripts ...*unicode.RangeTable) []rater {
	return []rater{func(before, r, after rune) float64 {
		switch {
		case r >= '｡' && r <= 'ﾟ': // half-width kana take one byte and are rare
			return 0
		case strings.ContainsRune("。、，：；？！（）「」『』《》“”・ー\u3000", r):
			return 2.2
		case before < utf8.RuneSelf && after < utf8.RuneSelf && isASCIILetter(before):
			return 0.5 // more likely an accent and the letter after it
		case strings.ContainsRune(common, r):
			return 2.8
		case !unicode.In(r, scripts...):
			return 0
		case unicode.In(r, unicode.Hiragana, unicode.Katakana):
			return 2.6
		}
		return 1.1
	}}
}

func isASCIILetter(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }

// Characters that make up a good part of any text in their language.
const (
	commonSimplified = "的一是不了在人有我他这个们中来上大为和国地到以说时要就出会可也你对生能而子那得于着下自之年过发后作里用道行所然家种事成方多经么去法学如都同现当没动面起看定天分还进好小部其些主样理心她本前开但因只从想实" +
		"日者意无力它与长把机十民第公此已工使情明性知全三又关点正业外将两高间由问很最重并物手应向头文体美相见被利什二等产或新己制身果加月话合回特代内信表化老给世位次度门任常先海通教原东提立及比员解水名真论处入件数据统系程网"
	commonTraditional = "的一是不了在人有我他這個們中來上大為和國地到以說時要就出會可也你對生能而子那得於著下自之年過發後作裡用道行所然家種事成方多經麼去法學如都同現當沒動面起看定天分還進好小部其些主樣理心她本前開但因只從想實" +
		"日者意無力它與長把機十民第公此已工使情明性知全三又關點正業外將兩高間由問很最重並物手應向頭文體美相見被利什二等產或新己制身果加月話合回特代內信表化老給世位次度門任常先海通教原東提立及比員解水名真論處入件數資統系程網"
	commonJapanese = "日一人年大十二本中長出三同時事自行社見月分議後前民生連間発対上部東者地合市業内相方四定今回新場金員入選立開手力問高代明実円関決子動京全目表通外最言理調体化田当主題下意法不来作性的要用制度気成使語文学国会私何思"
	commonKorean   = "이다는의에을를가한하고지로서기사은도리자시대어인수일나있정그아적해것들부으제상보전라만주게요구과와장면스되니내여우원소성없용문무위동국할합습입된거경화세신비모개미했었말"
)
