package mail

import (
	"bytes"
	"strings"
	"sync"
)

// These are the words that mailers write, in the common languages.
var (
	forwardSubject = lazy(`(?i)^(\[[^\]]*\] *)?\[?(fwd?|wg|tr|rv|enc|i|vb|vl|pd|doorst|ilt|пересл|转发|轉寄|転送|전달) ?[:：]|\(fwd\)$`)
	subjectPrefix  = lazy(`(?i)^((\[[^\]]{1,40}\] *)*(re|fwd?|aw|wg|tr|rv|sv|vs|vb|res|enc|odp|antw|r|i|回复|答复|转发)(\[\d+\])? ?[:：] *|\[ext(ernal)?\] *)+`)
	forwardMark    = lazy(`(?i)^(-+ ?(forwarded (message|by)|weitergeleitete nachricht|message transféré|mensaje reenviado|messaggio inoltrato|` +
		`mensagem (encaminhada|reencaminhada)|doorgestuurd bericht|vidarebefordrat meddelande|пересылаемое сообщение|转发的?邮件|転送メッセージ).*-|` +
		`((begin )?forwarded message|anfang der weitergeleiteten nachricht|début du message (réexpédié|transféré)|inicio del mensaje reenviado|` +
		`inizio messaggio inoltrato|início da mensagem (encaminhada|reencaminhada)|begin doorgestuurd bericht)\pZ?:)$`)
	originalMark = lazy(`(?i)^-+ ?(original[ -](message|appointment|nachricht)|ursprüngliche nachricht|message (d.origine|original)|mensaje original|` +
		`messaggio originale|mensagem original|(oorspronkelijk|origineel) bericht|ursprungligt meddelande|oprindelig meddelelse|opprinnelig melding|` +
		`alkuperäinen viesti|wiadomość oryginalna|původní zpráva|исходное сообщение|原始邮件|邮件原件|元のメッセージ|원본 메시지) ?-+$`)

	attribution = lazy(`(?i)wrote|writes|schrieb|écrit|escribió|ha scritto|escreveu|schreef|geschreven|geschrieben|skrev|kirjoitti|napisał|pisze|napsal|írta|yazdı|` +
		`писал|пишет|έγραψε|写道|寫道|書きました|작성|^ quoting |@[^ ]+> ?:$`)
	datedStart = lazy(`^((On|At|Am|Le|El|Il|Em|No dia|Op|Den|På|Dne|Dnia|W dniu|Στις) .{0,24}|在 ?|\pL{2,3}[.,]+ )?\d`)
	// clockFirst begins the second line of a wrapped attribution, not a new one.
	clockFirst     = lazy(`^\d\d?:\d\d`)
	clockOrAddress = lazy(`\d:\d\d|@`)

	sentFrom = lazy(`(?i)^((sent (from|with|via|using)|get outlook for|envoyé (de|depuis|à partir)|enviado (desde|do|de)|inviato da|verzonden (vanaf|met)|` +
		`verstuurd vanaf|skickat från|sendt fra|wysłane z|отправлено (с|из)|gesendet (von|mit))( \pL+){0,2} ` + device + `( [\pL\d-]+){0,4}|` +
		`von meinem ` + device + `.* gesendet|` + device + `から送信|发自我的 ?` + device + `)\.?( ?<\S+>)?$`)
	listFooter  = lazy(`(?i)^.*\n+.*(mailing list *\n|unsubscribe)|/listinfo/`)
	noticeStart = lazy(`(?i)^[\pP\pZ]*(confidential|privileged|((legal|important) )?(disclaimer|notice)|this (e-?mail|message|communication|transmission|electronic)|` +
		`the (information|contents?) (contained|transmitted|in|of)|if you (are not|have received)|you (received|are receiving) this|to unsubscribe|` +
		`diese (e-?mail|nachricht)|der inhalt dieser|(wenn|falls|sollten) sie nicht|ce (message|courriel)|este (mensaje|correo)|esta mensagem|` +
		`quest[oa] (messaggio|e-?mail)|dit (e-?mail)?bericht)`)
)

const device = `(iphone|ipad|ios|android|samsung|galaxy|blackberry|huawei|pixel|windows|outlook|yahoo|gmail|proton ?mail|mobile|(smart)?phone|tablet)`

// noticePhrases are the stock of disclaimers and lists' footers. An ordinary paragraph may have one.
//
//nolint:misspell // other languages
var noticePhrases = []string{
	"confidential", "privileged", "intended recipient", "intended solely", "intended only", "in error", "notify the sender", "prohibited",
	"received this message because", "receiving this", "are subscribed", "unsubscribe", "stop receiving",
	"vertraulich", "irrtümlich", "richtige adressat", "nicht gestattet", "confidentiel", "par erreur", "destinataire",
	"confidencial", "por error", "por engano", "destinatari", "destinatári", "riservat", "per errore", "vertrouwelijk", "geadresseerde",
}

func countNoticePhrases(paragraph []byte) (n int) {
	text := strings.ToLower(oneLine(string(paragraph)))
	for _, phrase := range noticePhrases {
		if strings.Contains(text, phrase) {
			n++
		}
	}
	return n
}

const longestMark = 200

func isForwardMark(text []byte) bool { return len(text) <= longestMark && forwardMark().Match(text) }

func isOriginalMark(text []byte) bool { return len(text) <= longestMark && originalMark().Match(text) }

func isRule(text []byte) bool { return len(text) >= 5 && len(bytes.Trim(text, "_-")) == 0 }

// label is a set of the lines that head a quoted message.
type label uint8

const (
	fromLabel label = 1 << iota
	dateLabel
	toLabel // the only kind that repeats
	subjectLabel
)

var labels = sync.OnceValue(func() map[string]label {
	byName := map[string]label{}
	for kind, names := range map[label]string{
		fromLabel: "from,von,de,da,van,från,fra,od,lähettäjä,feladó,kimden,от,发件人,寄件者,差出人,보낸 사람",
		dateLabel: "sent,date,gesendet,datum,envoyé,enviado,enviado el,enviada,enviada em,fecha,data,inviato,verzonden,skickat,sendt,dato," +
			"wysłano,odesláno,lähetetty,elküldve,gönderildi,отправлено,дата,发送时间,日期,寄件日期,送信日時,日付,보낸 날짜",
		toLabel: "to,cc,bcc,reply-to,importance,attachments,an,kopie,à,pour,para,a,aan,till,til,kopia,do,dw,komu,vastaanottaja,címzett,kime," +
			"кому,копия,收件人,收件者,抄送,宛先,받는 사람",
		subjectLabel: "subject,betreff,objet,sujet,asunto,assunto,oggetto,onderwerp,ämne,emne,temat,předmět,aihe,tárgy,konu,тема,主题,主旨,件名,제목",
	} {
		for name := range strings.SplitSeq(names, ",") {
			byName[name] = kind
		}
	}
	return byName
})

// labelOf reads the "From:" that a line begins with. In plain text, bold gives it stars.
func labelOf(text []byte) label {
	colon := bytes.IndexAny(text[:min(len(text), 32)], ":：")
	if colon < 0 {
		return 0
	}
	return labels()[strings.ToLower(strings.Trim(string(text[:colon]), "* \u00A0"))]
}
