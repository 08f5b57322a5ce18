package nlp

import "strings"

// grammars need not be complete: the model also has a word's place, its neighbours and its counts.
// After a change to the English or the French one, run `make phrase-model`.
var grammars = map[string]grammar{
	"ca": {elides: true, lists: map[wordClass]string{classOf: "de del dels", classArticle: "la les"}},
	"da": {lists: map[wordClass]string{classOf: "af"}},
	"de": {capitalNouns: true, lists: map[wordClass]string{classOf: "von für", classArticle: "der die das den dem des"}},
	"en": {english: true, lists: englishLists, endings: []classEndings{
		{classNever, strings.Fields("ally ntly usly vely tely ctly edly ngly ably ibly rily arly ully ssly")},
		{classWord, strings.Fields("eed bed")},
		{classParticiple, strings.Fields("ed")},
	}},
	"es": {lists: map[wordClass]string{
		classOf: "de del", classArticle: "el la los las un una",
		classNever: "dijo dice dicen hace hacen hacer hizo sigue debería podría existe existen permite permiten además ahora ayer hoy dos tres mismo misma cualquier bien sólo solo sino mientras alguna alguno algún ninguna ninguno quiero quiere parece",
	}, endings: []classEndings{
		{classNever, strings.Fields("mente ó aron ieron aba aban ando iendo ará arán arse erse irse amos emos")},
		{classVerb, strings.Fields("ar er ir an en")},
	}},
	"fr": {elides: true, lists: map[wordClass]string{
		classOf: "de du des", classArticle: "le la les un une",
		classNever: `a dit déclaré annoncé indiqué affirmé expliqué précisé ajouté estime explique affirme annonce selon depuis contre
			pendant durant malgré près moins plusieurs certains certaines quelques également notamment actuellement récemment seulement
			toujours jamais bien peu trop environ hier aujourd'hui pourrait pourraient devrait devraient faut va vont vient mis pris
			deux trois quatre cinq cependant toutefois ensuite enfin puisque parce quand dès parmi afin`,
		classTime: `lundi mardi mercredi jeudi vendredi samedi dimanche janvier février mars avril mai juin juillet août septembre
			octobre novembre décembre an ans année années mois semaine jour jours heure heures matin soir fois`,
	}, endings: []classEndings{
		{classNever, strings.Fields("aient èrent eront erait amment emment")},
		{classVerb, strings.Fields("é és er ir ait")},
	}},
	"ga": {elides: true},
	"gl": {lists: map[wordClass]string{classOf: "de do da dos das"}},
	"it": {elides: true, lists: map[wordClass]string{classOf: "di del dello della dei degli delle"}, endings: []classEndings{
		{classNever, strings.Fields("mente ò ando endo ano ono arsi")},
		{classVerb, strings.Fields("are ere ire")},
	}},
	"ko": {neverLast: "다는은을를에고로며히"},
	"nl": {lists: map[wordClass]string{classOf: "van", classArticle: "de het der den"}},
	"no": {lists: map[wordClass]string{classOf: "av"}},
	"pt": {lists: map[wordClass]string{classOf: "de do da dos das", classNever: "disse diz vai vão faz fazer fez hoje ontem agora"}, endings: []classEndings{
		{classNever, strings.Fields("mente ou aram eram iram ando endo avam")},
		{classVerb, strings.Fields("ar er ir am")},
	}},
	"ro": {lists: map[wordClass]string{classOf: "de"}},
	"ru": {lists: map[wordClass]string{
		classNever: "необходимо нужно следует должны должна должно будут были очень например далее затем сначала",
	}, endings: []classEndings{
		{classUnknown, strings.Fields("ние тие ний тий ций ость асть кет жет тет нет")},
		{classNever, strings.Fields("ться тся лся лась лось лись ать ять ить еть уть ает яет ует еет ают яют уют йте ите ете овал явил щил ила или ило")},
		{classAdjective, strings.Fields("ый ий ая яя ое ые ых ым ыми ого его ому ую ной ском ской ские ских щее щие щих")},
	}},
	"sv": {lists: map[wordClass]string{classOf: "av"}},
	"zh": {neverFirst: "是了在和与或也就都很请这那我你他她它们把被将当可以及该此", neverLast: "是了在和与或也就都很请吧吗呢这那我你他她它们把被将可以及该此为中"},
}

// englishSuffixes hint at a part of speech. The first that fits counts, and the last fits any word.
var englishSuffixes = append(strings.Fields(`ings ing ized ated ed ly ions ion ments ment ities ity ness ances ences ance ence
	isms ism ogy ics ic ical als al ives ive ous ble ful less ary ar ant ent ers ors er or est ists ist ures ure
	izes ize ates ate ify ies ian ss us is es s y e`), "")

