package nlp

import "sync"

// hasLookalike reports whether word, a stop word of some other language, also means something in this one.
func (l *language) hasLookalike(word string) bool { return lookalikes()[l][word] }

// lookalikes need not be complete: a word that is missing is lost only from texts that have a passage
// in the other language. The English list is longest, since short texts are told from English by it,
// and has the abbreviations and given names that English titles are full of.
var lookalikes = sync.OnceValue(func() map[*language]map[string]bool {
	sets := map[*language]map[string]bool{}
	for code, words := range map[string]string{
		"en": `ad ai al ba bo ca ce ci co cu da db di ed eh el em en er es et eu ex fa fi fu ga ha hi ho ii il im io iv ix ja je jo
			ki ko la le li lo ma mi mo mu na ne ni nu od oh ok om op os pa pe po re sa se si st su ta te ti tu um un va ve vi vu xi
			ada ale algo allen alt ami amit anders ante apa att atp aura aux avant bare bat ben bile bin bio bis ble car care chi col com come
			con contra cos dan dat deg dell demi den det dia die dies dig din dir dog don dong dont door dos dove dun eden ellen encore end
			ens era eras ere esa est face fiche fie fins fora fun hal ham han hans hark hat hay hem hoe iii ill ind ini inn ins iso itu
			jest kde kim lain lama lat mal man mar mas med meg men met mgr min mine mint mir mis mod mon mult neg nic non num numa nun nuns
			ole one opp oss pan par para plus pod polo pot pour pro prof proto pun reeds sale sam sans sea sean seas sedan seg sem sen ser
			sig sin sine sit solo son sons soy sta sub sue tale tam tan tar tel ten ter till tive todo tom ton tons tot tout tue van var
			vars vers vid vii viii vol volt want war wong www xii xiii xiv yang zen go mimo nas dr nr np pl pos dato tempo mitt hun dens mere notre`,
		"de": `alt elle ente enten fast fins her hut mal mine most not plus pro same solo tal tale ten these ton volt`,
		"fr": `ami an are bien but col dire dit dos fer fin fins mal mine mot once or ours pot sale sien ville vol volt`,
		"es": `algo ante bien cara dar dos fin haber mal mar mes once pan pelo pelos poder sale seria solo tema van vez`,
		"it": `ali ante bene come dove era ere fine male mare meno pelo pelos sale sera seria solo vostro`,
		"pt": `antes contra era eras estado estados fim mal mar nada pode poder quando ser solo some sus tal ter vez`,
		"nl": `been den ham les mes most pas pot ten ton vol war weg`,
		"da": `and by gave is mine more most tal`,
		"no": `and by gave have is more most tal`,
		"sv": `and be by hat is tal ton`,
		"pl": `most much pan`,
		"cs": `most pan`,
		"hr": `dan more most`,
		"tr": `ad al alt an at can dal el et in it not son tam ten ton`,
	} {
		sets[languages[code]] = setOf(words)
	}
	return sets
})
