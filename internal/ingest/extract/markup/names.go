package markup

import (
	"bytes"

	"golang.org/x/net/html/atom"
)

// nameTraits reads an element's classes and its id.
func nameTraits(tag atom.Atom, classes, id []byte) (t traits) {
	if len(classes) == 0 && len(id) == 0 {
		return 0
	}
	// Generators make an id from each heading, "Navigation" and "Cookies" included.
	idIsName := tag != atom.Section && tag != atom.Dt && tag != atom.Li && !tagTraits(tag).has(inline|heading|caption)
	shown := false
	for class := range bytes.FieldsSeq(classes) {
		switch string(class) {
		case "section", "sect1", "sect2", "sect3", "chapter", "refsect1":
			idIsName = false
		case "note", "tip", "warning", "callout", "admonition", "topic":
			if tag == atom.Aside {
				t |= notes
			}
		}
		// Such as md:block and d-md-block, which undo "hidden" on a wide screen.
		if bytes.IndexByte(class, ':') >= 0 || hasPrefix(class, "d-") && string(class) != "d-none" {
			shown = true
			continue
		}
		t |= traitsOfName(class)
	}
	if shown {
		t &^= unseen
	}
	if idIsName {
		t |= traitsOfName(id) & (header | named | notes | quoted)
	}
	if tag == atom.Tr || tag == atom.Th || tag == atom.Thead || tag == atom.Tfoot || tagTraits(tag).has(heading|code) {
		t &^= header | named // of a table or a text, not of the site
	}
	if tagTraits(tag).has(inline | cell) {
		t &^= header
	}
	return t
}

func traitsOfName(name []byte) traits {
	switch string(bytes.TrimPrefix(name, []byte("x_"))) { // Outlook's prefix
	case "gmail_quote", "gmail_attr", "gmail_signature", "moz-signature", "moz-cite-prefix", "yahoo_quoted", "protonmail_quote":
		return quoted
	case "hidden", "hide", "d-none", "is-hidden", "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text":
		return unseen
	case "headerlink":
		return noText
	case "respond", "mw-editsection":
		return named
	}
	var all, last sense
	for word, rest := nextWord(name); len(word) > 0; word, rest = nextWord(rest) {
		last = senseOf(word)
		if last == stateWord || last == topicWord && all == 0 && len(rest) > 0 {
			return 0
		}
		all |= last
	}
	switch {
	case all&noteWord != 0:
		return notes
	case all&contentWord != 0 && last != furnitureWord:
		return 0
	case all&furnitureWord != 0, all&doubtfulWord != 0 && (all&otherWord == 0 || all&partWord != 0), all&commentWord != 0 && all&formWord != 0:
		return named
	case all&headerWord != 0 && all&^(headerWord|placeWord|partWord) == 0:
		return header
	case last == itemWord, last == topicWord:
		return apart | row
	}
	return 0
}

// sense is what a word means in a name such as site-footer or shareButtons.
type sense uint16

const (
	otherWord     sense = 1 << iota
	furnitureWord       // whatever the other words
	doubtfulWord        // could be a subject, as in cookie-recipe
	partWord            // settles that doubt, as in cookie-banner
	placeWord           // adds nothing
	headerWord
	commentWord
	formWord
	contentWord // as in sidebar-layout
	stateWord   // as in has-sidebar
	topicWord   // as in tag-advertising
	itemWord
	noteWord
)

func senseOf(word []byte) sense {
	var buffer [16]byte
	if len(word) > len(buffer) {
		return otherWord
	}
	lower := buffer[:len(word)]
	for i, c := range word {
		lower[i] = c | 0x20
	}
	switch string(lower) {
	case "nav", "navbar", "navigation", "navheader", "navfooter", "navbox", "navlinks", "topnav", "subnav", "sidenav", "menubar", "topbar",
		"breadcrumb", "breadcrumbs", "pagination", "pager", "sidebar", "sidebars", "sphinxsidebar", "footer", "masthead", "toolbar",
		"ads", "advert", "adverts", "advertisement", "adsense", "adsbygoogle", "dfp", "outbrain", "taboola", "sharedaddy", "addthis",
		"sharebar", "onetrust", "cookiebot", "cookiebar", "cookiebanner", "cookieconsent", "commentform", "modal", "popup", "noprint":
		return furnitureWord
	case "cookie", "cookies", "consent", "gdpr", "share", "sharing", "social", "related", "recommended", "trending", "popular", "newsletter",
		"subscribe", "subscription", "signup", "login", "promo", "ad", "advertising", "sponsor", "sponsored", "skip", "copyright":
		return doubtfulWord
	case "banner", "bar", "box", "buttons", "dialog", "icons", "link", "links", "notice", "overlay", "posts", "articles", "stories", "slot",
		"tools", "unit", "widget":
		return partWord
	case "site", "page", "global", "top", "bottom", "left", "right", "main", "container", "wrapper", "wrap", "inner", "outer", "area",
		"block", "list", "module", "js", "id":
		return placeWord
	case "header":
		return headerWord
	case "comment", "comments", "reply":
		return commentWord
	case "form":
		return formWord
	case "layout", "body":
		return contentWord
	case "has", "with", "without", "no", "not", "is", "and":
		return stateWord
	case "tag", "category":
		return topicWord
	case "tags", "categories", "badge", "badges", "chip", "chips", "pill", "label", "btn", "button", "item", "flex":
		return itemWord
	case "footnote", "footnotes", "endnote", "endnotes", "fnref", "noteref":
		return noteWord
	}
	return otherWord
}

// nextWord cuts a name at all that is no letter, and before a capital that follows a small letter.
func nextWord(name []byte) (word, rest []byte) {
	start := skipWhile(name, 0, func(c byte) bool { return !isLetter(c) })
	end := skipWhile(name, skipWhile(name, start, isUpper), isLower)
	return name[start:end], name[end:]
}
