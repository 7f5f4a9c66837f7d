package etcd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/throng/throng/internal/directory"
)

// state is the world's keys at one revision.
type state struct {
	revision, viewRevision int64
	view                   *directory.View
	nodes                  map[string]directory.Member
}

func (d *Directory) read(ctx context.Context) (*state, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	getView := clientv3.OpGet(d.viewKey())
	getNodes := clientv3.OpGet(d.nodeKeys(), clientv3.WithPrefix())
	got, err := d.client.Txn(ctx).Then(getView, getNodes).Commit()
	if err != nil {
		return nil, err
	}
	s := &state{revision: got.Header.Revision, view: &directory.View{}, nodes: map[string]directory.Member{}}
	for _, part := range got.Responses {
		for _, kv := range part.GetResponseRange().Kvs {
			err = errors.Join(err, d.applyKey(s, string(kv.Key), kv.Value, kv.ModRevision))
		}
	}
	return s, err
}

// applyKey applies one key's new value, which is empty if it has been deleted.
func (d *Directory) applyKey(s *state, key string, value []byte, revision int64) (err error) {
	switch {
	case key == d.viewKey():
		s.view = &directory.View{}
		s.viewRevision = 0
		if len(value) > 0 {
			s.viewRevision = revision
			err = json.Unmarshal(value, s.view)
		}
	case !d.isNodeKey(key):
	case len(value) == 0:
		delete(s.nodes, key)
	default:
		var m directory.Member
		err = json.Unmarshal(value, &m)
		s.nodes[key] = m
	}
	if err != nil {
		return fmt.Errorf("the key %s is not Throng's: %w", key, err)
	}
	return nil
}

func (s *state) members() []directory.Member {
	return slices.SortedFunc(maps.Values(s.nodes), func(a, b directory.Member) int { return cmp.Compare(a.Node, b.Node) })
}
