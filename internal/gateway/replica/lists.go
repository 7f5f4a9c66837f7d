package replica

import "fmt"

// Lists files entities under keys. An entity is in one list at most, and moving it takes the same time however long that is.
type Lists[K comparable] struct {
	byKey map[K][]Ref
	// entries is indexed by Ref, and may be shorter than the frame's slices.
	entries []entry[K]
}

type entry[K comparable] struct {
	key    K
	index  int32
	listed bool
}

// Of returns the entities that are filed under a key.
func (l *Lists[K]) Of(key K) []Ref { return l.byKey[key] }

// IsEmpty reports whether no entity is filed.
func (l *Lists[K]) IsEmpty() bool { return len(l.byKey) == 0 }

func (l *Lists[K]) keyOf(at Ref) (key K, listed bool) {
	if int(at) >= len(l.entries) {
		return key, false
	}
	return l.entries[at].key, l.entries[at].listed
}

// put files an entity under a key. The zero key stands for no list.
func (l *Lists[K]) put(at Ref, key K) {
	if old, _ := l.keyOf(at); old == key {
		return
	}
	l.remove(at)
	var none K
	if key == none {
		return
	}
	if l.byKey == nil {
		l.byKey = map[K][]Ref{}
	}
	for len(l.entries) <= int(at) {
		l.entries = append(l.entries, entry[K]{})
	}
	l.entries[at] = entry[K]{key: key, index: int32(len(l.byKey[key])), listed: true}
	l.byKey[key] = append(l.byKey[key], at)
}

func (l *Lists[K]) remove(at Ref) {
	key, listed := l.keyOf(at)
	if !listed {
		return
	}
	list := l.byKey[key]
	last := list[len(list)-1]
	index := l.entries[at].index
	list[index] = last
	l.entries[last].index = index
	l.entries[at] = entry[K]{}
	l.byKey[key] = list[:len(list)-1]
	if len(list) == 1 {
		delete(l.byKey, key)
	}
}

// check returns an error unless each of some refs is listed once under the key that it should have, and no other is listed.
func (l *Lists[K]) check(name string, refs int, want func(Ref) K) error {
	var none K
	surplus := 0
	for _, list := range l.byKey {
		surplus += len(list)
	}
	for at := range Ref(refs) {
		key, listed := l.keyOf(at)
		if key != want(at) || listed != (key != none) {
			return fmt.Errorf("ref %d is in the wrong list of %s", at, name)
		}
		if !listed {
			continue
		}
		surplus--
		list := l.byKey[key]
		if index := int(l.entries[at].index); index >= len(list) || list[index] != at {
			return fmt.Errorf("ref %d is missing from its list of %s", at, name)
		}
	}
	if surplus != 0 {
		return fmt.Errorf("the lists of %s have %d refs too many", name, surplus)
	}
	return nil
}
