package game

import (
	"fmt"
	"reflect"

	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// Keyframer and Changer are the methods of a stream, which is a field that the game encodes itself.
type (
	Keyframer interface{ AppendKeyframe([]byte) []byte }
	Changer   interface{ AppendChange([]byte) []byte }
)

func (k *KindSpec) addStream(m *schema.Member) error {
	k.Streams = append(k.Streams, schema.Stream{Name: m.Name, Owner: m.Owner, Delivery: m.Delivery})
	k.StreamFields = append(k.StreamFields, m.Index)

	t := reflect.PointerTo(k.Type.FieldByIndex(m.Index).Type)
	hasKeyframes := t.Implements(reflect.TypeFor[Keyframer]())
	lacksChanges := m.Delivery != schema.WholeState && !t.Implements(reflect.TypeFor[Changer]())
	if !hasKeyframes || lacksChanges {
		return fmt.Errorf("%s.%s is tagged as a stream; give %v the methods of throng.Stream", k.Name, m.Name, t)
	}
	return nil
}

// SplitStreams says that the streams of one type tell of other entities, which the game's filter may hide.
func (s *Spec) SplitStreams(t reflect.Type, newSplitter func(wire.EntityID) filter.Splitter) {
	if s.splitters == nil {
		s.splitters = map[reflect.Type]func(wire.EntityID) filter.Splitter{}
	}
	s.splitters[t] = newSplitter
}

func (s *Spec) newSplitter(kind, index int, id wire.EntityID) filter.Splitter {
	k := s.kinds[kind]
	streamType := k.Type.FieldByIndex(k.StreamFields[index]).Type
	if newSplitter := s.splitters[streamType]; newSplitter != nil {
		return newSplitter(id)
	}
	return nil
}