var englishLists = map[wordClass]string{
	classOf:          "of",
	classArticle:     "the a an",
	classDeterminer:  "this these those each every some any such both all no other another many more most few",
	classPossessive:  "its their our his her my your",
	classPreposition: "in on for with by from at into through between about over under against during without within via as than among upon",
	classTo:          "to",
	classModal:       "can could will would shall should may might must cannot",
	classAuxiliary:   "do does did not has have had also",
	classBe:          "is are was were be been being",
	classConjunction: "and or",
	classPronoun:     "we i he she they",
	classRelative:    "that which who where when whose while if how",
	classNever: `said say says saying told tell tells seem seems seemed appear appears appeared become becomes became becoming
		get gets got getting go goes went gone going come comes came coming make makes take takes took taken taking give gives gave given
		giving know knows knew think thinks want wants wanted believe believes believed ask asks asked see sees saw seen let lets
		include includes included including contain contains containing consist consists consisting provide provides provided providing
		require requires requiring allow allows allowed allowing enables describe describes described describing propose proposes
		discuss discusses discussed introduce introduces introduced demonstrate demonstrates demonstrated investigate investigates
		investigated examine examines examined illustrate illustrates illustrated presents presented shows showed shown showing
		suggest suggests suggested indicate indicates indicated obtain obtains obtained achieve achieves achieved consider considers
		considered develop develops uses using called calls involve involves involving remain remains remained continue continues
		continued begin begins began begun bring brings brought keep keeps kept put puts try tries tried trying happen happens happened
		announce announces announced expect expects added adds explains explained argue argues argued according regarding concerning
		depend depends depending follows followed occur occurs occurred exist exists ensure ensures receive receives received
		agreed noted reported rose fell risen fallen met held sold bought sent found done came meant felt heard looked looks
		almost perhaps maybe sometimes soon later earlier ago today yesterday tomorrow together instead indeed moreover furthermore
		nevertheless otherwise meanwhile whereas thereby despite around across along throughout beyond behind besides away enough
		really simply easily highly widely mainly mostly largely nearly fully likely unlikely merely partly shortly slightly sharply
		strongly quickly rapidly firstly secondly closely newly clearly something anything nothing everything someone anyone everyone
		several various others able unable due alone et al`,
	classVerb: `use make making show present apply applies improve improves reduce reduces increase increases find finds define
		defines determine determines derive evaluate evaluates analyze analyzes analyse compare compares perform performs
		solve solves create creates generate generates produce produces identify identifies implement implements enable offer
		offers support supports help helps need needs lead leads represent represents explore explores address addresses focus
		focuses extend extends establish prove proves reveal reveals build builds combine combines compute computes handle
		avoid exploit exploits employ employs yield yields outperform outperforms capture captures predict detect select
		choose understand learn meet hold holds buy sell sells pay raise cut cuts run runs set sets look call move start end
		reach leave left win lose turn add allow accept acquire sign plans returns return specify specifies write writes read
		reads send sends work works follow following`,
	classParticiple: "used made led built paid won lost written seen known grown drawn chosen driven",
	classVagueNoun: `paper papers article study studies result results approach approaches way ways number numbers example examples
		case cases part parts kind kinds type types fact thing things lot lots issue issues aspect aspects purpose goal aim idea
		term terms order variety range amount basis respect addition author authors experiment experiments section figure fig table
		chapter conclusion conclusions introduction abstract advantage advantages effectiveness importance ability role need
		people person spokesman spokeswoman official officials statement source sources`,
	classVagueAdjective: `new novel different important significant possible particular certain specific existing previous recent current
		good better best great large larger largest small smaller big main major simple efficient effective useful available similar
		common typical additional first second third last next latest early late whole entire overall present key appropriate
		necessary easy difficult interesting popular powerful suitable traditional conventional extensive experimental well less least
		higher lower total former little`,
	classTime: `monday tuesday wednesday thursday friday saturday sunday january february march april june july august september
		october november december jan feb mar apr jun jul aug sep sept oct nov dec year years month months week weeks day days
		hour hours minute minutes morning evening night`,
	classQuantity: `one two three four five six seven eight nine ten eleven twelve twenty hundred hundreds thousand thousands
		million millions billion billions trillion mln bn percent pct cent cents cts dollars dlrs half dozen vs`,
	classTitle: "inc corp co ltd plc llc dr prof sir jr",
}
