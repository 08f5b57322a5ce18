package elastic

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/termflow/termflow/internal/search"
)

// alias is the name by which readers reach the active epoch.
func (x *Index) alias(kind search.Kind) string { return x.prefix + "-" + string(kind) }

func (x *Index) indexName(kind search.Kind, epoch int) string {
	return x.alias(kind) + "-" + strconv.Itoa(epoch)
}

func (x *Index) indexNames(kinds []search.Kind, epoch int, separator string) string {
	return joinNames(kinds, separator, func(kind search.Kind) string { return x.indexName(kind, epoch) })
}

func joinNames(kinds []search.Kind, separator string, name func(search.Kind) string) string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = name(kind)
	}
	return strings.Join(names, separator)
}

// writeAlias goes away with its index, and bulk requests insist on an alias,
// so a write can never make the server create an index of its own design.
func (x *Index) writeAlias(kind search.Kind, epoch int) string {
	return x.indexName(kind, epoch) + "-write"
}

// live leaves out deletion stubs.
func live() object {
	return object{"bool": object{"must_not": object{"term": object{"deleted": true}}}}
}

type indexState struct {
	Aliases  map[string]struct{}
	Settings struct {
		Index struct{ Version struct{ Created string } }
	}
	Mappings struct {
		Meta struct{ Termflow indexMeta } `json:"_meta"`
	}
}

func (s indexState) meta() indexMeta { return s.Mappings.Meta.Termflow }

// indices returns every index whose name starts like ours, whoever made it.
func (x *Index) indices(ctx context.Context) (map[string]indexState, error) {
	var states map[string]indexState
	path := "/" + joinNames(search.Kinds(), ",", func(kind search.Kind) string { return x.alias(kind) + "-*" })
	err := x.call(ctx, http.MethodGet, path, url.Values{"expand_wildcards": {"open,closed"}}, nil, &states)
	return states, err
}

// Epochs implements search.Index.
func (x *Index) Epochs(ctx context.Context) ([]search.Epoch, error) {
	states, err := x.indices(ctx)
	if err != nil {
		return nil, err
	}
	byNumber, found := map[int]search.Epoch{}, map[int]int{}
	for name, state := range states {
		number, err := strconv.Atoi(name[strings.LastIndexByte(name, '-')+1:])
		meta := state.meta()
		if err != nil || meta.Prefix != x.prefix {
			continue
		}
		kinds := search.KindsOf(meta.Format)
		for _, kind := range kinds {
			if name != x.indexName(kind, number) {
				continue
			}
			_, active := state.Aliases[x.alias(kind)]
			active = active && (found[number] == 0 || byNumber[number].Active)
			found[number]++
			byNumber[number] = search.Epoch{Number: number, Stamp: meta.Stamp, Format: meta.Format, Active: active, Complete: found[number] == len(kinds)}
		}
	}
	return slices.SortedFunc(maps.Values(byNumber), func(a, b search.Epoch) int { return a.Number - b.Number }), nil
}

// kindsOf lists the indices that an epoch should have.
func (x *Index) kindsOf(ctx context.Context, epoch int) ([]search.Kind, error) {
	states, err := x.indices(ctx)
	return search.KindsOf(states[x.indexName(search.KindDocuments, epoch)].meta().Format), err
}

// Prepare implements search.Index.
func (x *Index) Prepare(ctx context.Context, epoch int, stamp search.Stamp) error {
	missing, err := x.checkEpoch(ctx, epoch, stamp)
	if err != nil || len(missing) == 0 {
		return err
	}
	// Only for the version. A proxy may keep the root to itself and still let the rest through.
	if err := x.Ping(ctx); errors.Is(err, search.ErrRefused) || errors.Is(err, search.ErrUnavailable) {
		return err
	}
	for _, kind := range missing {
		if err := x.create(ctx, kind, epoch, stamp); err != nil {
			return err
		}
	}
	states, err := x.indices(ctx)
	if err != nil {
		return err
	}
	if err := x.requireCreatedVersion(states[x.indexName(missing[0], epoch)]); err != nil {
		return errors.Join(err, x.Drop(ctx, epoch))
	}
	// Another instance may have been first, with another stamp.
	_, err = x.checkEpoch(ctx, epoch, stamp)
	return err
}

