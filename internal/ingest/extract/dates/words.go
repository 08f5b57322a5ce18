package dates

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// months has a line for each language. A slash joins the forms of one month.
var months = []string{
	"january february march april may june july august september october november december",
	"januar/jänner februar/feber märz/maerz/mrz april mai juni juli august september oktober november dezember",
	"janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
	"enero febrero marzo abril mayo junio julio agosto septiembre/setiembre octubre noviembre diciembre",
	"janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
	"gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
	"januari februari maart/mrt april mei juni juli augustus september oktober november december",
	"januari februari mars/marts april maj juni juli augusti september oktober november desember",
	"tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesäkuuta heinäkuuta elokuuta syyskuuta lokakuuta marraskuuta joulukuuta",
	"január február március április május június július augusztus szeptember október november december",
	"ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie",
	"stycznia/styczeń lutego/luty marca/marzec kwietnia/kwiecień maja czerwca/czerwiec lipca/lipiec sierpnia/sierpień września/wrzesień października listopada grudnia/grudzień",
	"ledna/leden února března/březen dubna/duben května/květen června/červen července srpna/srpen září října/říjen listopadu prosince/prosinec",
	"ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
	"января/январь февраля/февраль марта апреля/апрель мая/май июня/июнь июля/июль августа сентября/сентябрь октября/октябрь ноября/ноябрь декабря/декабрь",
	"січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня",
	"ιανουαρίου φεβρουαρίου μαρτίου απριλίου μαΐου ιουνίου ιουλίου αυγούστου σεπτεμβρίου οκτωβρίου νοεμβρίου δεκεμβρίου",
}

const weekdays = `monday tuesday wednesday weds thursday friday saturday sunday
	montag dienstag mittwoch donnerstag freitag samstag sonnabend sonntag
	lundi mardi mercredi jeudi vendredi samedi dimanche
	lunes martes miércoles jueves viernes sábado domingo
	segunda terça quarta quinta sexta feira
	lunedì martedì mercoledì giovedì venerdì sabato domenica
	maandag dinsdag woensdag donderdag vrijdag zaterdag zondag
	måndag tisdag tirsdag onsdag torsdag fredag lördag lørdag söndag søndag
	maanantaina tiistaina keskiviikkona torstaina perjantaina lauantaina sunnuntaina
	hétfő kedd szerda csütörtök péntek szombat vasárnap
	luni marți miercuri joi vineri sâmbătă duminică
	poniedziałek wtorek środa czwartek piątek sobota niedziela
	pondělí úterý středa čtvrtek pátek neděle
	pazartesi salı çarşamba perşembe cumartesi
	понедельник вторник среда четверг пятница суббота воскресенье пн чт пт сб
	понеділок вівторок середа пʼятниця субота неділя
	δευτέρα τρίτη τετάρτη πέμπτη παρασκευή σάββατο κυριακή`

// fillers end an ordinal, or stand between the parts of a date.
const fillers = `st nd rd th er e o t at on of the am um den uhr le à de del el la las às il alle ore om uur kl klo h hrs r roku г года в р року о`

// word is what a word of a date can be. It may be both.
type word struct {
	month  time.Month
	filler bool // such as a weekday, which adds nothing
}

// vocabulary has the names and their abbreviations. An abbreviation of two
// different months, such as "jui", is none, unless it is English.
var vocabulary = sync.OnceValue(func() map[string]word {
	const shortestMonth, shortestWeekday = 3, 2
	meanings, whole := map[string][]time.Month{}, map[string]time.Month{}
	for _, language := range months {
		for i, forms := range strings.Fields(fold(language)) {
			month := time.Month(i + 1)
			whole[strings.ToLower(month.String()[:shortestMonth])] = month
			for name := range strings.SplitSeq(forms, "/") {
				whole[name] = month
				for _, short := range prefixes(name, shortestMonth) {
					meanings[short] = append(meanings[short], month)
				}
			}
		}
	}
	words := map[string]word{}
	for short, possible := range meanings {
		if slices.Min(possible) == slices.Max(possible) {
			words[short] = word{month: possible[0]}
		}
	}
	for name, month := range whole {
		words[name] = word{month: month}
	}
	ignored := strings.Fields(fold(fillers))
	for name := range strings.FieldsSeq(fold(weekdays)) {
		ignored = append(ignored, prefixes(name, shortestWeekday)...)
	}
	for _, name := range ignored {
		words[name] = word{month: words[name].month, filler: true}
	}
	return words
})

func prefixes(name string, shortest int) []string {
	var list []string
	for letters := []rune(name); len(letters) >= shortest; letters = letters[:len(letters)-1] {
		list = append(list, string(letters))
	}
	return list
}

// zones gives the hours east of UTC. The American names mean what they do in
// mail (RFC 5322), although CST is used in China too.
var zones = sync.OnceValue(func() map[string]float64 {
	return map[string]float64{
		"z": 0, "ut": 0, "utc": 0, "gmt": 0,
		"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
		"akst": -9, "akdt": -8, "hst": -10, "adt": -3, "nst": -3.5, "ndt": -2.5, "brt": -3, "brst": -2, "art": -3,
		"wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "met": 1, "mest": 2, "mez": 1, "mesz": 2, "eet": 2, "eest": 3,
		"msk": 3, "мск": 3, "trt": 3, "idt": 3, "wat": 1, "cat": 2, "sast": 2, "eat": 3,
		"pkt": 5, "npt": 5.75, "ict": 7, "wib": 7, "hkt": 8, "sgt": 8, "myt": 8, "pht": 8, "jst": 9, "kst": 9,
		"awst": 8, "acst": 9.5, "acdt": 10.5, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13,
	}
})

// unclearZones name several places, or one whose offset changes with the season.
var unclearZones = []string{"ist", "ast", "amt", "gst", "sst", "et", "ct", "mt", "pt"}

func isZone(name string) bool {
	_, known := zones()[name]
	return known || slices.Contains(unclearZones, name)
}

func offsetOf(zone string) (time.Duration, error) {
	hours, known := zones()[zone]
	if !known {
		return 0, fmt.Errorf("has the zone %s, which stands for several offsets from UTC", strings.ToUpper(zone))
	}
	return time.Duration(hours * float64(time.Hour)), nil
}
