package throng

import (
	"cmp"
	"reflect"
	"unsafe"
)

// Read returns a copy of one field of a viewed entity, and copies nothing else. field only says which one: it is given
// a blank struct, never the entity, and must return the address of a field of that, at any depth. A local field reads as zero.
//
//	gold := throng.Read(view, func(p *Player) *int { return &p.Gold })
//
// Use [ReadSlot] and [ReadKey] to look inside a slice or a map without copying all of it.
func Read[T, F any](v View[T], field func(*T) *F) (value F) {
	offset, readable := locate(v, field)
	if !readable {
		return value
	}
	seen := v.core.SeenFields()
	if seen.IsPlain(offset, unsafe.Sizeof(value)) {
		return *(*F)(seen.At(offset))
	}
	own := new(*(*F)(seen.At(offset)))
	seen.Detach(unsafe.Pointer(own), offset, unsafe.Sizeof(value))
	return *own
}

// ReadSlot is [Read] for one element of a slice. It reports false if the slice has no such element.
//
//	weapon, _ := throng.ReadSlot(view, func(p *Player) *[]Item { return &p.Bag }, 0)
func ReadSlot[T any, S ~[]E, E any](v View[T], field func(*T) *S, slot int) (value E, present bool) {
	offset, readable := locate(v, field)
	if !readable {
		return value, false
	}
	seen := v.core.SeenFields()
	found := (*E)(seen.Slot(offset, slot))
	if found == nil {
		return value, false
	}
	own := new(*found)
	seen.DetachSlot(unsafe.Pointer(own), offset, slot)
	return *own, true
}

// ReadKey is [Read] for one key of a [Map]. It reports false if the key is not present.
//
//	price, listed := throng.ReadKey(view, func(s *Shop) *throng.Map[string, int] { return &s.Prices }, "sword")
func ReadKey[T any, K cmp.Ordered, V any](v View[T], field func(*T) *Map[K, V], key K) (value V, present bool) {
	offset, readable := locate(v, field)
	if !readable {
		return value, false
	}
	seen := v.core.SeenFields()
	found := (*V)(seen.Row(offset, unsafe.Pointer(&key)))
	if found == nil {
		return value, false
	}
	own := new(*found)
	seen.DetachRow(unsafe.Pointer(own), offset)
	return *own, true
}

// locate returns where a field lies in a viewed entity's struct. It reports false for a local field, and for a View[Entity], which has no fields.
func locate[T, F any](v View[T], field func(*T) *F) (offset uintptr, readable bool) {
	if v.core.Kind().Type != reflect.TypeFor[T]() {
		return 0, false
	}
	blank := (*T)(v.core.Blank())
	picked := field(blank)
	offset = uintptr(unsafe.Pointer(picked)) - uintptr(unsafe.Pointer(blank))
	// The subtraction wraps round for an address below the struct, so one comparison checks both ends.
	if unsafe.Sizeof(*picked) > unsafe.Sizeof(*blank) || offset > unsafe.Sizeof(*blank)-unsafe.Sizeof(*picked) {
		panic("the function that picks a field must return the address of a field of the struct that it is given, as in &p.Gold")
	}
	return offset, !v.core.Kind().IsLocal(offset)
}