// checkEpoch holds the epoch's indices to the stamp and lists the missing ones.
func (x *Index) checkEpoch(ctx context.Context, epoch int, stamp search.Stamp) (missing []search.Kind, err error) {
	states, err := x.indices(ctx)
	if err != nil {
		return nil, err
	}
	for _, kind := range search.Kinds() {
		name := x.indexName(kind, epoch)
		state, exists := states[name]
		if !exists {
			missing = append(missing, kind)
			continue
		}
		if meta := state.meta(); meta.Format != search.Format || meta.Stamp != stamp {
			return nil, &search.MismatchError{Index: name, Have: meta.Stamp, Want: stamp, HaveFormat: meta.Format, WantFormat: search.Format}
		}
		// A snapshot can be restored without its aliases.
		if _, ok := state.Aliases[x.writeAlias(kind, epoch)]; !ok {
			if err := x.changeAliases(ctx, object{"add": object{"index": name, "alias": x.writeAlias(kind, epoch)}}); err != nil {
				return nil, err
			}
		}
	}
	return missing, nil
}

// Activate implements search.Index.
func (x *Index) Activate(ctx context.Context, epoch int) error {
	kinds, err := x.kindsOf(ctx, epoch)
	if err != nil {
		return err
	}
	var actions []object
	for _, kind := range kinds {
		// The pattern is resolved by the server, so two activations at once
		// cannot leave an alias on two indices.
		actions = append(actions,
			object{"remove": object{"index": x.alias(kind) + "-*", "alias": x.alias(kind)}},
			object{"add": object{"index": x.indexName(kind, epoch), "alias": x.alias(kind), "filter": live()}})
	}
	return x.lostIfMissing(x.changeAliases(ctx, actions...), epoch)
}

func (x *Index) changeAliases(ctx context.Context, actions ...object) error {
	var reply struct{ Acknowledged bool }
	if err := x.call(ctx, http.MethodPost, "/_aliases", nil, object{"actions": actions}, &reply); err != nil {
		return x.adminError("change the aliases "+x.prefix+"-*", err)
	}
	if !reply.Acknowledged {
		return fmt.Errorf("%w: not every node of %s confirmed the change of aliases", search.ErrUnavailable, x.options.Address())
	}
	return nil
}

// Drop implements search.Index. It spares an index that termflow did not make.
func (x *Index) Drop(ctx context.Context, epoch int) error {
	states, err := x.indices(ctx)
	if err != nil {
		return err
	}
	for _, kind := range search.Kinds() {
		name := x.indexName(kind, epoch)
		if states[name].meta().Prefix != x.prefix {
			continue
		}
		if err := x.call(ctx, http.MethodDelete, "/"+name, nil, nil, nil); err != nil && !refusalOf(err).indexMissing() {
			return x.adminError("delete the index "+name, err)
		}
	}
	return nil
}

// Refresh implements search.Index.
func (x *Index) Refresh(ctx context.Context, epoch int) error {
	kinds, err := x.kindsOf(ctx, epoch)
	if err != nil {
		return err
	}
	return x.refresh(ctx, epoch, x.indexNames(kinds, epoch, ","))
}

func (x *Index) refresh(ctx context.Context, epoch int, indices string) error {
	var reply struct {
		Shards struct{ Failed int } `json:"_shards"`
	}
	if err := x.call(ctx, http.MethodPost, "/"+indices+"/_refresh", nil, nil, &reply); err != nil {
		return x.lostIfMissing(err, epoch)
	}
	if reply.Shards.Failed > 0 {
		return fmt.Errorf("%w: %d shards of %s could not be refreshed", search.ErrUnavailable, reply.Shards.Failed, indices)
	}
	return nil
}

func (x *Index) lostIfMissing(err error, epoch int) error {
	if !refusalOf(err).indexMissing() {
		return err
	}
	return fmt.Errorf("%s is gone: %w", x.indexNames(search.Kinds(), epoch, " or "), search.ErrIndexLost)
}
