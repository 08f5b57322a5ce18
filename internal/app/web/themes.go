package web

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/search"
)

// A theme's filter is its label, "?" and its origin: the parameters of the themes among which it is one.
// Those may have a theme in turn, down to maxThemeDepth.
const maxThemeDepth = 8

func answerThemes(ctx context.Context, c *call) (any, error) {
	q, err := c.themesQuestion()
	if err := cmp.Or(err, checkDepth(c.text("theme"), maxThemeDepth-1)); err != nil { // or they could not be chosen
		return nil, err
	}
	answer, err := c.recallForReply(ctx, q)
	if err != nil {
		return nil, err
	}
	found, _ := answer.Value.(query.Themes)
	found.Themes, found.Notes, found.Stale = slices.Clone(found.Themes), notesOf(answer, found.Notes), answer.Stale
	origin := c.themesOrigin()
	for i, label := range found.Labels() {
		found.Themes[i].Filter = label
		if origin != "" || label == "" {
			found.Themes[i].Filter += "?" + origin
		}
		if c.text("documents") != "true" {
			found.Themes[i].IDs = nil
		}
	}
	return found, nil
}

func (c *call) themesOrigin() string {
	values := c.selectionValues()
	if count := c.number("count", 0); count != 0 {
		values.Set("count", strconv.Itoa(count))
	}
	return values.Encode()
}

func (c *call) themesKey() string { return c.keyOf("themes", c.themesOrigin()) }

func (c *call) themesQuestion() (slowQuestion, error) {
	selection, err := c.selection()
	q := query.ThemeQuery{Selection: selection, Count: c.number("count", 0)}
	compute := func(ctx context.Context, explorer *query.Explorer, reserve query.Reserve) (any, int64, error) {
		found, err := explorer.Themes(ctx, q, reserve)
		bytes := bytesOf(found.Notes)
		for _, theme := range found.Themes {
			bytes += bytesOf(theme.IDs, theme.Words)
			for _, example := range theme.Examples {
				bytes += bytesOf([]string{example.ID, example.Title})
			}
		}
		return found, bytes, err
	}
	return slowQuestion{key: c.themesKey(), version: c.versionOf(selection), compute: compute}, err
}

// checkDepth refuses a filter that has more than so many themes within each other.
func checkDepth(filter string, most int) error {
	for depth := 1; filter != ""; depth++ {
		if depth > most {
			return search.BadQuery("themes of themes go %d deep at most; select by words or filters instead", maxThemeDepth)
		}
		_, origin, _ := strings.Cut(filter, "?")
		values, _ := url.ParseQuery(origin) // whoever uses them says what is wrong
		filter = values.Get("theme")
	}
	return nil
}

// resolveTheme finds the documents of the theme filter, if there is one. It goes by the themes that were
// last given out, however old, so that the size that a person chose is the size that they get.
func (c *call) resolveTheme(ctx context.Context) error {
	filter := strings.TrimSpace(c.text("theme"))
	if filter == "" {
		return nil
	}
	label, parameters, _ := strings.Cut(filter, "?")
	values, err := parseParameters(parameters, withSelection("count"))
	if err := cmp.Or(err, checkDepth(filter, maxThemeDepth)); err != nil {
		return fmt.Errorf("in the theme filter, which must be one that the route themes gives: %w", err)
	}
	origin := &call{server: c.server, explorer: c.explorer, values: values}
	found, known := c.server.kept.Given(origin.themesKey()).(query.Themes)
	if !known {
		found, err = origin.findThemes(ctx)
	}
	c.theme = found.Members(label)
	return err
}

func (c *call) findThemes(ctx context.Context) (found query.Themes, err error) {
	if err := c.resolveTheme(ctx); err != nil {
		return found, err
	}
	q, err := c.themesQuestion()
	if err != nil {
		return found, err
	}
	answer, err := c.recall(ctx, q)
	found, _ = answer.Value.(query.Themes)
	return found, err
}
